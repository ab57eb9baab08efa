"""A trend with seasons, beside statsmodels' UnobservedComponents and dynamax: evidence, smoothing and a fit.

The rows are evenly spaced and complete, which is the peers' best case. The season takes both of its usual forms.
"""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from kalman import dynamax_evidence, dynamax_parameters, kalman_peers
from measure import infer, scaled, settings
from peers import Array, Peers, compare, write_csv
from scipy.optimize import minimize
from state_space import System
from statsmodels.tsa.statespace.structural import UnobservedComponents

WIDE = 100
# The variances, in the order that statsmodels gives them.
TRUTH = {"noise": 0.5, "drift": 0.1, "bend": 0.001, "wander": 0.02}
START = {"noise": 1.0, "drift": 1.0, "bend": 0.01, "wander": 0.1}
MODEL = """
data y[N]
param noise > 0 = 1
param drift > 0 = 1
param bend > 0 = 1
param wander > 0 = 1
const wide = {wide}
{season}
level[{first}] ~ normal(0, variance = wide)
slope[{first}] ~ normal(0, variance = wide)
for i in {first} + 1..N {{
  slope[i] ~ normal(slope[i-1], variance = bend)
  level[i] ~ normal(level[i-1] + slope[i-1], variance = drift)
}}
for i in {first}..N {{
  f[i] = level[i] + {effect}
  y[i] ~ normal(f[i], variance = noise)
}}
"""
MONTHS = """
for i in 1..11 {
  season[i] ~ normal(0, variance = wide)
}
for i in 12..N {
  season[i] ~ normal(-sum(season[i-11..i-1]), variance = wander)
}
"""
HARMONICS = """
const angle = 2 * pi * linspace(1, 4, 4) / 52
a[1] ~ mvnormal(zeros(4), covariance = wide * eye(4))
b[1] ~ mvnormal(zeros(4), covariance = wide * eye(4))
for i in 2..N {
  a[i] ~ mvnormal(cos(angle) .* a[i-1] + sin(angle) .* b[i-1], covariance = wander * eye(4))
  b[i] ~ mvnormal(cos(angle) .* b[i-1] - sin(angle) .* a[i-1], covariance = wander * eye(4))
}
"""


class Season(NamedTuple):
    name: str
    statements: str
    effect: str
    unseen: int  # The rows that only hold the season's first values.
    options: dict[str, Any]


SEASONS = [
    Season("12 months", MONTHS, "season[i]", 10, {"seasonal": 12}),
    Season("4 harmonics", HARMONICS, "sum(a[i])", 0, {"freq_seasonal": [{"period": 52, "harmonics": 4}]}),
]


def make_components(season: Season, values: Array) -> UnobservedComponents:
    model = UnobservedComponents(values, "local linear trend", **season.options)
    model.initialize_known(np.zeros(model.k_states), WIDE * np.eye(model.k_states))
    model.loglikelihood_burn = 0
    return model


def make_system(season: Season, variances: Array) -> System:
    model = make_components(season, np.zeros(2))
    model.update(variances)
    gains = model["selection"] @ model["state_cov"] @ model["selection"].T
    return System(WIDE * np.eye(model.k_states), model["transition"], gains, model["design"], model["obs_cov"])


def write_rows(season: Season, system: System, rows: int) -> Array:
    random = np.random.default_rng(1)
    state, values = random.normal(size=len(system.start)), random.normal(0, TRUTH["noise"] ** 0.5, rows)
    for row, shock in enumerate(random.normal(size=(rows, len(state))) * np.sqrt(np.diag(system.gains))):
        values[row] += system.design[0] @ state
        state = system.moves @ state + shock
    write_csv("rows.csv", np.concatenate([np.full(season.unseen, np.nan), values]))
    return values


def fitting_peers(season: Season, values: Array) -> Peers:
    """Both use L-BFGS: statsmodels with its numerical gradient, and dynamax with that of JAX."""
    start = np.array(list(START.values()))
    model = make_components(season, values)
    units = [make_system(season, unit) for unit in np.eye(len(start))]

    @jax.jit
    @jax.value_and_grad
    def loss(logs: jax.Array) -> jax.Array:
        gains = jnp.tensordot(jnp.exp(logs), np.array([unit.gains for unit in units]), 1)
        noise = jnp.tensordot(jnp.exp(logs), np.array([unit.noise for unit in units]), 1)
        parameters = dynamax_parameters([units[0].start, units[0].moves, gains, units[0].design, noise])
        return -dynamax_evidence(parameters, values[:, None]) / len(values)

    return {
        "statsmodels": [lambda: model.loglike(model.fit(start, maxiter=500, disp=False, return_params=True))],
        "dynamax": [lambda: -len(values) * minimize(loss, np.log(start), jac=True, method="L-BFGS-B").fun],
    }


def compare_season(season: Season, rows: int, fitted_rows: int) -> None:
    text = MODEL.format(wide=WIDE, season=season.statements, effect=season.effect, first=season.unseen + 1)
    Path("seasons.model").write_text(text)
    system = make_system(season, np.array(list(TRUTH.values())))
    evidence, smoothing = kalman_peers(system, write_rows(season, system, rows)[:, None])
    title = f"Trend and {season.name}"
    seconds, answer = infer("seasons.model", "rows.csv", *settings(**TRUTH), "--show=none")
    compare(f"{title}, {rows:,} rows: evidence", seconds, answer["log_evidence"], evidence, 1e-8 * rows)
    seconds, answer = infer("seasons.model", "rows.csv", *settings(**TRUTH), "--show=f")
    f = np.array([answer["posterior"]["f"][moment][season.unseen :] for moment in ("mean", "sd")])
    compare(f"{title}, {rows:,} rows: smoothing", seconds, f[:, :, None], smoothing, 1e-6)
    peers = fitting_peers(season, write_rows(season, system, fitted_rows))
    seconds, answer = infer("seasons.model", "rows.csv", *settings(**START), "--show=none", "--fit")
    compare(f"{title}, {fitted_rows:,} rows: fit", seconds, answer["log_evidence"], peers, 0.05)


def main() -> None:
    for season in SEASONS:
        compare_season(season, scaled(20_000), scaled(1000))


if __name__ == "__main__":
    main()
