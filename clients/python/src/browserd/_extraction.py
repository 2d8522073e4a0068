"""What `extract` returns."""

from dataclasses import dataclass
from typing import Any

from . import pb
from ._convert import plain


@dataclass(frozen=True)
class Extraction:
    """The fields of Extract's reply, with the records as plain dicts."""

    content: str
    """The text, Markdown or HTML."""
    records: list[dict[str, Any]]
    """With `fields` or the format `table`: the records. A field that matches nothing visible is None."""
    total: int
    """The bytes of content, or the records, on all pages together."""
    next_page_token: str
    """Fetches the next page. It is empty on the last one."""
    correlation_id: str
    """Echoes the option of that name."""
    notice: str
    """Tells of a reading that is only a part, or of something that happened to the session unasked."""
    look: str
    """With the option `look`: what changed on the page."""
    perf_diff: pb.PerfDiff
    """With the option `analyze`: how the page's performance changed."""

    @classmethod
    def _from_reply(cls, reply: pb.ExtractResponse) -> "Extraction":
        return cls(
            content=reply.content,
            records=[{name: plain(value) for name, value in sorted(record.fields.items())} for record in reply.records],
            total=reply.total,
            next_page_token=reply.next_page_token,
            correlation_id=reply.correlation_id,
            notice=reply.notice,
            look=reply.look,
            perf_diff=reply.perf_diff,
        )
