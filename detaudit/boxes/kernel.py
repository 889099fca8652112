"""The decorator for compiled loops.

Numba renews a cached kernel only when its own file changes. After editing a kernel that
kernels in other files call, delete the `.nbi` files under `__pycache__`.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def kernel(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    return cast(Callable[Parameters, Returned], compiled)
