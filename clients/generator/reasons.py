"""The kinds of error and their reasons. A reason that is missing here still gets its kind's type."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Kind:
    name: str
    """Also the reason of an error that has none more exact."""
    code: str
    number: int
    meaning: str
    reasons: dict[str, str] = field(default_factory=dict)


KINDS = [
    Kind(
        "INVALID_ARGUMENT",
        "INVALID_ARGUMENT",
        3,
        "A parameter is missing or wrong.",
        {
            "INVALID_SELECTOR": "The selector cannot be parsed.",
            "LIMIT_EXCEEDED": "A size or a count is over its limit.",
        },
    ),
    Kind("UNAUTHENTICATED", "UNAUTHENTICATED", 16, "The token is missing or wrong."),
    Kind(
        "PERMISSION_DENIED",
        "PERMISSION_DENIED",
        7,
        "The daemon's rules forbid the call.",
        {
            "HOST_NOT_ALLOWED": "That host or URL may not be reached.",
            "ORIGIN_NOT_ALLOWED": "A web page called the daemon, or a secret was to go to an origin not its own.",
        },
    ),
    Kind(
        "NOT_FOUND",
        "NOT_FOUND",
        5,
        "Something that the call names does not exist.",
        {
            "SESSION_NOT_FOUND": "The session was closed, has expired or never existed.",
            "TAB_NOT_FOUND": "The session has no such tab.",
            "STATE_NOT_FOUND": "No state is saved under that name.",
            "FILE_NOT_FOUND": "There is no such file, download, request or route.",
            "ELEMENT_NOT_FOUND": "Nothing matched the selector in time.",
        },
    ),
    Kind(
        "ALREADY_EXISTS",
        "ALREADY_EXISTS",
        6,
        "Something that the call would make exists already.",
        {"SESSION_EXISTS": "A session has that id already."},
    ),
    Kind(
        "ABORTED",
        "ABORTED",
        10,
        "Something else cut the call short.",
        {
            "BROWSER_CRASHED": "The tab or its Chrome died during the call.",
            "NAVIGATION_INTERRUPTED": "Another navigation replaced this one.",
        },
    ),
    Kind(
        "FAILED_PRECONDITION",
        "FAILED_PRECONDITION",
        9,
        "The page or the session is in no state for the call.",
        {
            "ELEMENT_NOT_ACTIONABLE": "The element is there but never became usable.",
            "SELECTOR_AMBIGUOUS": "With `strict`, the selector has several visible matches.",
            "REF_STALE": "The ref's element has left the page, or its row shows another record.",
            "NAVIGATION_FAILED": "No page came of the navigation.",
            "SCRIPT_FAILED": "The script threw, or its result is not JSON.",
            "EXPECTATION_FAILED": "What Expect was given did not come to hold in time.",
            "WRONG_STATE_KEY": "It was encrypted with another BROWSERD_STATE_KEY.",
            "STORE_FAILED": "The store cannot be read or written, as on a full disk.",
            "CONTROL_PAUSED": "A person has control of the session.",
        },
    ),
    Kind(
        "RESOURCE_EXHAUSTED",
        "RESOURCE_EXHAUSTED",
        8,
        "There is no room for the call now.",
        {
            "POOL_EXHAUSTED": "Every place for a session is taken.",
            "QUOTA_EXCEEDED": "The tenant has used up its share.",
        },
    ),
    Kind(
        "UNAVAILABLE",
        "UNAVAILABLE",
        14,
        "The daemon cannot serve the call now.",
        {
            "SHUTTING_DOWN": "The daemon is stopping.",
            "STORE_UNAVAILABLE": "A cluster's PostgreSQL cannot be reached.",
            "BROWSER_UNAVAILABLE": "The daemon cannot start or reach Chrome.",
            "UNREACHABLE": "No daemon answered. The client gives this reason.",
        },
    ),
    Kind("TIMED_OUT", "DEADLINE_EXCEEDED", 4, "The call ran out of time."),
    Kind("UNIMPLEMENTED", "UNIMPLEMENTED", 12, "The daemon is older than the client and lacks this call."),
    Kind("INTERNAL", "INTERNAL", 13, "The daemon has a bug."),
]
