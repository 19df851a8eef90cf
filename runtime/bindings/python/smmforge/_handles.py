"""Objects of the C API. No class keeps a bare address, which a copy or a pickle would alias."""

import weakref
from collections.abc import Callable
from typing import NoReturn, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Handle:
    """It lives as long as any copy of its owner."""

    def __init__(self, address: int, destroy: Callable[[int], None]) -> None:
        self.address = address
        weakref.finalize(self, destroy, address).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("a handle is valid only in its own process")


class Remade(dict[Key, Value]):
    """What an object makes again when it needs it. It is empty in a deep copy or a pickle."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()
