"""Using every core for work that releases the GIL: kernels, decoding and hashing."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from detaudit.progress import Progress, silent

Item = TypeVar("Item")
Answer = TypeVar("Answer")

CORES = min(os.cpu_count() or 1, 8)


def in_threads(
    work: Callable[[Item], Answer],
    items: Collection[Item],
    step: str = "",
    progress: Progress = silent,
) -> list[Answer]:
    """`work` for each item, in order. A failure or a cancel abandons what has not begun."""
    if len(items) <= 1:
        return list(map(work, items))
    pool, answers = ThreadPoolExecutor(CORES), list[Answer]()
    try:
        for answer in pool.map(work, items):
            progress(step, len(answers) / len(items))
            answers.append(answer)
    finally:
        pool.shutdown(cancel_futures=True)
    return answers


def both(first: Callable[[], Item], second: Callable[[], Answer]) -> tuple[Item, Answer]:
    """Two jobs at once. The first runs in the caller's thread."""
    with ThreadPoolExecutor(1) as pool:
        beside = pool.submit(second)
        return first(), beside.result()
