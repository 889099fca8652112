"""The decorator for compiled loops, and their cache on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def kernel(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _KernelCache(function)
    return cast(Callable[Parameters, Returned], compiled)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache, with three changes. They use its internals, so its version is capped."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load its whole compiler, which takes longer than most commands."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Two processes that save at once could each take the other's file."""
        from filelock import FileLock

        with FileLock(Path(self.cache_path, "kernels.lock")):
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba watches only the kernel's own file, not those of the kernels that it calls."""
        return super()._index_key(signature, codegen), self._called_sources()

    def _called_sources(self) -> tuple[Any, ...]:
        named = map(self._py_func.__globals__.get, self._py_func.__code__.co_names)
        return tuple(
            (called._cache._impl.locator.get_source_stamp(), called._cache._called_sources())
            for called in named
            if numba.extending.is_jitted(called) and called._cache is not self
        )
