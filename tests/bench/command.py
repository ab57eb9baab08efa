"""Times the whole command, CSV in and out, beside a pandas and statsmodels script, and checks that they agree.

Usage: command.py PATH/TO/tidings [ROWS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV, KalmanSmoother

SETTINGS = {"drift": 0.01, "noise": 1.0, "centre": 0.0, "wide": 1e4}


def write_data(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    y = 0.1 * np.cumsum(random.normal(size=rows)) + random.normal(size=rows)
    y[random.random(rows) < 0.1] = np.nan
    pd.DataFrame({"t": np.arange(rows), "y": y}).to_csv(path, index=False)


def run_peer(data: Path, output: Path) -> float:
    """Returns the CPU seconds, without Python's start-up and imports."""
    start = time.thread_time()
    table = pd.read_csv(data)
    smoother = KalmanSmoother(1, 1, 1)
    smoother.bind(table["y"].to_numpy(copy=True))
    for name in ("design", "transition", "selection"):
        smoother[name] = np.eye(1)
    smoother["state_cov"] = SETTINGS["drift"] * np.eye(1)
    smoother["obs_cov"] = SETTINGS["noise"] * np.eye(1)
    smoother.initialize_known(np.full(1, SETTINGS["centre"]), SETTINGS["wide"] * np.eye(1))
    result = smoother.smooth(smoother_output=SMOOTHER_STATE | SMOOTHER_STATE_COV)
    table["level_mean"] = result.smoothed_state[0]
    table["level_sd"] = np.sqrt(result.smoothed_state_cov[0, 0])
    table.to_csv(output, index=False)
    return time.thread_time() - start


def run_tidings(program: str, data: Path, output: Path) -> float:
    """Returns the CPU seconds of the whole process."""
    command = [program, "infer", "level", str(data), "--show", "level", "--format", "rows"]
    command += [f"--set={name}={value}" for name, value in SETTINGS.items()]
    before = os.times()
    with output.open("w") as file:
        subprocess.run(command, stdout=file, stderr=subprocess.PIPE, check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    rows = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        data, ours, theirs = (Path(folder, name) for name in ("data.csv", "ours.csv", "theirs.csv"))
        write_data(data, rows)
        our_seconds = run_tidings(sys.argv[1], data, ours)
        their_seconds = run_peer(data, theirs)
        np.testing.assert_allclose(pd.read_csv(ours), pd.read_csv(theirs), rtol=1e-8, atol=1e-8)
    print(f"whole command, {rows} rows: tidings {our_seconds:.2f} s, pandas and statsmodels {their_seconds:.2f} s")
    print(f"ratio {their_seconds / our_seconds:.1f}")


if __name__ == "__main__":
    main()
