"""A hidden Markov model with Gaussian readings, beside hmmlearn and dynamax: evidence, smoothing and a fit.

Usage: hidden_markov.py TIDINGS [ROWS]. Prints one JSON line for each piece of work, against the faster peer.
Every program gets the same readings and one thread, and the answers must agree.
"""

import os

os.environ.update(
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    JAX_ENABLE_X64="1",
    XLA_FLAGS="--xla_cpu_multi_thread_eigen=false",
)

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model import hmm_filter, hmm_smoother
from hmmlearn.hmm import GaussianHMM
from numpy.typing import NDArray

Array = NDArray[np.float64]

TARGET = 2
REPEATS = 3
# Expectation-maximisation stops when the log evidence gains less than this.
LEAST_GAIN = 1e-3

MODEL = """
data y[N]
const K = {states}
param weight[K, K] > 0 = {moves}
param level[K] = {levels}
param sd[K] > 0 = {sds}

z[1] ~ categorical(ones(K) / K)
for i in 2..N {{
  z[i] ~ categorical(weight[z[i-1]] / sum(weight[z[i-1]]))
}}
for i in 1..N {{
  y[i] ~ normal(level[z[i]], sd = sd[z[i]])
}}
"""


class Parameters(NamedTuple):
    moves: Any
    levels: Any
    sds: Any


def sticky(states: int, stay: float, spacing: float, sd: float) -> Parameters:
    moves = np.full((states, states), (1 - stay) / (states - 1))
    np.fill_diagonal(moves, stay)
    return Parameters(moves, spacing * np.arange(states), np.full(states, sd))


def simulate(truth: Parameters, rows: int) -> Array:
    random = np.random.default_rng(1)
    states = len(truth.levels)
    jumps = (random.random(rows) > truth.moves[0, 0]) * random.integers(1, states, rows)
    path = np.cumsum(jumps) % states
    readings: Array = np.round(truth.levels[path] + truth.sds[path] * random.normal(size=rows), 6)
    return readings


def fastest(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    best, result = float("inf"), None
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def run_tidings(program: str, folder: Path, start: Parameters, options: list[str]) -> tuple[float, Any]:
    text = MODEL.format(states=len(start.levels), **{name: part.tolist() for name, part in start._asdict().items()})
    (folder / "hmm.model").write_text(text)
    command = [program, "infer", "hmm.model", "y.csv", "--format", "json", "--threads", "1", "--timings", *options]
    best, output = float("inf"), b""
    for _ in range(REPEATS):
        done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
        seconds = json.loads(done.stderr.splitlines()[-1])
        best, output = min(best, seconds["compile"] + seconds["fit"] + seconds["infer"]), done.stdout
    return best, json.loads(output)


def make_hmmlearn(start: Parameters) -> Any:
    states = len(start.levels)
    model = GaussianHMM(
        states, implementation="scaling", init_params="", params="tmc", covars_prior=0, n_iter=10000, tol=LEAST_GAIN
    )
    model.startprob_ = np.full(states, 1 / states)
    model.transmat_ = start.moves
    model.means_ = start.levels[:, None]
    model.covars_ = start.sds[:, None] ** 2
    return model


def dynamax_inputs(at: Parameters, readings: Any) -> tuple[Any, Any, Any]:
    states = len(at.levels)
    return jnp.full(states, 1 / states), at.moves, jax.scipy.stats.norm.logpdf(readings[:, None], at.levels, at.sds)


@jax.jit
def dynamax_evidence(at: Parameters, readings: Any) -> Any:
    return hmm_filter(*dynamax_inputs(at, readings)).marginal_loglik


@jax.jit
def dynamax_smooth(at: Parameters, readings: Any) -> Any:
    return hmm_smoother(*dynamax_inputs(at, readings), compute_trans_probs=False).smoothed_probs


@jax.jit
def dynamax_improve(at: Parameters, readings: Any) -> tuple[Parameters, Any]:
    posterior = hmm_smoother(*dynamax_inputs(at, readings))
    shares = posterior.smoothed_probs / posterior.smoothed_probs.sum(0)
    levels = readings @ shares
    sds = jnp.sqrt(readings**2 @ shares - levels**2)
    moves = posterior.trans_probs / posterior.trans_probs.sum(1, keepdims=True)
    return Parameters(moves, levels, sds), posterior.marginal_loglik


def dynamax_fit(at: Parameters, readings: Any) -> float:
    previous = -float("inf")
    while True:
        at, evidence = dynamax_improve(at, readings)
        if float(evidence) - previous < LEAST_GAIN:
            return float(evidence)
        previous = float(evidence)


def report(work: str, ours: float, answer: Any, peers: dict[str, Callable[[], Any]], tolerance: float) -> None:
    times = {}
    for name, peer in peers.items():
        times[name], theirs = fastest(peer, REPEATS)
        np.testing.assert_allclose(answer, theirs, rtol=0, atol=tolerance, err_msg=f"{work}: {name} disagrees")
    best = min(times, key=lambda name: times[name])
    print(json.dumps({"work": work, "ours": ours, "peer": best, "theirs": times[best], "target": TARGET}), flush=True)


def compare(program: str, folder: Path, states: int, rows: int) -> None:
    truth = sticky(states, 0.95, 1.5, 0.7)
    readings = simulate(truth, rows)
    column, device = readings[:, None], jnp.asarray(readings)
    np.savetxt(folder / "y.csv", readings, fmt="%.6f", header="y", comments="")
    title = f"Hidden Markov model, {states} states, {rows} rows"

    seconds, result = run_tidings(program, folder, truth, ["--show", "none"])
    peers: dict[str, Callable[[], Any]] = {
        "hmmlearn": lambda: make_hmmlearn(truth).score(column),
        "dynamax": lambda: float(dynamax_evidence(truth, device)),
    }
    report(f"{title}: evidence", seconds, result["log_evidence"], peers, 1e-10 * rows)

    seconds, result = run_tidings(program, folder, truth, ["--show", "z"])
    peers = {
        "hmmlearn": lambda: make_hmmlearn(truth).predict_proba(column),
        "dynamax": lambda: np.asarray(dynamax_smooth(truth, device)),
    }
    report(f"{title}: smoothing", seconds, np.array(result["posterior"]["z"]["probabilities"]), peers, 1e-8)

    start = sticky(states, 0.7, 1.4, 1.0)
    seconds, result = run_tidings(program, folder, start, ["--show", "none", "--fit"])
    peers = {
        "hmmlearn": lambda: make_hmmlearn(start).fit(column).monitor_.history[-1],
        "dynamax": lambda: dynamax_fit(start, device),
    }
    report(f"{title}: fit", seconds, result["log_evidence"], peers, 0.05)


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    rows = int(sys.argv[2]) if len(sys.argv) > 2 else 200000
    with tempfile.TemporaryDirectory() as folder:
        for states in (3, 10):
            compare(program, Path(folder), states, rows)


if __name__ == "__main__":
    main()
