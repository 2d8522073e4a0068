"""The string parameters that take one of a few words, and the names that the clients give to those lists."""

from dataclasses import dataclass

from .model import Field


@dataclass(frozen=True)
class WordList:
    name: str
    used_by: str
    """It is `Message.field`, or a field's name alone if that means the same in every message."""
    words: tuple[str, ...]


WORD_LISTS = [
    WordList("Button", "button", ("left", "right", "middle")),
    WordList("ColorScheme", "color_scheme", ("light", "dark")),
    WordList("ConsoleLevel", "ListConsoleRequest.level", ("debug", "info", "warning", "error")),
    WordList("Control", "UpdateSessionRequest.control", ("agent", "human")),
    WordList("DialogAnswer", "Options.dialog", ("accept", "dismiss")),
    WordList("ElementState", "WaitForRequest.state", ("visible", "hidden", "attached", "detached")),
    WordList("ExtractFormat", "ExtractRequest.format", ("text", "markdown", "article", "html", "table")),
    WordList("ImageFormat", "ScreenshotRequest.format", ("png", "jpeg", "webp")),
    WordList(
        "InputType",
        "InputEvent.type",
        (
            *("mouse_move", "mouse_down", "mouse_up", "wheel", "key_down", "key_up", "text"),
            *("dialog", "files", "login", "pick", "dismiss"),
        ),
    ),
    WordList("LookFormat", "LookRequest.format", ("text", "elements")),
    WordList("Modifier", "modifiers", ("alt", "control", "meta", "shift")),
    WordList("ResourceType", "resource_types", ("image", "font", "media", "script", "stylesheet", "document", "fetch")),
    WordList("SameSite", "Cookie.same_site", ("Strict", "Lax", "None")),
    WordList("Scope", "scope", ("viewport", "page")),
    WordList("StateFormat", "ExportStateRequest.format", ("browserd", "playwright")),
    WordList("WaitUntil", "wait_until", ("commit", "dom_content_loaded", "load", "stable")),
    WordList("World", "ExecuteJsRequest.world", ("main", "isolated", "auto")),
]


def word_list(field: Field) -> WordList | None:
    """Fails on a word that the field's comment lacks, so that a list cannot outlive a change of the protos."""
    full_name = f"{field.owner}.{field.name}"
    found = next((words for words in WORD_LISTS if words.used_by in (field.name, full_name)), None)
    for word in found.words if found else ():
        if f"`{word}`" not in field.comment:
            raise SystemExit(f"{full_name}: clients/generator/words.py lists `{word}`, but the comment does not")
    return found
