"""The arms of partial-obs beside smoothing passes of handwritten.c, and `compare` on two threads beside one."""

import json
from pathlib import Path

from measure import execute, handwritten, report, timed

STEPS = 150
ROWS = 500
REPEATS = 3
# Each arm, with the number of passes that one of its steps may take.
ARMS = {"SS full": 1, "SS partial": 1, "KM full": 10, "KM partial": 10}


<<<<<<< Updated upstream
def arm_seconds(arm: str) -> float:
    """Like the pass, each step counts at its best of several runs."""
    runs = []
    for _ in range(REPEATS):
        execute("tidings", "compare", "partial-obs", "--arm", arm, "--seeds=1", "--threads=1", "-o", "results")
        runs.append(json.loads(Path("results/comparison.json").read_text())["arms"][0]["runs"][0]["step_seconds"])
=======
def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def pass_seconds(folder: Path) -> float:
    """One pass over fully observed rows, with the experiment's 6 latents and 12 outputs."""
    program = folder / "handwritten"
    run(
        "cc",
        "-O3",
        "-march=native",
        "-DQ=6",
        "-DD=12",
        Path(__file__).with_name("handwritten.c"),
        "-lm",
        "-o",
        program,
    )
    return (
        float(json.loads(run(program, str(ROWS), "0", "500"))["smooth_ns"]) * ROWS / 1e9
    )


def arm_seconds(tidings: str, arm: str, folder: Path) -> float:
    """Like the pass, each step counts at its best of several runs."""
    runs = []
    for _ in range(REPEATS):
        run(
            tidings,
            "compare",
            "partial-obs",
            "--arm",
            arm,
            "--seeds",
            "1",
            "--threads",
            "1",
            "-o",
            folder,
        )
        runs.append(
            json.loads((folder / "comparison.json").read_text())["arms"][0]["runs"][0][
                "step_seconds"
            ]
        )
>>>>>>> Stashed changes
    return float(sum(min(step) for step in zip(*runs, strict=True)))


def command_seconds(threads: int) -> float:
    return timed(lambda: execute("tidings", "compare", "partial-obs", "--seeds=2", f"--threads={threads}"))[0]


<<<<<<< Updated upstream
def main() -> None:
    # Passes over fully observed rows, with the experiment's 6 latents and 12 outputs.
    passes = STEPS * ROWS * handwritten(6, 12, ROWS, 0, 500)["smooth"]
    for arm, allowed in ARMS.items():
        work = f"`partial-obs`, {arm}: {STEPS} steps"
        report(work, arm_seconds(arm), f"{STEPS} passes of handwritten.c", passes, 1 / allowed)
    two, one = (min(command_seconds(threads) for _ in range(2)) for threads in (2, 1))
    report("`compare partial-obs`, two threads", two, "one thread", one, 1.7)
=======
def report(work: str, ours: float, peer: str, theirs: float, target: float) -> None:
    print(
        json.dumps(
            {
                "work": work,
                "ours": ours,
                "peer": peer,
                "theirs": theirs,
                "target": target,
            }
        ),
        flush=True,
    )


def main(tidings: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        passes = STEPS * pass_seconds(folder)
        for arm, allowed in ARMS.items():
            work = f"partial-obs, {arm}: {STEPS} steps"
            report(
                work,
                arm_seconds(tidings, arm, folder),
                f"{STEPS} passes of handwritten.c",
                passes,
                1 / allowed,
            )
    two, one = (
        min(command_seconds(tidings, threads) for _ in range(2)) for threads in (2, 1)
    )
    report("compare partial-obs, two threads", two, "one thread", one, 1.7)
>>>>>>> Stashed changes


if __name__ == "__main__":
    main()
