"""Saves what a failed test's sessions showed and did."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from .. import BrowserdError, Session


def folder_for(output: Path, test_id: str) -> Path:
    """The checksum keeps apart the tests whose ids differ only in punctuation or beyond the cut."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", test_id).strip("-")[-100:]
    return output / f"{name}-{zlib.crc32(test_id.encode()):08x}"


def save_evidence(sessions: Sequence[Session], folder: Path, traced: bool) -> list[str]:
    """Returns a line for each file. It raises nothing, so that the test's own failure stays in view."""
    savers = [("screenshot", "png", _save_screenshot), *([("trace", "zip", _save_trace)] if traced else [])]
    lines = []
    for number, session in enumerate(sessions, 1):
        for kind, ending, save in savers:
            path = folder / (f"{kind}.{ending}" if number == 1 else f"{kind}-{number}.{ending}")
            try:
                folder.mkdir(parents=True, exist_ok=True)
                # A file from an earlier run must not pass for this one's.
                path.unlink(missing_ok=True)
                save(session, path)
                lines.append(f"{kind}: {path}")
            except (BrowserdError, OSError) as error:
                lines.append(f"no {kind}: {error}")
    return lines


def _save_screenshot(session: Session, path: Path) -> None:
    session.screenshot(path=path)


def _save_trace(session: Session, path: Path) -> None:
    session.save_download(path, session.stop_trace().download.id)
