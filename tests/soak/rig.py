"""A daemon with folders of its own, a loopback site, and what /proc shows of them."""

import contextlib
import http.client
import json
import os
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# A call may wait 60 s for its session to come back, and then has its own timeout.
HUNG_SECONDS = 120
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
PAGE = b"""<!doctype html><link rel=icon href=data:,><title>Soak</title><h1>Order</h1>
<label>Name <input id=name></label><label><input type=checkbox> Gift</label>
<label>Size <select><option>Small<option>Large</select></label><a href=/file>Invoice</a>
<button onclick="console.log(localStorage.n = ++out.value); document.cookie = 'n=' + out.value">Add</button>
<output id=out>0</output>"""


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        with contextlib.suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", "application/octet-stream" if self.path == "/file" else "text/html")
            self.send_header("content-length", str(len(PAGE)))
            self.end_headers()
            self.wfile.write(PAGE)

    def log_message(self, format: str, *args: object) -> None:
        pass


def start_site() -> str:
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://localhost:{server.server_port}"


@dataclass
class Level:
    memory_mib: float
    descriptors: int
    threads: int
    processes: int
    zombies: int
    temp_folders: int
    downloaded_files: int
    temp_mib: float


class Daemon:
    def __init__(self, binary: str, home: Path, max_sessions: int) -> None:
        self.temp, self.log = home / "tmp", home / "log"
        self.temp.mkdir()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("BROWSERD_")}
        chrome = [f"--chrome={os.environ['BROWSERD_CHROME']}"] if "BROWSERD_CHROME" in os.environ else []
        flags = [f"--data-dir={home / 'data'}", f"--max-sessions={max_sessions}", f"--chrome-arg={LOOPBACK_ONLY}"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [binary, "serve", "--port=0", "--idle-timeout=0", "--suspend-after=8s", *flags, *chrome],
                env={**inherited, "TMPDIR": str(self.temp)},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        first = self.process.stdout.readline() if self.process.stdout else ""
        if not first:
            raise SystemExit(f"the daemon did not start: {self.log.read_text()}")
        self.address = first.split()[-1]

    def post(self, path: str, body: Json, seconds: float = HUNG_SECONDS) -> Json:
        """Hangs up and raises TimeoutError if no answer comes in time."""
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=seconds)) as connection:
            connection.request("POST", path, json.dumps(body))
            return dict(json.load(connection.getresponse()))

    def family(self) -> list[int]:
        return descendants(self.process.pid)

    def level(self) -> Level:
        pid, family = self.process.pid, self.family()
        files = [Path(folder, name) for folder, _, names in os.walk(self.temp) for name in names]
        return Level(
            memory_mib=int(status(pid, "RssAnon")) / 1024,
            descriptors=len(os.listdir(f"/proc/{pid}/fd")),
            threads=int(status(pid, "Threads")),
            processes=len(family),
            zombies=sum(status(member, "State") == "Z" for member in family),
            temp_folders=len(os.listdir(self.temp)),
            downloaded_files=sum("downloads" in file.parts for file in files),
            temp_mib=sum(map(size, files)) / 2**20,
        )


def read(pid: int, name: str) -> str:
    """Empty if the process has ended."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def status(pid: int, field: str) -> str:
    return next(iter(read(pid, "status").partition(f"\n{field}:")[2].split()), "")


def children(pid: int) -> list[int]:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    return [int(child) for thread in threads for child in read(pid, f"task/{thread}/children").split()]


def descendants(pid: int) -> list[int]:
    return [member for child in children(pid) for member in [child, *descendants(child)]]


def size(file: Path) -> int:
    try:
        return file.lstat().st_size
    except OSError:
        return 0
