"""The acquisition search on two threads beside one. The hyperparameters are given, so that nothing is fitted."""

import sys

from measure import best_time, execute, report
from studies import STUDY, reset_study, write_study

TRIALS, BATCH = 300, 10


def ask(threads: int) -> bytes:
    reset_study()
    return execute("tidings", "ask", STUDY, f"--count={BATCH}", f"--threads={threads}").stdout


def main() -> None:
    write_study(TRIALS, "surrogate gp(mean = 0, variance = 1, length = 0.5, noise = 0.001)")
    (one, first), (two, second) = best_time(lambda: ask(1)), best_time(lambda: ask(2))
    if first != second:
        sys.exit("the number of threads changes the points that are asked for")
    report(f"Search for {BATCH} points after {TRIALS} trials, two threads", two, "one thread", one, 1.7)


if __name__ == "__main__":
    main()
