"""Fails if the protos change a method's signature in a way that `buf breaking` allows.

Usage: python -m generator.signatures BASELINE_IMAGE CURRENT_IMAGE
"""

import re
import sys
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from .model import read_api


def signatures(image: str) -> dict[str, str]:
    api = read_api(FileDescriptorSet.FromString(Path(image).read_bytes()).file)
    described = {}
    for rpc in api.methods:
        positions = ", ".join(field.name + "?" * (not field.required) for field in rpc.positional)
        described[rpc.name] = f"{'session' if rpc.on_session else 'client'}.{rpc.snake_name}({positions})"
        described[rpc.name] += f" -> {rpc.plain or 'reply'}"
    return described


def is_kept(before: str, now: str) -> bool:
    """A position that was required may become optional."""
    return re.fullmatch(re.sub(r"(?<=\w)(?=,|\\\))", r"\\??", re.escape(before)), now) is not None


if __name__ == "__main__":
    released, current = map(signatures, sys.argv[1:])
    changes = [
        f"{before} became {current.get(name)}"
        for name, before in released.items()
        if not is_kept(before, current.get(name, ""))
    ]
    if changes:
        sys.exit("\n".join([*changes, "This breaks callers of the clients. Number a new request field from 10."]))
