"""Writes the TypeScript client's methods, option types, steps and errors."""

import json

from .model import STRUCT, VALUE, Api, Field, Rpc
from .reasons import KINDS
from .text import BANNER, camel, indent, pascal, wrap
from .words import word_list

SCALARS = {"string": "string", "bytes": "Uint8Array", "bool": "boolean"}
WELL_KNOWN = {VALUE: "protobuf.JsonValue", STRUCT: "protobuf.JsonObject"}
PLAIN = {"string": "string", "optional_string": "string | null", "integer": "number", "json": "T"}
# A string may stand for these messages: a selector for a field, and a path for a file.
SHORT_FORMS = ("Field", "File")
TAKEN_NAMES = """
    arguments await break case catch class const continue debugger default delete do else enum eval export extends
    finally for function if import in interface let new package private public return static super switch this throw
    try typeof var void while with yield
"""
IMPORTS = """import type * as protobuf from "@bufbuild/protobuf";
import type * as wkt from "@bufbuild/protobuf/wkt";
import { Call, type CallOptions, type ResultsOf, Step } from "../call.js";
import * as pb from "./pb.js";"""
OPTIONS_IMPORT = 'import type * as named from "./options.js";'


def files(api: Api) -> dict[str, str]:
    modules = {
        "pb": ["\n".join(f'export * from "./{file.removesuffix(".proto")}_pb.js";' for file in api.files)],
        "errors": _errors(),
        "options": _options(api),
        "step": _steps(api),
        "methods": _methods(api),
    }
    return {
        f"clients/typescript/src/gen/{name}.ts": "\n\n".join([f"// {BANNER}", *parts]) + "\n"
        for name, parts in modules.items()
    }


def _errors() -> list[str]:
    def error(reason: str, parent: str, meaning: str, code: str = "") -> str:
        return (
            f"/** {meaning} */\nexport class {pascal(reason)}Error extends {parent} {{\n"
            f'  static override readonly reason: string = "{reason}";\n{code}}}'
        )

    parts = ['import { BrowserdError } from "../error.js";']
    for kind in KINDS:
        parts.append(error(kind.name, "BrowserdError", kind.meaning, f"  static readonly code = {kind.number};\n"))
        parts += [error(reason, f"{pascal(kind.name)}Error", meaning) for reason, meaning in kind.reasons.items()]
    return parts


def _options(api: Api) -> list[str]:
    def interface(name: str, parent: str, comment: str, fields: list[Field], path_comment: str = "") -> str:
        entries = [(field.comment, camel(field.name), _type(field)) for field in fields]
        entries += [(path_comment, "path", "string")] * bool(path_comment)
        members = "".join(
            indent(f"{_comment([meaning])}\n{key}?: {type_} | undefined;\n", 2) for meaning, key, type_ in entries
        )
        return f"/** {comment} */\nexport interface {name} extends {parent} {{\n{members}}}"

    parts = [IMPORTS, interface("ActionOptions", "CallOptions", "Options valid on every action.", api.options)]
    for rpc in api.methods:
        fields = [field for field in rpc.positional if not field.required] + rpc.named
        parent = "ActionOptions" if rpc.has_options else "CallOptions"
        comment = f"The named parameters of {rpc.name}."
        parts.append(interface(f"{rpc.name}Options", parent, comment, fields, rpc.path_comment))
    return parts


def _steps(api: Api) -> list[str]:
    members = [
        _overloaded(rpc, camel(rpc.snake_name), f"Step<{_result(rpc)}, pb.{rpc.reply.name}>", f"new Step({_call(rpc)})")
        for rpc in api.methods
        if rpc.is_step
    ]
    return [
        f"{IMPORTS}\n{OPTIONS_IMPORT}",
        "class Steps {\n" + indent("\n\n".join(members), 2) + "\n}",
        "/** Each action as a value, for `Session.batch` and `Session.call`. */\nexport const step = new Steps();",
    ]


def _methods(api: Api) -> list[str]:
    imports = 'import type { Caller } from "../caller.js";\nimport type { Session } from "../session.js";'
    parts = [f"{IMPORTS}\n{OPTIONS_IMPORT}\n{imports}"]
    for owner, on_session in (("Client", False), ("Session", True)):
        members = ["protected constructor(protected readonly caller: Caller) {}"]
        if not on_session:
            members.append("abstract attach(sessionId: string): Session;")
        members += [_method(rpc) for rpc in api.methods if rpc.on_session == on_session]
        parts.append(f"export abstract class {owner}Methods {{\n" + indent("\n\n".join(members), 2) + "\n}")
    return parts


def _method(rpc: Rpc) -> str:
    name, call = camel(rpc.snake_name), f"new Call({_call(rpc)})"
    if rpc.name == "CreateSession":
        return _overloaded(rpc, "session", "Promise<Session>", f"this.attach(await this.caller.open({call}))", "async ")
    if rpc.streams:
        return _overloaded(rpc, name, f"AsyncGenerator<pb.{rpc.reply.name}, void>", f"this.caller.stream({call})")
    return _overloaded(rpc, name, f"Promise<{_result(rpc)}>", f"this.caller.run({call})", "async ")


def _overloaded(rpc: Rpc, name: str, result: str, body: str, modifier: str = "") -> str:
    """One signature for each number of positions that may come before the options."""
    required = [field for field in rpc.positional if field.required]
    least = max((index + 1 for index, field in enumerate(rpc.positional) if field.required), default=0)
    forms = [rpc.positional[:count] for count in range(len(rpc.positional), least - 1, -1)]
    forms += [required] * rpc.skips_leading
    generics = "<T = protobuf.JsonValue>" if rpc.plain == "json" else ""
    if rpc.name == "Batch":
        generics = "<const Steps extends readonly Step[]>"
    lines = []
    for fields in forms:
        parameters = [f"{_variable(field)}: {'Steps' if field.type == 'Step' else _type(field)}" for field in fields]
        comment = _comment([rpc.comment, *(f"@param {_variable(field)} {field.comment}" for field in fields)])
        for options in _endings(rpc, fields):
            lines += [comment, f"{name}{generics}({', '.join(parameters + options)}): {result};"]
    loose = "Promise<unknown>" if modifier else "unknown"
    return "\n".join([*lines, f"{modifier}{name}(...args: unknown[]): {loose} {{", f"  return {body};", "}"])


def _endings(rpc: Rpc, fields: list[Field]) -> list[list[str]]:
    """The ways in which options may follow these positions."""
    following = rpc.positional[len(fields) : len(fields) + 1]
    if any(field.map_key or (field.kind == "message" and field.single) for field in following):
        # An object here would be taken for the next position.
        return [[]]
    if any(field.required for field in following):
        # `type(selector, undefined)` is a mistake, and must not type the selector.
        return [[], [f"options: named.{rpc.name}Options"]]
    return [[f"options?: named.{rpc.name}Options"]]


def _call(rpc: Rpc) -> str:
    traits = {
        "positional": [camel(field.name) for field in rpc.positional],
        "required": [camel(field.name) for field in rpc.positional if field.required],
        "repeatable": rpc.repeatable,
        "reads": rpc.reads,
        "plain": bool(rpc.plain),
        "saves": bool(rpc.path_comment),
    }
    listed = ", ".join(f"{name}: {json.dumps(value)}" for name, value in traits.items())
    return f"{{ method: pb.{rpc.service}.method.{camel(rpc.snake_name)}, {listed} }}, args"


def _result(rpc: Rpc) -> str:
    if rpc.name == "Batch":
        return "ResultsOf<Steps>"
    return PLAIN[rpc.plain] if rpc.plain else f"pb.{rpc.reply.name}"


def _type(field: Field) -> str:
    foreign = field.type.startswith("google.")
    name = f"wkt.{field.type.rpartition('.')[2]}" if foreign else f"pb.{field.type.replace('.', '_')}"
    if words := word_list(field):
        item = " | ".join(map(json.dumps, words.words))
    elif field.kind == "scalar":
        item = "bigint" if field.type.endswith("64") else SCALARS.get(field.type, "number")
    else:
        item = (
            name
            if field.kind == "enum"
            else WELL_KNOWN.get(field.type, f"protobuf.MessageInitShape<typeof {name}Schema>")
        )
    item += " | string" * (field.type in SHORT_FORMS)
    if field.map_key:
        return f"Record<string, {item}>"
    if not field.repeated:
        return item
    return (f"readonly ({item})[]" if "|" in item else f"readonly {item}[]") + " | string" * (field.type == "File")


def _variable(field: Field) -> str:
    return camel(field.name) + "_" * (field.name in TAKEN_NAMES.split())


def _comment(paragraphs: list[str]) -> str:
    text = "\n".join(wrap(paragraph.replace("*/", "*\\/"), " * ") for paragraph in paragraphs)
    return f"/**\n{text}\n */" if "\n" in text else f"/** {text[3:]} */"
