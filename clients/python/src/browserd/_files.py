"""Reads uploads from files, and writes what the daemon sends to files."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from . import pb

StrPath = str | os.PathLike[str]

_IMAGE_FORMATS = {".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}


def read_file(path: StrPath) -> pb.File:
    return pb.File(name=Path(path).name, data=Path(path).read_bytes())


def image_format(path: Path | None) -> str:
    return _IMAGE_FORMATS.get(path.suffix.lower() if path else "", "png")


def save_reply(reply: pb.ScreenshotResponse | pb.PdfResponse, path: Path) -> None:
    path.write_bytes(reply.image if isinstance(reply, pb.ScreenshotResponse) else reply.pdf)


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Writes beside `path` first, so that a failure leaves neither half a file nor a ruined older one."""
    partial = Path(f"{os.fspath(path)}.{uuid.uuid4().hex[:8]}.part")
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
