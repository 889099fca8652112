"""How near the measured ceilings come to the truth, and how long a study takes.

python -m tests.benchmarks.ceilings [--trials 20] [--objects 1000]
python -m tests.benchmarks.ceilings --time annotations.json
"""

import argparse
import time
from dataclasses import replace

import numpy as np

import detaudit
from detaudit.agreement.summary import agreement_summary
from tests.agreement.simulation import Scenario, simulate, true_scores

TRUTH_OBJECTS = 40_000
EVERYTHING = Scenario(student=True, missed=0.1, spurious=0.05, slips=0.05)
SCENARIOS = {
    "Gaussian": Scenario(),
    "tight (0.5 px, 1%)": Scenario(pixels=0.5, share=0.01),
    "loose (2 px, 6%)": Scenario(pixels=2, share=0.06),
    "10% missed, more if small": Scenario(missed=0.1),
    "10% spurious": Scenario(spurious=0.1),
    "5% wrong class": Scenario(slips=0.05),
    "missed, spurious and wrong class": replace(EVERYTHING, student=False),
    "objects differ in difficulty": Scenario(difficulty=0.6),
    "Student t, 3 d.f.": Scenario(student=True),
    "10% of boxes 5× noisier": Scenario(blunders=0.1),
    "Student t, missed, spurious, wrong class": EVERYTHING,
    "the same, crowded": replace(EVERYTHING, frame=150),
    "one of two 3× noisier": Scenario(care=(0.5, 1.5)),
    "one of three 3× noisier": Scenario(care=(0.5, 0.5, 1.5)),
    "three, at 1×, 2× and 4×": Scenario(care=(0.4, 0.8, 1.6)),
    "both draw 1 px too wide": Scenario(padding=1),
}


def accuracy(trials, objects):
    print("| Scenario | True | `unranked` | `refined` | True, by size | `size_ranked` | Covered |")
    print("|---|---|---|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        large = simulate(scenario, TRUTH_OBJECTS, seed=10_000)
        true, by_size = (np.mean(true_scores(large, by_size=ranked)) for ranked in (False, True))
        ceilings = [
            detaudit.Project(simulate(scenario, objects, seed)).agree().ceiling
            for seed in range(trials)
        ]
        errors = np.array([[one.unranked, one.refined, one.size_ranked] for one in ceilings])
        errors -= [true, true, by_size]
        plain, refined, ranked = (f"{error.mean():+.3f} ({error.std():.3f})" for error in errors.T)
        covered = sum(one.unranked_ci[0] <= true <= one.unranked_ci[1] for one in ceilings)
        cells = name, f"{true:.3f}", plain, refined, f"{by_size:.3f}", ranked, f"{covered}/{trials}"
        print("|", " | ".join(cells), "|")


def speed(path, repeats=9):
    project, seconds = detaudit.load(gt=path), []
    for _ in range(repeats + 1):
        started = time.process_time()
        agreement_summary(project.agree())
        seconds.append(time.process_time() - started)
    print(
        f"first: {seconds[0]:.3f} CPU s; median of the next {repeats}: {np.median(seconds[1:]):.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--objects", type=int, default=1000)
    parser.add_argument("--time", metavar="FILE", help="time all of `agree` on this file instead")
    arguments = parser.parse_args()
    if arguments.time:
        speed(arguments.time)
    else:
        accuracy(arguments.trials, arguments.objects)
