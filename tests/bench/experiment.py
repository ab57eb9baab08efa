"""The arms of partial-obs beside smoothing passes of handwritten.c, and `compare` on two threads beside one."""

import json
from pathlib import Path

from measure import execute, handwritten, report, timed

STEPS = 150
ROWS = 500
REPEATS = 3
# Each arm, with the number of passes that one of its steps may take.
ARMS = {"SS full": 1, "SS partial": 1, "KM full": 10, "KM partial": 10}


def arm_seconds(arm: str) -> float:
    """Like the pass, each step counts at its best of several runs."""
    runs = []
    for _ in range(REPEATS):
        execute("tidings", "compare", "partial-obs", "--arm", arm, "--seeds=1", "--threads=1", "-o", "results")
        runs.append(json.loads(Path("results/comparison.json").read_text())["arms"][0]["runs"][0]["step_seconds"])
    return float(sum(min(step) for step in zip(*runs, strict=True)))


def command_seconds(threads: int) -> float:
    return timed(lambda: execute("tidings", "compare", "partial-obs", "--seeds=2", f"--threads={threads}"))[0]


def main() -> None:
    # Passes over fully observed rows, with the experiment's 6 latents and 12 outputs.
    passes = STEPS * ROWS * handwritten(6, 12, ROWS, 0, 500)["smooth"]
    for arm, allowed in ARMS.items():
        work = f"`partial-obs`, {arm}: {STEPS} steps"
        report(work, arm_seconds(arm), f"{STEPS} passes of handwritten.c", passes, 1 / allowed)
    two, one = (min(command_seconds(threads) for _ in range(2)) for threads in (2, 1))
    report("`compare partial-obs`, two threads", two, "one thread", one, 1.7)


if __name__ == "__main__":
    main()
