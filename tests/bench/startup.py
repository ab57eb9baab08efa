"""Short commands as whole processes, beside a program that only loads the same libraries."""

import json
import resource
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measure import execute, report, timed
from studies import STUDY, reset_study, write_study

REPEATS, TRIALS = 15, 100


class Cost(NamedTuple):
    wall: float
    outside: float  # The wall time less the stages of --timings: starting and ending.
    cpu: float


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(*command: str) -> Cost:
    before = children_cpu()
    wall, done = timed(lambda: execute(*command))
    stages = json.loads(done.stderr.splitlines()[-1]) if "--timings" in command else {}
    return Cost(wall, wall - sum(stages.values()), children_cpu() - before)


def best_cost(run: Callable[[], Cost]) -> Cost:
    return Cost(*map(min, zip(*(run() for _ in range(REPEATS)), strict=True)))


def tidings(*arguments: str) -> Cost:
    return run_once("tidings", *arguments, "--threads=1", "--timings")


def ask() -> Cost:
    reset_study()
    return tidings("ask", STUDY)


def tell() -> Cost:
    ask()
    return tidings("tell", STUDY, f"--trial={TRIALS + 1}", "y=0.5")


def main() -> None:
    Path("small.csv").write_text("t,y\n" + "".join(f"{row},{row * 7 % 11}\n" for row in range(100)))
    write_study(TRIALS)
    commands = {
        "`infer` on 100 rows": lambda: tidings("infer", "level", "small.csv"),
        f"`ask` after {TRIALS} trials": ask,
        f"`tell` after {TRIALS} trials": tell,
    }
    for name, command in commands.items():
        cost, idle = best_cost(command), best_cost(lambda: run_once("idle"))
        report(f"{name}: the whole process", cost.wall, "loading the libraries", idle.wall, None)
        report(f"{name}: start-up", cost.outside, "loading the libraries", idle.wall, 0.8)
        report(f"{name}: CPU time", cost.cpu, "its wall time", cost.wall, 1)


if __name__ == "__main__":
    main()
