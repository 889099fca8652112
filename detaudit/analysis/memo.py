"""Values that are worked out from an immutable object and last as long as it does."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from detaudit.recent import Recent

Value = TypeVar("Value")

_KEPT: WeakKeyDictionary[object, Recent[Hashable, Any]] = WeakKeyDictionary()


def kept(owner: object, key: Hashable, compute: Callable[[], Value]) -> Value:
    """Neither the key nor the value may refer to `owner`, or it would never be freed."""
    value: Value = _KEPT.setdefault(owner, Recent(256)).get(key, compute)
    return value
