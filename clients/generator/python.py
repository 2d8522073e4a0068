"""Writes the Python client's methods, steps, messages, types and errors."""

import keyword
from itertools import groupby

from .model import STRUCT, VALUE, Api, Enum, Field, Message, Rpc
from .reasons import KINDS
from .text import BANNER, indent, pascal, wrap
from .words import WORD_LISTS, word_list

SCALARS = {"string": "str", "bytes": "bytes", "bool": "bool", "double": "float", "float": "float"}
WELL_KNOWN = {VALUE: "Any", STRUCT: "Mapping[str, Any]"}
PLAIN = {"string": "str", "optional_string": "str | None", "integer": "int", "json": "Any"}
# What a caller may write in place of these messages.
SHORT_FORMS = {"Field": " | str", "File": " | StrPath"}
OPENED = {"": "Session", "Async": "PendingSession"}
IMPORTS = """from __future__ import annotations

from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from typing_extensions import TypedDict, Unpack

from . import pb, types
from ._batch import BatchResults
from ._call import Call, Rpc, Step, bind
from ._extraction import Extraction
from ._files import StrPath"""
TYPES_IMPORTS = """from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from typing_extensions import Required, TypedDict

from . import pb
from ._files import StrPath"""


def files(api: Api) -> dict[str, str]:
    modules = {
        "v1/__init__.py": "",
        "pb.py": _messages(api),
        "errors.py": _errors(),
        "types.py": _types(api),
        "step.py": _steps(api),
        "_actions.py": _actions(api),
    }
    return {f"clients/python/src/browserd/{name}": f"# {BANNER}\n{code}" for name, code in modules.items()}


def _messages(api: Api) -> str:
    types: list[Message | Enum] = [*api.messages.values(), *api.enums]
    names = sorted((found.file, found.name) for found in types if "." not in found.name)
    lines = ['"""The protobuf messages."""', ""]
    for file, group in groupby(names, key=lambda pair: pair[0]):
        module = file.removeprefix("browserd").removesuffix(".proto").replace("/", ".")
        lines += [f"from {module}_pb2 import (", *(f"    {name} as {name}," for _, name in group), ")"]
    return "\n".join(lines) + "\n"


def _errors() -> str:
    def exception(reason: str, parent: str, meaning: str) -> str:
        return f'class {pascal(reason)}Error({parent}):\n    """{meaning}"""\n\n    reason = "{reason}"\n'

    parts = ['"""An exception for each kind of error, and under it one for each reason."""\n']
    parts[0] += "\nfrom ._error import BrowserdError as BrowserdError\n"
    for kind in KINDS:
        parts.append(exception(kind.name, "BrowserdError", kind.meaning) + f"    _code = {kind.number}\n")
        parts += [exception(reason, f"{pascal(kind.name)}Error", meaning) for reason, meaning in kind.reasons.items()]
    return "\n\n".join(parts)


def _types(api: Api) -> str:
    def typed_dict(name: str, comment: str, fields: list[Field]) -> str:
        members = [_docstring(comment), ""]
        for field in fields:
            annotation = f"Required[{_type(field, '')}]" if field.required else f"{_type(field, '')} | None"
            members += [f"{field.name}: {annotation}", _docstring(field.comment)]
        return f"class {name}(TypedDict, total=False):\n" + indent("\n".join(members))

    settings = api.messages["CreateSessionRequest"].fields
    parts = [
        '"""The lists of words and the dicts that methods take, for type checkers."""\n\n' + TYPES_IMPORTS,
        "\n".join(f"{found.name} = Literal{list(found.words)}" for found in WORD_LISTS),
        *(typed_dict(f"{message.name}Dict", message.comment, message.fields) for message in api.argument_messages),
        typed_dict("SessionSettings", "The arguments of `Client.session`.", settings),
    ]
    return "\n\n\n".join(parts) + "\n"


def _steps(api: Api) -> str:
    options = "\n".join(f"{field.name}: {_type(field)} | None\n{_docstring(field.comment)}" for field in api.options)
    parts = [
        '"""Each action as a value, for `Session.batch` and `Session.call`."""\n\n' + IMPORTS,
        f'class Options(TypedDict, total=False):\n    """Options valid on every action."""\n\n{indent(options)}',
    ]
    parts += [
        _function(rpc, f"def {_name(rpc.snake_name)}", [], f"Step[{_result(rpc)}, pb.{rpc.reply.name}]", "Step({})")
        for rpc in api.methods
        if rpc.is_step
    ]
    return "\n\n\n".join(parts) + "\n"


def _actions(api: Api) -> str:
    parts = [
        IMPORTS + "\nfrom ._calling import AsyncCaller, Caller\n"
        "from .step import Options\n\nif TYPE_CHECKING:\n    from ._session import PendingSession, Session",
        "# pytest then shows a failure at the test's own line, without the client's frames.\n__tracebackhide__ = True",
    ]
    for flavour in ("", "Async"):
        for owner, on_session in (("Client", False), ("Session", True)):
            members = [f"_caller: {flavour}Caller"]
            if not on_session:
                members.append(f"def _open(self, call: Call[Any]) -> {OPENED[flavour]}:\n    raise NotImplementedError")
            members += [_method(rpc, flavour) for rpc in api.methods if rpc.on_session == on_session]
            parts.append(f"class {flavour}{owner}Methods:\n" + indent("\n\n".join(members)))
    return "\n\n\n".join(parts) + "\n"


def _method(rpc: Rpc, flavour: str) -> str:
    name = _name(rpc.snake_name)
    define, wait = ("async def", "await ") if flavour else ("def", "")
    if rpc.name == "CreateSession":
        head, result, body = "def session", OPENED[flavour], "self._open(Call({}))"
    elif rpc.streams:
        result = (
            f"AsyncGenerator[pb.{rpc.reply.name}, None]" if flavour else f"Generator[pb.{rpc.reply.name}, None, None]"
        )
        head, body = f"def {name}", "self._caller.stream(Call({}))"
    else:
        head, result, body = f"{define} {name}", _result(rpc), wait + "self._caller.run(Call({}))"
    return _function(rpc, head, ["self"], result, body)


def _function(rpc: Rpc, head: str, receiver: list[str], result: str, body: str) -> str:
    """`body` is the expression returned, with `{}` for the arguments that describe the call."""
    documented = [f"{_name(field.name)}: {field.comment}" for field in rpc.positional + rpc.named]
    saves = bool(rpc.path_comment)
    documented += [f"path: {rpc.path_comment}"] * saves
    docstring = indent(_docstring(rpc.comment, documented))

    def signature(positional: list[str], named: list[Field]) -> str:
        keywords = ["*", *map(_parameter, named)] if named else []
        keywords += ["path: StrPath | None = None"] * saves
        options = ["**options: Unpack[Options]"] if rpc.has_options else []
        parameters = "".join(f"    {parameter},\n" for parameter in receiver + positional + keywords + options)
        return f"{head}(\n{parameters}) -> {result}:\n{docstring}"

    if rpc.skips_leading:
        required = [field for field in rpc.positional if field.required]
        optional = [field for field in rpc.positional if not field.required]
        every = [_parameter(field).removesuffix(" = None") for field in rpc.positional]
        definition = (
            f"@overload\n{signature(every, rpc.named)}\n\n"
            f"@overload\n{signature([_parameter(field) for field in required], optional + rpc.named)}\n\n"
            f"{head}({', '.join([*receiver, '*args: Any', '**named: Any'])}) -> {result}:\n{docstring}"
        )
        fields = f"bind({[field.name for field in rpc.positional]}, {[field.name for field in required]}, args, named)"
    else:
        definition = signature([_parameter(field) for field in rpc.positional], rpc.named)
        entries = [f'"{field.name}": {_name(field.name)}' for field in rpc.parameters]
        entries += ['"path": path'] * saves
        fields = "{" + ", ".join(entries + ["**options"] * rpc.has_options) + "}"
    traits = {"repeatable": rpc.repeatable, "reads": rpc.reads, "plain": rpc.plain, "saves": saves}
    flags = "".join(f", {name}=True" for name, holds in traits.items() if holds)
    described = f'Rpc("{rpc.path}", pb.{rpc.request.name}, pb.{rpc.reply.name}{flags})'
    return f"{definition}\n    rpc = {described}\n    return {body.format(f'rpc, {fields}')}"


def _result(rpc: Rpc) -> str:
    if rpc.name == "Batch":
        return "BatchResults"
    if rpc.name == "Extract":
        return "Extraction"
    return PLAIN[rpc.plain] if rpc.plain else f"pb.{rpc.reply.name}"


def _parameter(field: Field) -> str:
    return f"{_name(field.name)}: {_type(field)}" + ("" if field.required else " | None = None")


def _type(field: Field, module: str = "types.") -> str:
    """`module` is how the file that is being written reaches `browserd.types`."""
    if field.type == "Step":
        item = "Step[Any, Any]"
    elif field.type.startswith("google."):
        item = WELL_KNOWN.get(field.type, "Any")
    elif field.kind == "message":
        item = f"pb.{field.type} | {module}{field.type}Dict{SHORT_FORMS.get(field.type, '')}"
    elif words := word_list(field):
        item = module + words.name
    else:
        item = SCALARS.get(field.type, "int")
    if field.map_key:
        return f"Mapping[{SCALARS.get(field.map_key, 'int')}, {item}]"
    return f"Sequence[{item}]" + " | StrPath" * (field.type == "File") if field.repeated else item


def _name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) or name in ("rpc", "pb") else name


def _docstring(summary: str, arguments: list[str] | None = None) -> str:
    text = wrap(summary)
    if arguments:
        text += "\n\nArgs:\n" + "\n".join(wrap(argument, "    ", "    ") for argument in arguments)
    text = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'
