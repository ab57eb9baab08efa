"""`tidings stream` through pipes against statsmodels' `extend` for each row: pipe.py PATH/TO/tidings"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from statsmodels.tsa.statespace.mlemodel import MLEModel

Array = NDArray[np.float64]

LATENTS, OUTPUTS, STEP, NOISE = 3, 4, 0.25, 0.2
ROWS, PEER_ROWS, REPEATS = 200_000, 500, 3
LENGTHS = np.array([1.0, 2.0, 3.5])
MIXING = np.random.default_rng(1).normal(0, 0.5, (OUTPUTS, LATENTS))

RATES = np.sqrt(3) / LENGTHS
DECAYS = np.exp(-RATES * STEP)
STATIONARY = np.diag(np.concatenate([np.ones(LATENTS), RATES**2]))
TRANSITION = np.block(
    [
        [np.diag(DECAYS * (1 + RATES * STEP)), np.diag(DECAYS * STEP)],
        [np.diag(-DECAYS * RATES**2 * STEP), np.diag(DECAYS * (1 - RATES * STEP))],
    ]
)
MATRICES = {
    "design": np.hstack([MIXING, np.zeros_like(MIXING)]),
    "obs_cov": NOISE * np.eye(OUTPUTS),
    "transition": TRANSITION,
    "selection": np.eye(2 * LATENTS),
    "state_cov": STATIONARY - TRANSITION @ STATIONARY @ TRANSITION.T,
}


class Lmc(MLEModel):  # type: ignore[misc]
    """The rows are evenly spaced, which spares the peer new matrices for each one."""

    def __init__(self, endog: Array) -> None:
        super().__init__(endog, k_states=2 * LATENTS)
        for name, matrix in MATRICES.items():
            self[name] = matrix
        self.initialize_known(np.zeros(2 * LATENTS), STATIONARY)

    def clone(self, endog: Array, **_: object) -> "Lmc":
        return Lmc(endog)


def time_peer(values: Array) -> tuple[float, float]:
    """Returns the seconds for a row, and the log evidence of the first PEER_ROWS rows."""
    results = Lmc(values[:1]).filter([], cov_type="none")
    evidence = float(results.llf)
    start = time.perf_counter()
    for row in range(1, PEER_ROWS):
        results = results.extend(values[row : row + 1])
        evidence += results.llf
    return (time.perf_counter() - start) / (PEER_ROWS - 1), evidence


def time_ours(program: str, text: bytes, options: list[str]) -> tuple[float, float]:
    """The same, for the whole process between `cat` and a reader that keeps one line."""
    settings = {"Q": LATENTS, "length": LENGTHS.tolist(), "W": MIXING.tolist(), "offset": 0, "noise": NOISE}
    command = [program, "stream", "lmc", "--show", "f", *options]
    command += [f"--set={name}={value}" for name, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows").write_bytes(text)
        start = time.perf_counter()
        with (
            subprocess.Popen(["cat", "rows"], stdout=subprocess.PIPE, cwd=folder) as source,
            subprocess.Popen(
                command, stdin=source.stdout, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=folder
            ) as stream,
        ):
            assert stream.stdout
            first = stream.stdout.read(1 << 20)
            while stream.stdout.read(1 << 20):
                pass
        seconds = time.perf_counter() - start
    if stream.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return seconds / ROWS, json.loads(first.splitlines()[PEER_ROWS - 1])["log_evidence"]


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    random = np.random.default_rng(2)
    values = random.normal(size=(ROWS, OUTPUTS)).round(4)
    values[random.random(values.shape) < 0.3] = np.nan
    rows = list(enumerate(values.tolist()))
    csv = "t,y1,y2,y3,y4\n" + "".join(f"{row * STEP},{','.join(map(str, cells))}\n" for row, cells in rows)
    lines = "".join(json.dumps({"t": row * STEP, "y": cells}) + "\n" for row, cells in rows).replace("NaN", "null")
    theirs, wanted = min(time_peer(values) for _ in range(REPEATS))
    runs = {"CSV": (csv, []), "CSV with --state": (csv, ["--state=state"]), "JSON Lines": (lines, ["--input=jsonl"])}
    for name, (text, options) in runs.items():
        ours, evidence = min(time_ours(program, text.encode(), options) for _ in range(REPEATS))
        if abs(evidence - wanted) > 1e-8 * abs(wanted):
            sys.exit(f"the evidence is {evidence}, and the peer's is {wanted}")
        work = f"stream: a row through pipes, {name}"
        print(json.dumps({"work": work, "ours": ours, "peer": "statsmodels extend", "theirs": theirs, "target": 100}))


if __name__ == "__main__":
    main()
