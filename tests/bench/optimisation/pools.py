"""Searches two published pools of experiments: pools.py FOLDER SEEDS

FOLDER holds crossed-barrel.csv (PV-Lab/Benchmarking) and arylation.csv (doyle-lab-ucla/edboplus).
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from client import serve

Key = tuple[float | str, ...]


def cell(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def read(path: Path, inputs: list[str], output: str) -> dict[Key, float]:
    """Replicates are averaged."""
    replicates = defaultdict(list)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            replicates[tuple(cell(row[name]) for name in inputs)].append(float(row[output]))
    return {key: mean(values) for key, values in replicates.items()}


def search(path: Path, inputs: list[str], output: str, seeds: int, rounds: int, batch: int) -> list[list[float]]:
    """For each seed, the values in the order in which they were found."""
    values = read(path, inputs, output)
    study = f'candidates "pool.csv"\ninput {", ".join(inputs)}\noutput y\nmaximize y\n'
    runs = []
    for seed in range(seeds):
        found = []
        with serve(f"{study}seed {seed}\n", path.read_text()) as request:
            for _ in range(rounds):
                for trial in request("ask", count=batch)["trials"]:
                    found.append(values[tuple(trial["x"].values())])
                    request("tell", trial=trial["trial"], y={"y": found[-1]})
        runs.append(found)
    return runs


def main(folder: Path, seeds: int) -> None:
    barrel = (folder / "crossed-barrel.csv", ["n", "theta", "r", "t"], "toughness")
    thirtieth = sorted(read(*barrel).values())[-30]
    runs = search(*barrel, seeds, rounds=100, batch=1)
    for trials in (50, 100):
        found = median(sum(value >= thirtieth for value in run[:trials]) for run in runs)
        print(f"crossed barrel: the median run finds {found} of the best 30 in {trials} trials")
    conditions = ["base", "ligand", "solvent", "concentration", "temperature"]
    runs = search(folder / "arylation.csv", conditions, "yield", seeds, rounds=10, batch=5)
    for trials in (20, 50):
        print(f"arylation: the mean best yield is {mean(max(run[:trials]) for run in runs):.1f} after {trials} trials")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
