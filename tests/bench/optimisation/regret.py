"""Runs an optimiser on one thread, and prints a JSON line for each run: regret.py OPTIMISER SEEDS [PROBLEM...]

Regret is the noise-free value, less the optimum, at the feasible trial with the best seen value.
table.py compares the lines of several optimisers.
"""

import json
import math
import os
import random
import resource
import sys
import time
import warnings

from optimisers import OPTIMISERS, Optimiser, can_run
from problems import PROBLEMS, Point, Problem


def processor_seconds() -> float:
    """Of this process and of the servers that have ended. Unlike the clock, it ignores other work on the machine."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def run_once(optimiser: Optimiser, problem: Problem, seed: int) -> dict[str, float]:
    noise = random.Random(seed)
    feasible = [(math.inf, math.inf)]

    def measure(point: Point) -> list[float]:
        true = problem.f(point)
        seen = true + noise.gauss(0, problem.noise_sd)
        limits = [limit(point) for limit in problem.limits]
        if max(limits, default=0) <= 0:
            feasible.append((seen, true))
        return [seen, *limits]

    start = processor_seconds()
    optimiser(problem, measure, seed)
    return {
        "regret": min(feasible)[1] - problem.best,
        "seconds": processor_seconds() - start,
    }


def main(optimiser: str, seeds: str, *names: str) -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
    warnings.filterwarnings("ignore")
    for name in names or PROBLEMS:
        for seed in range(int(seeds) if can_run(optimiser, PROBLEMS[name]) else 0):
            row = run_once(OPTIMISERS[optimiser], PROBLEMS[name], seed)
            print(
                json.dumps({"optimiser": optimiser, "problem": name, "seed": seed, **row}),
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
