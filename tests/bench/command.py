"""The whole command, CSV in and out, beside a pandas and statsmodels script whose start-up and imports are free."""

from pathlib import Path

import numpy as np
import pandas as pd
from measure import best_time, execute, report, scaled, settings
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV, KalmanSmoother

SETTINGS = {"drift": 0.01, "noise": 1.0, "centre": 0.0, "wide": 1e4}


def write_data(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    y = 0.1 * np.cumsum(random.normal(size=rows)) + random.normal(size=rows)
    y[random.random(rows) < 0.1] = np.nan
    pd.DataFrame({"t": np.arange(rows), "y": y}).to_csv(path, index=False)


def run_peer(data: Path, output: Path) -> None:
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


def run_tidings(data: Path, output: Path) -> None:
    options = ["--show=level", "--format=rows", "--threads=1", *settings(**SETTINGS)]
    with output.open("w") as file:
        execute("tidings", "infer", "level", data, *options, stdout=file)


def main() -> None:
    rows = scaled(1_000_000)
    data, ours, theirs = Path("data.csv"), Path("ours.csv"), Path("theirs.csv")
    write_data(data, rows)
    our_seconds, _ = best_time(lambda: run_tidings(data, ours))
    their_seconds, _ = best_time(lambda: run_peer(data, theirs))
    np.testing.assert_allclose(pd.read_csv(ours), pd.read_csv(theirs), rtol=1e-8, atol=1e-8)
    report(f"The whole command, CSV in and out, {rows:,} rows", our_seconds, "pandas, statsmodels", their_seconds, 5)


if __name__ == "__main__":
    main()
