"""Drive Chrome sessions through a browserd daemon.

with Client() as client, client.session() as page:
    page.navigate("example.com")
    print(page.get_text("h1"))
"""

from . import errors, pb, step, types
from ._batch import BatchResults
from ._call import Step
from ._client import AsyncClient, Client
from ._error import BrowserdError
from ._extraction import Extraction
from ._session import AsyncSession, Session

__all__ = [
    "AsyncClient",
    "AsyncSession",
    "BatchResults",
    "BrowserdError",
    "Client",
    "Extraction",
    "Session",
    "Step",
    "errors",
    "pb",
    "step",
    "types",
]
