"""Time detaudit, and print the tables of docs/performance.md.

xvfb-run -s "-screen 0 1366x768x24" python -m tests.benchmarks [PART ...] [--seed N]
"""

import argparse
import secrets
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.benchmarks.workloads import Workloads

PARTS = {
    "peers": ("peers", "run"),
    "window": ("window", "run"),
    "features": ("features", "run"),
    "awkward": ("features", "run_awkward"),
    "readers": ("readers", "run"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10_000), help="default: fresh"
    )
    parser.add_argument("--only", default="", help="only the features whose names hold this")
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "detaudit-benchmarks")
    )
    options = parser.parse_args()
    if len(options.parts) == 1:
        module, function = PARTS[options.parts[0]]
        workloads = Workloads(options.folder, options.seed, options.only)
        getattr(import_module(f"tests.benchmarks.{module}"), function)(workloads)
        return
    print(f"Seed {options.seed}", flush=True)
    shared = [f"--{name}={getattr(options, name)}" for name in ("seed", "only", "folder")]
    for part in options.parts:  # a process each, so that none inherits another's memory
        subprocess.run([sys.executable, "-m", "tests.benchmarks", part, *shared], check=True)


if __name__ == "__main__":
    main()
