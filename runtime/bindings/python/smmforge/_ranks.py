"""Calls on matrices that are spread over MPI's ranks.

The library makes its own failures known to all ranks. This does the same for those of Python.
"""

import functools
from collections.abc import Callable, Iterable
from typing import ParamSpec, Protocol, TypeVar

from . import _core

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_is_in_use = False  # Until it is, a call need not look at its arguments.


class Communicator(Protocol):
    """An intracommunicator of mpi4py."""

    def py2f(self) -> int: ...


def fortran_handle(comm: Communicator | int) -> int:
    global _is_in_use
    if not isinstance(comm, int) and not hasattr(comm, "py2f"):
        raise TypeError(f"comm is a {type(comm).__name__}, but must be a communicator of mpi4py")
    _is_in_use = True
    return comm if isinstance(comm, int) else comm.py2f()


def _spread_matrix(arguments: Iterable[object]) -> int | None:
    """The handle of the first matrix that has several ranks."""
    for each in arguments:
        if isinstance(each, list | tuple):
            if (found := _spread_matrix(each)) is not None:
                return found
        elif hasattr(each, "_described") and each._described().ranks > 1:
            return int(each._handle.address)  # type: ignore[attr-defined]
    return None


def collective(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @functools.wraps(function)
    def on_all_ranks(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        matrix = _spread_matrix([*args, *kwargs.values()]) if _is_in_use else None
        if matrix is None:
            return function(*args, **kwargs)
        failures = _core.shared_failures(matrix)
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            if _core.shared_failures(matrix) == failures:
                _core.share_failure(matrix, f"{type(error).__name__} on another rank: {error}")
            raise
        _core.await_ranks(matrix)
        return result

    return on_all_ranks
