"""A small cache that, unlike `functools.lru_cache`, can be looked into and filled from outside."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    """Safe between threads. Two that miss at once both compute, and neither waits."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Key, Value] = OrderedDict()
        self._lock = Lock()

    def peek(self, key: Key) -> Value | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def put(self, key: Key, value: Value) -> Value:
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
        return value

    def get(self, key: Key, compute: Callable[[], Value]) -> Value:
        value = self.peek(key)
        return self.put(key, compute()) if value is None else value

    def newest(self, count: int) -> list[tuple[Key, Value]]:
        with self._lock:
            return list(self._values.items())[-count:]
