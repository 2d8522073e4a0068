"""Writes the Go client's methods, option structs, steps, words and errors."""

import subprocess

from .model import STRUCT, VALUE, Api, Field, Rpc
from .reasons import KINDS
from .text import BANNER, camel, pascal, wrap
from .words import WORD_LISTS

SCALARS = {
    "bytes": "[]byte",
    "double": "float64",
    "float": "float32",
    **{prefix + bits: f"int{bits}" for prefix in ("sint", "sfixed") for bits in ("32", "64")},
    **{f"fixed{bits}": f"uint{bits}" for bits in ("32", "64")},
}
# Type of the parameter, and the function that makes a message of it.
JSON_TYPES = {VALUE: ("any", "jsonValue"), STRUCT: ("map[string]any", "jsonObject")}
WELL_KNOWN_PACKAGES = {"Timestamp": "timestamppb", "Duration": "durationpb", "FieldMask": "fieldmaskpb"}
PLAIN = {"string": "string", "optional_string": "*string", "integer": "int", "json": "any"}
TAKEN_NAMES = """
    break case chan const continue default defer else fallthrough for func go goto if import interface map package
    range return select struct switch type var ctx options given call request reply pb s c
"""


def files(api: Api) -> dict[str, str]:
    return {
        "clients/go/methods.gen.go": _file([_method(rpc) for rpc in api.methods]),
        "clients/go/options.gen.go": _file([_options(api, rpc) for rpc in api.methods]),
        "clients/go/calls.gen.go": _file([_call(api, rpc) for rpc in api.methods]),
        "clients/go/steps.gen.go": _file([_step(rpc) for rpc in api.methods if rpc.is_step and rpc.name != "Batch"]),
        "clients/go/errors.gen.go": _file(_errors()),
        "clients/go/words.gen.go": _file(_words()),
    }


def _file(declarations: list[str]) -> str:
    body = "\n\n".join(declarations)
    code = "\n".join(line for line in body.splitlines() if not line.startswith("//"))
    known = [f"google.golang.org/protobuf/types/known/{name}" for name in ("structpb", *WELL_KNOWN_PACKAGES.values())]
    groups = [["context", "iter"], ["browserd/pb", "google.golang.org/grpc/codes", *known]]
    imports = "\n\n".join(
        "\n".join(f'"{path}"' for path in group if f"{path.rpartition('/')[2]}." in code) for group in groups
    )
    imports = f"import (\n{imports}\n)" if imports.strip() else ""
    source = f"// {BANNER}\n\npackage browserd\n\n{imports}\n\n{body}\n"
    return subprocess.run(["gofmt"], input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def _errors() -> list[str]:
    lines, table = [], []
    for kind in KINDS:
        code = f"codes.{pascal(kind.code)}"
        lines.append(f"// {kind.meaning}" + " Matches every reason of this kind." * bool(kind.reasons))
        lines.append(f'Err{pascal(kind.name)} error = &sentinel{{reason: "{kind.name}", code: {code}, kind: true}}')
        for reason, meaning in kind.reasons.items():
            lines += [f"// {meaning}", f'Err{pascal(reason)} error = &sentinel{{reason: "{reason}", code: {code}}}']
        table += [f"Err{pascal(reason)}," for reason in (kind.name, *kind.reasons)]
    return [
        "// Targets for [errors.Is].\nvar (\n" + "\n".join(lines) + "\n)",
        "var sentinels = []error{\n" + "\n".join(table) + "\n}",
    ]


def _words() -> list[str]:
    """The constants have no type, because the messages hold these words as strings too."""
    return [
        f"// The words for {found.used_by}.\nconst (\n"
        + "".join(f'{found.name}{pascal(word)} = "{word}"\n' for word in found.words)
        + ")"
        for found in WORD_LISTS
    ]


def _options(api: Api, rpc: Rpc) -> str:
    members = [(pascal(field.name), _type(field), field.comment) for field in rpc.named]
    members += [
        (f"Omit{pascal(field.name)}", "bool", f"Send no {_variable(field)}, which differs from sending its zero value.")
        for field in rpc.positional
        if field.optional and not field.required
    ]
    if rpc.path_comment:
        members.append(("Path", "string", rpc.path_comment))
    if rpc.plain:
        members.append(("Reply", f"*pb.{rpc.reply.name}", "If set, receives the whole reply."))
    if rpc.has_options:
        members += [(pascal(field.name), _type(field), field.comment) for field in api.options]
    body = "\n".join(f"{wrap(comment, '// ')}\n{name} {type_}" for name, type_, comment in members)
    owner = "Session" if rpc.on_session else "Client"
    comment = f"// {rpc.name}Options are the named parameters of [{owner}.{rpc.name}]."
    return f"{comment}\ntype {rpc.name}Options struct {{\n{body}\n}}"


def _call(api: Api, rpc: Rpc) -> str:
    """A function that turns a method's arguments into a request, for the method and its step alike."""
    entries, omissions = [], []
    for field in rpc.positional:
        value = _converted(field, _variable(field))
        entries.append(f"{pascal(field.name)}: {'&' * _is_pointer(field)}{value},")
        if field.optional and not field.required:
            omissions.append(f"if given.Omit{pascal(field.name)} {{\nrequest.{pascal(field.name)} = nil\n}}")

    def named(fields: list[Field]) -> list[str]:
        return [f"{pascal(field.name)}: {_converted(field, f'given.{pascal(field.name)}')}," for field in fields]

    entries += named(rpc.named)
    if rpc.has_options:
        entries += ["Options: &pb.Options{", *named(api.options), "},"]
    traits = f"repeatable: {str(rpc.repeatable).lower()}" + ", reads: true" * rpc.reads
    lines = [
        f"func {_call_name(rpc)}({_parameters(rpc)}options []{rpc.name}Options) *rpcCall {{",
        f'call := &rpcCall{{path: "{rpc.path}", {traits}}}',
        f"{'given :=' if rpc.named or rpc.has_options or omissions or rpc.plain else '_ ='} atMostOne(call, options)",
        f"request := &pb.{rpc.request.name}{{",
        *entries,
        "}",
        *omissions,
        f"call.request, call.reply = request, &pb.{rpc.reply.name}{{}}",
        *(["if given.Reply != nil {\ncall.reply = given.Reply\n}"] if rpc.plain else []),
        *(["call.saveTo(given.Path)"] if rpc.path_comment else []),
        "return call\n}",
    ]
    return "\n".join(lines)


def _method(rpc: Rpc) -> str:
    receiver, caller = ("s *Session", "s.caller") if rpc.on_session else ("c *Client", "c.caller")
    call, result = _invocation(rpc), f"({_result(rpc)}, error)"
    if rpc.name == "CreateSession":
        result, body = "(*Session, error)", f"c.open(ctx, {call})"
    elif rpc.name == "Batch":
        body = f"s.runBatch(ctx, steps, {call})"
    elif rpc.streams:
        result, body = f"iter.Seq2[{_result(rpc)}, error]", f"stream[{_result(rpc)}](ctx, {caller}, {call})"
    else:
        body = f"run(ctx, {caller}, {call}, {_reader(rpc)})"
    signature = f"{rpc.name}(ctx context.Context, {_parameters(rpc)}options ...{rpc.name}Options) {result}"
    return f"{_comment(rpc)}\nfunc ({receiver}) {signature} {{\nreturn {body}\n}}"


def _step(rpc: Rpc) -> str:
    return (
        f"// {rpc.name} adds a step that does what [Session.{rpc.name}] does.\n"
        f"func (s *Steps) {rpc.name}({_parameters(rpc)}options ...{rpc.name}Options) *Result[{_result(rpc)}] {{\n"
        f"return addStep(s, {_invocation(rpc)}, {_reader(rpc)})\n}}"
    )


def _comment(rpc: Rpc) -> str:
    paragraphs = [wrap(f"{rpc.name} {rpc.comment[:1].lower()}{rpc.comment[1:]}", "// ")]
    if rpc.positional:
        items = []
        for field in rpc.positional:
            empty = ' Pass "" for none.' * (field.type == "string" and not field.required and not field.optional)
            items.append(wrap(f"- {_variable(field)}: {field.comment}{empty}", "//   ", "  "))
        paragraphs.append("\n".join(items))
    return "\n//\n".join(paragraphs)


def _call_name(rpc: Rpc) -> str:
    return f"new{rpc.name}Call"


def _invocation(rpc: Rpc) -> str:
    return f"{_call_name(rpc)}({', '.join([*map(_variable, rpc.positional), 'options'])})"


def _parameters(rpc: Rpc) -> str:
    return "".join(f"{_variable(field)} {_type(field)[_is_pointer(field) :]}, " for field in rpc.positional)


def _result(rpc: Rpc) -> str:
    return PLAIN[rpc.plain] if rpc.plain else f"*pb.{rpc.reply.name}"


def _reader(rpc: Rpc) -> str:
    return f"read{pascal(rpc.plain)}" if rpc.plain else f"readReply[{_result(rpc)}]"


def _converted(field: Field, value: str) -> str:
    if field.type == "Step":
        return f"{value}.messages(call)"
    return f"{JSON_TYPES[field.type][1]}(call, {value})" if field.type in JSON_TYPES and field.single else value


def _is_pointer(field: Field) -> bool:
    return field.optional and field.kind != "message" and field.type != "bytes"


def _type(field: Field) -> str:
    if field.type == "Step":
        return "*Steps"
    if field.type in JSON_TYPES and field.single:
        return JSON_TYPES[field.type][0]
    if field.type.startswith("google."):
        name = field.type.rpartition(".")[2]
        item = f"*{WELL_KNOWN_PACKAGES.get(name, 'structpb')}.{name}"
    elif field.kind == "scalar":
        item = SCALARS.get(field.type, field.type)
    else:
        item = "*" * (field.kind == "message") + "pb." + field.type.replace(".", "_")
    if field.map_key:
        return f"map[{SCALARS.get(field.map_key, field.map_key)}]{item}"
    return "[]" * field.repeated + "*" * _is_pointer(field) + item


def _variable(field: Field) -> str:
    return camel(field.name) + "_" * (field.name in TAKEN_NAMES.split())
