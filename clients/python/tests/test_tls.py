import os
import subprocess
import time
from pathlib import Path

import pytest

from browserd import Client, errors


def test_only_a_trusted_certificate_will_do(tmp_path: Path) -> None:
    subprocess.run([Path(__file__).parents[2] / "make-certificate.sh", tmp_path], check=True)
    flags = ["--port=0", "--data-dir=data", "--tls-cert=cert.pem", "--tls-key=key.pem"]
    command = [os.environ["BROWSERD_BIN"], "serve", *flags]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            assert daemon.stdout
            address = f"https://{daemon.stdout.readline().split()[-1]}"
            with Client(address, tls_ca=tmp_path / "cert.pem") as client, client.session() as page:
                assert page.execute_js("1 + 1") == 2
            began = time.monotonic()
            with Client(address) as wary, pytest.raises(errors.UnreachableError, match="no secure connection"):
                wary.list_sessions()
            assert time.monotonic() - began < 20, "it waited as if for a restart"
        finally:
            daemon.terminate()
