"""The acquisition search on two threads beside one. The hyperparameters are given, so that nothing is fitted."""

import sys

from measure import best_of, execute, report, stage_seconds
from studies import STUDY, reset_study, write_study

BATCH = 20


def ask(threads: int) -> tuple[float, bytes]:
    reset_study()
    done = execute("tidings", "ask", STUDY, f"--count={BATCH}", f"--threads={threads}", "--timings")
    return stage_seconds(done), done.stdout


def main() -> None:
    for trials in 300, 1000:
        write_study(trials, "surrogate gp(mean = 0, variance = 1, length = 0.5, noise = 0.001)")
        (one, first), (two, second) = best_of(lambda: ask(1)), best_of(lambda: ask(2))
        if first != second:
            sys.exit("the number of threads changes the points that are asked for")
        report(f"Search for {BATCH} points after {trials:,} trials, two threads", two, "one thread", one, 1.7)


if __name__ == "__main__":
    main()
