"""Prints the median regrets in files of regret.py as a Markdown table: table.py FILE..."""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

from problems import PROBLEMS

# Regrets count as at least this much, so that digits which no one needs cannot carry the mean.
FLOOR = 1e-12


def main(paths: list[str]) -> None:
    runs: dict[tuple[str, str], list[dict[str, float]]] = defaultdict(list)
    for path in paths:
        for row in map(json.loads, Path(path).read_text().splitlines()):
            runs[row["problem"], row["optimiser"]].append(row)
    regrets = {key: max(median(row["regret"] for row in rows), FLOOR) for key, rows in runs.items()}
    seconds = {key: median(row["seconds"] for row in rows) for key, rows in runs.items()}
    peers = sorted({optimiser for _, optimiser in runs} - {"tidings"})
    print("|", " | ".join(["Problem, trials", "tidings", *peers, "Over the best peer", "Time over optuna-gp"]), "|")
    print("|---" * (len(peers) + 4) + "|")
    ratios = []
    for name, problem in PROBLEMS.items():
        rivals = [regrets[name, peer] for peer in peers if (name, peer) in runs]
        if (name, "tidings") not in runs:
            continue
        cells = [f"{regrets[name, one]:.2g}" if (name, one) in runs else "" for one in ["tidings", *peers]]
        ratios += [regrets[name, "tidings"] / min(rivals)] if rivals else []
        cells.append(f"{ratios[-1]:.2g}" if rivals else "")
        timed = (name, "optuna-gp") in runs
        cells.append(f"{seconds[name, 'tidings'] / seconds[name, 'optuna-gp']:.3f}" if timed else "")
        print(f"| {name}, {problem.trials} |", " | ".join(cells), "|")
    if ratios:
        print(f"\nGeometric mean of the regret over the best peer's: {geometric_mean(ratios):.2g}")


if __name__ == "__main__":
    main(sys.argv[1:])
