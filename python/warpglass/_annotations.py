"""Ranges and marks. They do nothing in a process that is not being recorded."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ._nvtx import Payload, connect

Function = TypeVar("Function", bound=Callable[..., Any])


class annotate:  # noqa: N801 - it is used as a function is
    """A range around a `with` block, or around each call of the function that it decorates.

    A decorator's name is by default the function's. `color` is 0xRRGGBB or 0xAARRGGBB. One object may be entered any
    number of times, on any thread.
    """

    __slots__ = ("_details", "_event", "_name", "_nvtx")

    def __init__(
        self,
        name: str | None = None,
        *,
        domain: str | None = None,
        color: int | None = None,
        category: int | str | None = None,
        payload: Payload | None = None,
    ) -> None:
        if callable(name):
            raise TypeError("write @annotate(), with the brackets")
        self._nvtx = connect()
        if self._nvtx is not None:
            self._name = name
            self._details = (domain, color, category, payload)
            self._event = self._nvtx.event("" if name is None else name, *self._details)

    def __enter__(self) -> None:
        if self._nvtx is not None:
            self._nvtx.push(*self._event)

    def __exit__(self, *_: object) -> None:
        if self._nvtx is not None:
            self._nvtx.pop(self._event[0])

    def __call__(self, function: Function) -> Function:
        if self._nvtx is None:
            return function
        name = getattr(function, "__qualname__", type(function).__name__) if self._name is None else self._name
        return cast(Function, functools.wraps(function)(_wrapper(function, name, self._details)))


# A wrapper holds no pointer, so that it can be pickled by value and sent to workers as its function can.
def _wrapper(function: Callable[..., Any], name: str, details: tuple[Any, ...]) -> Callable[..., Any]:
    def plain(*arguments: Any, **keywords: Any) -> Any:
        with _prepared(name, *details):
            return function(*arguments, **keywords)

    # These two take turns with other code on their thread, so their ranges need not nest.
    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        started = _start(name, *details)
        try:
            return await function(*arguments, **keywords)
        finally:
            end_range(started)

    def generator(*arguments: Any, **keywords: Any) -> Any:
        started = _start(name, *details)
        try:
            return (yield from function(*arguments, **keywords))
        finally:
            end_range(started)

    if inspect.iscoroutinefunction(function):
        return coroutine
    return generator if inspect.isgeneratorfunction(function) else plain


@functools.lru_cache(maxsize=1024, typed=True)
def _prepared(
    name: str, domain: str | None, color: int | None, category: int | str | None, payload: Payload | None
) -> annotate:
    return annotate(name, domain=domain, color=color, category=category, payload=payload)


def _start(name: str, *details: Any) -> int:
    nvtx = connect()
    return 0 if nvtx is None else int(nvtx.start(*nvtx.event(name, *details)))


def mark(
    name: str,
    *,
    domain: str | None = None,
    color: int | None = None,
    category: int | str | None = None,
    payload: Payload | None = None,
) -> None:
    """An instant."""
    if nvtx := connect():
        nvtx.mark(*nvtx.event(name, domain, color, category, payload))


def start_range(
    name: str,
    *,
    domain: str | None = None,
    color: int | None = None,
    category: int | str | None = None,
    payload: Payload | None = None,
) -> int:
    """Begins a range that need not nest, and that any thread may end. Returns what `end_range` takes."""
    return _start(name, domain, color, category, payload)


def end_range(started: int) -> None:
    if started and (nvtx := connect()):
        nvtx.end(None, started)
