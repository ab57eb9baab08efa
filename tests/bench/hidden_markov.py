"""A hidden Markov model with Gaussian readings, beside hmmlearn and dynamax: evidence, smoothing and a fit."""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model import hmm_filter, hmm_smoother
from hmmlearn.hmm import GaussianHMM
from measure import infer, scaled
from peers import Array, Peers, compare, write_csv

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


def run_tidings(start: Parameters, *options: str) -> tuple[float, Any]:
    text = MODEL.format(states=len(start.levels), **{name: part.tolist() for name, part in start._asdict().items()})
    Path("hmm.model").write_text(text)
    return infer("hmm.model", "y.csv", *options)


def make_hmmlearn(start: Parameters) -> GaussianHMM:
    states = len(start.levels)
    model = GaussianHMM(
        states, implementation="scaling", init_params="", params="tmc", covars_prior=0, n_iter=10000, tol=LEAST_GAIN
    )
    model.startprob_ = np.full(states, 1 / states)
    model.transmat_ = start.moves
    model.means_ = start.levels[:, None]
    model.covars_ = start.sds[:, None] ** 2
    return model


def dynamax_inputs(at: Parameters, readings: jax.Array) -> tuple[Any, Any, Any]:
    states = len(at.levels)
    return jnp.full(states, 1 / states), at.moves, jax.scipy.stats.norm.logpdf(readings[:, None], at.levels, at.sds)


@jax.jit
def dynamax_evidence(at: Parameters, readings: jax.Array) -> jax.Array:
    return hmm_filter(*dynamax_inputs(at, readings)).marginal_loglik


@jax.jit
def dynamax_smooth(at: Parameters, readings: jax.Array) -> jax.Array:
    return hmm_smoother(*dynamax_inputs(at, readings)).smoothed_probs


@jax.jit
def dynamax_improve(at: Parameters, readings: jax.Array) -> tuple[Parameters, Any]:
    posterior = hmm_smoother(*dynamax_inputs(at, readings))
    shares = posterior.smoothed_probs / posterior.smoothed_probs.sum(0)
    levels = readings @ shares
    sds = jnp.sqrt(readings**2 @ shares - levels**2)
    moves = posterior.trans_probs / posterior.trans_probs.sum(1, keepdims=True)
    return Parameters(moves, levels, sds), posterior.marginal_loglik


def dynamax_fit(at: Parameters, readings: jax.Array) -> float:
    previous = -float("inf")
    while True:
        at, evidence = dynamax_improve(at, readings)
        if float(evidence) - previous < LEAST_GAIN:
            return float(evidence)
        previous = float(evidence)


def write_readings(truth: Parameters, rows: int) -> tuple[Array, jax.Array]:
    """Returns them as hmmlearn and as dynamax take them."""
    readings = simulate(truth, rows)
    write_csv("y.csv", readings)
    return readings[:, None], jnp.asarray(readings)


def compare_states(states: int, rows: int, fitted_rows: int) -> None:
    truth = sticky(states, 0.95, 1.5, 0.7)
    column, device = write_readings(truth, rows)
    title = f"Hidden Markov, {states} states"

    seconds, result = run_tidings(truth, "--show=none")
    peers: Peers = {
        "hmmlearn": [lambda: make_hmmlearn(truth).score(column)],
        "dynamax": [lambda: float(dynamax_evidence(truth, device))],
    }
    compare(f"{title}, {rows:,} rows: evidence", seconds, result["log_evidence"], peers, 1e-10 * rows)

    seconds, result = run_tidings(truth, "--show=z")
    peers = {
        "hmmlearn": [lambda: make_hmmlearn(truth).predict_proba(column)],
        "dynamax": [lambda: np.asarray(dynamax_smooth(truth, device))],
    }
    compare(f"{title}, {rows:,} rows: smoothing", seconds, result["posterior"]["z"]["probabilities"], peers, 1e-8)

    column, device = write_readings(truth, fitted_rows)
    start = sticky(states, 0.7, 1.4, 1.0)
    seconds, result = run_tidings(start, "--show=none", "--fit")
    peers = {
        "hmmlearn": [lambda: make_hmmlearn(start).fit(column).monitor_.history[-1]],
        "dynamax": [lambda: dynamax_fit(start, device)],
    }
    compare(f"{title}, {fitted_rows:,} rows: fit", seconds, result["log_evidence"], peers, 0.05)


def main() -> None:
    for states in (3, 10):
        compare_states(states, scaled(200_000), 50_000)


if __name__ == "__main__":
    main()
