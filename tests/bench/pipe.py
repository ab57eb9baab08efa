"""`tidings stream` through pipes, beside statsmodels' `extend` for each row."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from measure import best_time, report, scaled, settings
from peers import Array, write_csv
from state_space import lmc_system
from statsmodels.tsa.statespace.mlemodel import MLEModel

LATENTS, OUTPUTS, STEP, NOISE = 3, 4, 0.25, 0.2
ROWS, PEER_ROWS = scaled(200_000), 200
LENGTHS = np.array([1.0, 2.0, 3.5])
MIXING = np.random.default_rng(1).normal(0, 0.5, (OUTPUTS, LATENTS))
SYSTEM = lmc_system(LENGTHS, MIXING, NOISE, np.array(STEP))
MATRICES = {
    "design": SYSTEM.design,
    "obs_cov": SYSTEM.noise,
    "transition": SYSTEM.moves,
    "selection": np.eye(2 * LATENTS),
    "state_cov": SYSTEM.gains,
}


class Lmc(MLEModel):  # type: ignore[misc]
    """The rows are evenly spaced, which spares the peer new matrices for each one."""

    def __init__(self, endog: Array) -> None:
        super().__init__(endog, k_states=2 * LATENTS)
        for name, matrix in MATRICES.items():
            self[name] = matrix
        self.initialize_known(np.zeros(2 * LATENTS), SYSTEM.start)

    def clone(self, endog: Array, **_: object) -> "Lmc":
        return Lmc(endog)


def run_peer(values: Array) -> float:
    """Returns the log evidence of the first PEER_ROWS rows."""
    results = Lmc(values[:1]).filter([], cov_type="none")
    evidence = float(results.llf)
    for row in range(1, PEER_ROWS):
        results = results.extend(values[row : row + 1])
        evidence += results.llf
    return evidence


def run_ours(file: str, *options: str) -> float:
    """The same, from the whole process between `cat` and a reader that keeps the first lines."""
    values = settings(Q=LATENTS, length=LENGTHS.tolist(), W=MIXING.tolist(), offset=0, noise=NOISE)
    command = ["tidings", "stream", "lmc", "--show=f", *options, *values]
    Path("state").unlink(missing_ok=True)
    with (
        subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as source,
        subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as stream,
    ):
        assert stream.stdout
        first = stream.stdout.read(1 << 20)
        while stream.stdout.read(1 << 20):
            pass
    if stream.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return float(json.loads(first.splitlines()[PEER_ROWS - 1])["log_evidence"])


def main() -> None:
    random = np.random.default_rng(2)
    values = random.normal(size=(ROWS, OUTPUTS)).round(4)
    values[random.random(values.shape) < 0.3] = np.nan
    write_csv("rows.csv", values, STEP * np.arange(ROWS, dtype=np.float64))
    lines = (json.dumps({"t": row * STEP, "y": cells}) + "\n" for row, cells in enumerate(values.tolist()))
    Path("rows.jsonl").write_text("".join(lines).replace("NaN", "null"))
    theirs, wanted = best_time(partial(run_peer, values))
    runs = {
        "CSV": ["rows.csv"],
        "CSV with `--state`": ["rows.csv", "--state=state"],
        "JSON Lines": ["rows.jsonl", "--input=jsonl"],
    }
    for name, arguments in runs.items():
        ours, evidence = best_time(partial(run_ours, *arguments))
        np.testing.assert_allclose(evidence, wanted, rtol=1e-8)
        report(f"Stream: a row through pipes, {name}", ours / ROWS, "statsmodels `extend`", theirs / PEER_ROWS, 100)


if __name__ == "__main__":
    main()
