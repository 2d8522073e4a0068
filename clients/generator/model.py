"""The API as the clients see it, read from descriptors by the conventions at the head of common.proto."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    MethodDescriptorProto,
    MethodOptions,
    ServiceDescriptorProto,
)

from .text import snake

PACKAGE = "browserd.v1"
VALUE, STRUCT = "google.protobuf.Value", "google.protobuf.Struct"
FIRST_NAMED_FIELD = 10

Plain = Literal["string", "optional_string", "integer", "json"]
# What a `Value` holds is not in its type. Any action that is not listed answers JSON.
NARROW_VALUES: dict[str, Plain] = {
    "GetText": "string",
    "GetAttribute": "optional_string",
    "Count": "integer",
    "GetClipboard": "string",
}
# A missing receipt does not make a read: ForkSession and StopTrace have none either.
READS = ("Look", "ViewportText", "Extract", "Count", "Screenshot", "Pdf", "Expect", "WaitFor")
# The clients add a `path` to these, with this comment.
PATH_COMMENTS = {
    "Screenshot": "Also save the image to this file. Its ending chooses the format, unless that is given.",
    "Pdf": "Also save the document to this file.",
}

Comments = dict[tuple[int, ...], str]


@dataclass(frozen=True)
class Field:
    owner: str
    """The name of the message that has it."""
    name: str
    number: int
    comment: str
    kind: Literal["scalar", "message", "enum"]
    type: str
    """`string`, `Viewport`, `Outer.Inner` or `google.protobuf.Value`. For a map, the type of its values."""
    repeated: bool
    optional: bool
    in_oneof: bool
    map_key: str = ""

    @property
    def required(self) -> bool:
        return self.comment.startswith("Required.")

    @property
    def single(self) -> bool:
        return not self.repeated and not self.map_key


@dataclass(frozen=True)
class Message:
    name: str
    file: str
    comment: str
    fields: list[Field]

    def has(self, name: str) -> bool:
        return any(field.name == name for field in self.fields)


@dataclass(frozen=True)
class Enum:
    name: str
    file: str
    comment: str
    values: dict[str, str]


@dataclass(frozen=True)
class Rpc:
    name: str
    service: str
    comment: str
    request: Message
    reply: Message
    streams: bool
    is_step: bool
    declared_idempotent: bool

    @property
    def snake_name(self) -> str:
        return snake(self.name)

    @property
    def path(self) -> str:
        return f"/{PACKAGE}.{self.service}/{self.name}"

    @property
    def on_session(self) -> bool:
        return self.request.has("session_id") and self.name != "CreateSession" and not self.ignores_session

    @property
    def ignores_session(self) -> bool:
        return " ".join(self.comment.split()).endswith("Needs no session.")

    @property
    def has_options(self) -> bool:
        return self.request.has("options")

    @property
    def parameters(self) -> list[Field]:
        implied = ("session_id", "options") if self.on_session or self.ignores_session else ("options",)
        return [field for field in self.request.fields if field.name not in implied]

    @property
    def positional(self) -> list[Field]:
        fields = [field for field in self.parameters if field.number < FIRST_NAMED_FIELD and field.name != "session_id"]
        return sorted(fields, key=lambda field: field.number)

    @property
    def named(self) -> list[Field]:
        return [field for field in self.parameters if field not in self.positional]

    @property
    def skips_leading(self) -> bool:
        """An optional position comes before a required one, as Type's selector before its text."""
        required = [field.required for field in self.positional]
        return required != sorted(required, reverse=True)

    @property
    def plain(self) -> Plain | None:
        """Only the reply's first own field decides, so fields added later change no signature."""
        first = next((field for field in self.reply.fields if field.number == FIRST_NAMED_FIELD), None)
        if self.streams or not first or (first.name, first.type, first.single) != ("value", VALUE, True):
            return None
        return NARROW_VALUES.get(self.name, "json")

    @property
    def repeatable(self) -> bool:
        """Sending it again cannot act twice: an action has a request id, and the others only read."""
        remembered = self.is_step and not self.ignores_session
        return remembered or self.streams or self.declared_idempotent or self.name.startswith(("Get", "List"))

    @property
    def reads(self) -> bool:
        """It changes nothing, so it may run anew after a crash."""
        return self.name in READS or self.name.startswith(("Get", "List"))

    @property
    def path_comment(self) -> str:
        """It is empty unless the clients can save the reply to a file."""
        return PATH_COMMENTS.get(self.name, "")


@dataclass(frozen=True)
class Api:
    files: list[str]
    services: dict[str, str]
    rpcs: list[Rpc]
    messages: dict[str, Message]
    enums: list[Enum]

    @property
    def options(self) -> list[Field]:
        return self.messages["Options"].fields

    @property
    def methods(self) -> list[Rpc]:
        """CloseSession is left out: each client's own `close` also accepts a session that is gone."""
        return [rpc for rpc in self.rpcs if rpc.name != "CloseSession"]

    @property
    def argument_messages(self) -> list[Message]:
        """The messages that a caller writes as arguments, or as parts of them."""
        found: dict[str, Message] = {}
        fields = [field for rpc in self.methods for field in rpc.parameters]
        while fields:
            name = fields.pop().type
            if name in self.messages and name != "Step" and name not in found:
                found[name] = self.messages[name]
                fields += found[name].fields
        return [found[name] for name in sorted(found)]


def read_api(files: Iterable[FileDescriptorProto]) -> Api:
    ours = [(file, _comments(file)) for file in sorted(files, key=lambda file: file.name) if file.package == PACKAGE]
    types = [found for file, comments in ours for found in _types(file.name, comments, file)]
    messages = {found.name: found for found in types if isinstance(found, Message)}
    services, rpcs = {}, []
    for file, comments in ours:
        for index, service in enumerate(file.service):
            path = (file.SERVICE_FIELD_NUMBER, index)
            services[service.name] = comments.get(path, "")
            for position, method in enumerate(service.method):
                comment = comments.get((*path, service.METHOD_FIELD_NUMBER, position), "")
                rpcs.append(_rpc(service, method, comment, messages))
    enums = [found for found in types if isinstance(found, Enum)]
    return Api([file.name for file, _ in ours], services, rpcs, messages, enums)


def _rpc(
    service: ServiceDescriptorProto, method: MethodDescriptorProto, comment: str, messages: dict[str, Message]
) -> Rpc:
    request = messages[_local(method.input_type)]
    if method.client_streaming or any(field.in_oneof for field in request.fields):
        raise SystemExit(
            f"{method.name}: a request must be one message with no oneof, so that its fields are arguments"
        )
    return Rpc(
        name=method.name,
        service=service.name,
        comment=comment,
        request=request,
        reply=messages[_local(method.output_type)],
        streams=method.server_streaming,
        is_step=any(field.type == request.name for field in messages["Step"].fields),
        declared_idempotent=method.options.idempotency_level != MethodOptions.IDEMPOTENCY_UNKNOWN,
    )


def _comments(file: FileDescriptorProto) -> Comments:
    return {tuple(place.path): " ".join(place.leading_comments.split()) for place in file.source_code_info.location}


def _types(
    file: str,
    comments: Comments,
    parent: FileDescriptorProto | DescriptorProto,
    path: tuple[int, ...] = (),
    prefix: str = "",
) -> Iterator[Message | Enum]:
    if isinstance(parent, FileDescriptorProto):
        children, number = parent.message_type, parent.MESSAGE_TYPE_FIELD_NUMBER
    else:
        children, number = parent.nested_type, parent.NESTED_TYPE_FIELD_NUMBER
    for index, child in enumerate(children):
        if child.options.map_entry:
            continue
        here = (*path, number, index)
        fields = [
            _field(child, field, comments.get((*here, child.FIELD_FIELD_NUMBER, position), ""))
            for position, field in enumerate(child.field)
        ]
        yield Message(prefix + child.name, file, comments.get(here, ""), fields)
        yield from _types(file, comments, child, here, f"{prefix}{child.name}.")
    for index, enum in enumerate(parent.enum_type):
        here = (*path, parent.ENUM_TYPE_FIELD_NUMBER, index)
        values = {
            value.name: comments.get((*here, EnumDescriptorProto.VALUE_FIELD_NUMBER, position), "")
            for position, value in enumerate(enum.value)
        }
        yield Enum(prefix + enum.name, file, comments.get(here, ""), values)


def _field(parent: DescriptorProto, field: FieldDescriptorProto, comment: str) -> Field:
    for entry in parent.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{parent.name}.{entry.name}"):
            key, value = (_field(entry, part, comment) for part in entry.field)
            return replace(value, owner=parent.name, name=field.name, number=field.number, map_key=key.type)
    return Field(
        owner=parent.name,
        name=field.name,
        number=field.number,
        comment=comment,
        kind="message" if field.type == field.TYPE_MESSAGE else "enum" if field.type == field.TYPE_ENUM else "scalar",
        type=_local(field.type_name) or FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower(),
        repeated=field.label == field.LABEL_REPEATED,
        optional=field.proto3_optional,
        in_oneof=field.HasField("oneof_index") and not field.proto3_optional,
    )


def _local(type_name: str) -> str:
    return type_name.removeprefix(".").removeprefix(f"{PACKAGE}.")
