"""A study with finished trials, for the parts that time `ask` and `tell`."""

import math
import random
import shutil
from pathlib import Path

from measure import execute

INPUTS = "abcdef"
STUDY = "case.study"


def write_study(trials: int, method: str = "") -> None:
    Path(STUDY).write_text("".join(f"input {name} in 0..1\n" for name in INPUTS) + f"output y\nminimize y\n{method}\n")
    draw = random.Random(1)
    lines = [",".join([*INPUTS, "y"])]
    for _ in range(trials):
        a, b, c, d, e, f = point = [draw.random() for _ in INPUTS]
        value = math.sin(6 * a * b) + 4 * (c - 0.5) ** 2 + math.cos(4 * d + e) + 0.3 * math.sin(5 * f)
        lines.append(",".join(map(str, [*point, value])))
    Path("trials.csv").write_text("\n".join(lines) + "\n")
    Path("start.db").unlink(missing_ok=True)
    execute("tidings", "tell", STUDY, "trials.csv", "--db=start.db")


def reset_study() -> None:
    shutil.copy("start.db", Path(STUDY).with_suffix(".db"))
