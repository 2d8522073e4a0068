"""What a batch returns."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, overload

from . import pb
from ._call import Step
from ._status import make_error

# pytest then shows a failure at the test's own line, without the client's frames.
__tracebackhide__ = True

T = TypeVar("T")


class BatchResults:
    """What each step's method would have returned, by position or, with its type, by the step itself."""

    def __init__(self, steps: Sequence[Step[Any, Any]], reply: pb.BatchResponse) -> None:
        self.reply = reply
        """The batch's whole reply."""
        self._steps = steps
        self._results = [step._result(answer) for step, answer in zip(steps, step_replies(reply), strict=False)]

    @overload
    def __getitem__(self, key: Step[T, Any]) -> T: ...
    @overload
    def __getitem__(self, key: int) -> Any: ...
    def __getitem__(self, key: Step[Any, Any] | int) -> Any:
        if isinstance(key, Step):
            return dict(zip(self._steps, self._results, strict=False))[key]
        return self._results[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"BatchResults({self._results!r})"


def step_replies(reply: pb.BatchResponse) -> list[Any]:
    return [answer for result in reply.results for _, answer in result.ListFields()]


def batch_results(steps: Sequence[Step[Any, Any]], reply: pb.BatchResponse) -> BatchResults:
    """Raises the error of the step that failed, if one did."""
    results, failure = BatchResults(steps, reply), reply.failure
    if not reply.HasField("failure"):
        return results
    error = make_error(failure.reason, f"step {failure.step}: {failure.message}", failure.input)
    error.step, error.results = failure.step, results
    raise error
