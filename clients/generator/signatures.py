"""Fails if the protos change a method's signature in a way that `buf breaking` allows.

Usage: python -m generator.signatures BASELINE_IMAGE CURRENT_IMAGE
"""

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


if __name__ == "__main__":
    released, current = map(signatures, sys.argv[1:])
    changes = [
        f"{before} became {current.get(name)}" for name, before in released.items() if current.get(name) != before
    ]
    if changes:
        sys.exit("\n".join([*changes, "This breaks callers of the clients. Number a new request field from 10."]))
