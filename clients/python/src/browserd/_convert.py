"""Python values to messages and back."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Value

from . import pb
from ._files import read_file

_LARGEST_EXACT_INTEGER = 2**53


def fill(message: Any, fields: Mapping[str, Any]) -> None:
    """Sets the fields of `message` that are not None."""
    known = message.DESCRIPTOR.fields_by_name
    for name, value in fields.items():
        if name not in known:
            advice = "".join(f"; did you mean {near!r}?" for near in get_close_matches(name, known, 1))
            raise TypeError(f"unexpected argument {name!r}{advice}")
        if value is not None:
            try:
                _set(message, known[name], value)
            except (TypeError, ValueError, json_format.ParseError) as error:
                raise (ValueError if isinstance(error, ValueError) else TypeError)(f"{name}: {error}") from None


def plain(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "struct_value":
            return {key: plain(item) for key, item in value.struct_value.fields.items()}
        case "list_value":
            return [plain(item) for item in value.list_value.values]
        case "number_value":
            number = value.number_value
            return int(number) if number.is_integer() and abs(number) <= _LARGEST_EXACT_INTEGER else number
        case "string_value":
            return value.string_value
        case "bool_value":
            return value.bool_value
    return None


def _set(message: Any, field: Any, value: Any) -> None:
    target = getattr(message, field.name)
    if isinstance(target, Message):
        _assign(target, value)
    elif field.message_type and field.message_type.GetOptions().map_entry:
        for key, item in dict(value).items():
            if field.message_type.fields_by_name["value"].message_type:
                _assign(target[key], item)
            else:
                target[key] = item
    elif not hasattr(target, "extend"):
        setattr(message, field.name, value)
    elif field.message_type is pb.File.DESCRIPTOR and isinstance(value, str | os.PathLike):
        _assign(target.add(), value)
    elif isinstance(value, str):
        raise TypeError("expected a list, not a string")
    elif field.message_type:
        for item in value:
            _assign(target.add(), item)
    else:
        target.extend(value)


def _assign(target: Any, value: Any) -> None:
    target.SetInParent()
    if isinstance(value, Message):
        target.CopyFrom(value)
    elif target.DESCRIPTOR.file.package == "google.protobuf":
        json_format.ParseDict(value, target)
    elif isinstance(value, Mapping):
        fill(target, value)
    elif isinstance(target, pb.Field) and isinstance(value, str):
        target.selector = value
    elif isinstance(target, pb.File) and isinstance(value, str | os.PathLike):
        target.CopyFrom(read_file(value))
    else:
        raise TypeError(f"expected a {target.DESCRIPTOR.name} or a dict, not {type(value).__name__}")
