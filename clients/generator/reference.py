"""Writes the API reference."""

from collections import Counter
from collections.abc import Sequence

from .model import FIRST_NAMED_FIELD, PACKAGE, Api, Field, Rpc
from .reasons import KINDS
from .text import BANNER, wrap

INTRODUCTION = (
    f"The gRPC package is `{PACKAGE}`. An **action** is a unary call on a session. In JSON and in the "
    "[clients](clients.md) its name is the RPC's in snake case, and its parameters are the request's fields. Every "
    "action also takes `session_id` and the [options](#options), and answers the "
    "[common reply fields](#common-reply-fields). The parameters in a signature's brackets can be given by position."
)
ERRORS = (
    "A failure is a gRPC status with one `ErrorInfo`. Its `reason` is stable, and its `input` says whether the action "
    "reached the page: `not_sent`, `sent` or `unknown`. Reasons may be added."
)


def files(api: Api) -> dict[str, str]:
    by_service = {service: [rpc for rpc in api.rpcs if rpc.service == service] for service in api.services}
    common = _common_fields(api)
    contents = [(_link(service), ", ".join(_link(rpc.name) for rpc in rpcs)) for service, rpcs in by_service.items()]
    parts = [f"<!-- {BANNER} -->", "# API reference", wrap(INTRODUCTION), _table(("Service", "Calls"), contents)]
    parts += ["## Options", _fields(api, "Option", api.options)]
    parts += ["## Common reply fields", _fields(api, "Field", common)]
    for service, rpcs in by_service.items():
        parts += [f"## {service}", wrap(api.services[service])]
        for rpc in rpcs:
            parts += _rpc(api, rpc)
    parts.append("## Messages")
    for name, message in sorted(api.messages.items()):
        if name != "Options" and not _rpc_of(api, name):
            parts += [f"### {name} message", wrap(message.comment), _fields(api, "Field", message.fields)]
    for enum in api.enums:
        values = [(f"`{name}`", comment) for name, comment in enum.values.items()]
        parts += [f"### {enum.name} enum", wrap(enum.comment), _table(("Value", "Meaning"), values)]
    reasons = [
        (f"`{kind.code}`", f"`{reason}`", meaning)
        for kind in KINDS
        for reason, meaning in {kind.name: kind.meaning, **kind.reasons}.items()
    ]
    parts += ["## Errors", wrap(ERRORS), _table(("Code", "Reason", "Meaning"), reasons)]
    return {"docs/api.md": "\n\n".join(filter(None, parts)) + "\n"}


def _rpc(api: Api, rpc: Rpc) -> list[str]:
    positions = ", ".join(field.name + "?" * (not field.required) for field in rpc.positional)
    traits = {
        "an action": rpc.is_step,
        "may change the page": rpc.is_step and rpc.reply.has("receipt"),
        "answers a stream": rpc.streams,
        "needs no session": not rpc.on_session,
        "clients return `value` itself": bool(rpc.plain),
    }
    summary = " · ".join([f"`{rpc.snake_name}({positions})`", *(trait for trait, holds in traits.items() if holds)])
    own = [field for field in rpc.reply.fields if not _is_common(rpc, field)]
    tables = [_fields(api, "Parameter", rpc.positional + rpc.named), _fields(api, "Reply", own)]
    return [f"### {rpc.name}", summary, wrap(rpc.comment), *tables]


def _common_fields(api: Api) -> list[Field]:
    """A few replies word a field for their own case, so each gets the comment that most replies give it."""
    fields = [field for rpc in api.rpcs for field in rpc.reply.fields if _is_common(rpc, field)]
    uses = Counter((field.number, field.comment) for field in fields)
    usual = {field.number: field for field in sorted(fields, key=lambda field: uses[field.number, field.comment])}
    return [usual[number] for number in sorted(usual)]


def _is_common(rpc: Rpc, field: Field) -> bool:
    return rpc.is_step and field.number < FIRST_NAMED_FIELD


def _rpc_of(api: Api, message: str) -> Rpc | None:
    return next((rpc for rpc in api.rpcs if message in (rpc.request.name, rpc.reply.name)), None)


def _fields(api: Api, heading: str, fields: list[Field]) -> str:
    return _table(
        (heading, "Type", "Meaning"), [(f"`{field.name}`", _type(api, field), field.comment) for field in fields]
    )


def _type(api: Api, field: Field) -> str:
    if field.kind == "scalar" or field.type.startswith("google."):
        item = field.type.rpartition(".")[2]
    else:
        rpc = _rpc_of(api, field.type)
        item = _link(field.type, rpc.name if rpc else f"{field.type} {field.kind}")
    if field.map_key:
        return f"map of {field.map_key} to {item}"
    return "list of " * field.repeated + "optional " * (field.optional and not field.required) + item


def _link(text: str, heading: str = "") -> str:
    return f"[{text}](#{(heading or text).lower().replace('.', '').replace(' ', '-')})"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows] if rows else []
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
