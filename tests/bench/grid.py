"""A 100 by 100 grid, beside GTSAM and, as GTSAM learns no variances, beside SciPy's banded Cholesky factorisation."""

import math
from functools import partial
from pathlib import Path

import gtsam
import numpy as np
from measure import infer, scaled, settings
from peers import Array, Peers, compare, write_csv
from scipy import sparse
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.optimize import minimize

LINK, NOISE = 0.2, 0.3
START = 1.0
MODEL = f"""
data y[R, C]
param link > 0 = {LINK}
param noise > 0 = {NOISE}
for c in 1..C {{
  u[1, c] ~ normal(0, variance = 1)
}}
for r in 2..R {{
  u[r, 1] ~ normal(0, variance = 1)
  for c in 2..C {{
    u[r, c] ~ normal((u[r-1, c] + u[r, c-1]) / 2, variance = link)
  }}
}}
for r in 1..R {{
  for c in 1..C {{
    y[r, c] ~ normal(u[r, c], variance = noise)
  }}
}}
"""


class Grid:
    """The cells in row order, with `differences` u ~ N(0, variance): LINK for the inner cells, and 1 on the edge."""

    def __init__(self, side: int) -> None:
        random = np.random.default_rng(1)
        cells = np.arange(side * side)
        self.side, self.inner = side, (cells >= side) & (cells % side > 0)
        neighbours = sparse.eye(len(cells), k=-1) + sparse.eye(len(cells), k=-side)
        self.differences = (sparse.eye(len(cells)) - sparse.diags(self.inner / 2) @ neighbours).tocsr()
        shocks = random.normal(0, np.sqrt(np.where(self.inner, LINK, 1)))
        self.values = random.normal(sparse.linalg.spsolve_triangular(self.differences, shocks), NOISE**0.5)
        self.seen = random.random(len(cells)) > 0.2
        self.values[~self.seen] = np.nan


def make_graph(grid: Grid) -> gtsam.GaussianFactorGraph:
    graph, one = gtsam.GaussianFactorGraph(), np.ones((1, 1))
    edge, link, noise = (gtsam.noiseModel.Isotropic.Variance(1, variance) for variance in (1, LINK, NOISE))
    for cell, value in enumerate(grid.values):
        if grid.inner[cell]:
            graph.add(cell, one, cell - 1, -one / 2, cell - grid.side, -one / 2, np.zeros(1), link)
        else:
            graph.add(cell, one, np.zeros(1), edge)
        if grid.seen[cell]:
            graph.add(cell, one, np.array([value]), noise)
    return graph


def gtsam_means(graph: gtsam.GaussianFactorGraph) -> Array:
    return np.asarray(graph.optimize().vector())


def gtsam_marginals(graph: gtsam.GaussianFactorGraph) -> Array:
    tree = graph.eliminateMultifrontal()
    means = tree.optimize().vector()
    return np.array([means, np.sqrt([tree.marginalCovariance(cell)[0, 0] for cell in range(len(means))])])


def banded_evidence(grid: Grid, link: float, noise: float) -> float:
    variances, weighted = np.where(grid.inner, link, 1), np.nan_to_num(grid.values) / noise
    precision = grid.differences.T @ sparse.diags(1 / variances) @ grid.differences + sparse.diags(grid.seen / noise)
    bands = np.zeros((grid.side + 1, len(weighted)), order="F")
    for band in 0, 1, grid.side - 1, grid.side:
        bands[band, : len(weighted) - band] = precision.diagonal(band)
    factor = cholesky_banded(bands, overwrite_ab=True, lower=True, check_finite=False)
    misfit = weighted @ (noise * weighted - cho_solve_banded((factor, True), weighted, check_finite=False))
    determinants = 2 * np.log(factor[0]).sum() + np.log(variances).sum() + grid.seen.sum() * np.log(2 * np.pi * noise)
    return float(-(misfit + determinants) / 2)


def banded_fit(grid: Grid) -> float:
    cells = len(grid.values)
    best = minimize(lambda logs: -banded_evidence(grid, *np.exp(logs)) / cells, np.log([START] * 2), method="L-BFGS-B")
    return float(-best.fun * cells)


def main() -> None:
    grid = Grid(math.isqrt(scaled(10_000)))
    Path("grid.model").write_text(MODEL)
    write_csv("grid.csv", grid.values.reshape(grid.side, grid.side))
    title, banded = f"Grid of {grid.side} by {grid.side}", "SciPy, banded"
    seconds, answer = infer("grid.model", "grid.csv", "--show=none")
    peers: Peers = {banded: [partial(banded_evidence, grid, LINK, NOISE)]}
    compare(f"{title}: evidence", seconds, answer["log_evidence"], peers, 1e-6)

    seconds, answer = infer("grid.model", "grid.csv", "--show=u")
    marginals = np.array([answer["posterior"]["u"][moment] for moment in ("mean", "sd")]).reshape(2, -1)
    graph = make_graph(grid)
    peers = {"GTSAM": [partial(gtsam_means, graph)]}
    compare(f"{title}: means (ours with variances)", seconds, marginals[0], peers, 1e-9)
    peers = {"GTSAM": [partial(gtsam_marginals, graph)]}
    compare(f"{title}: means and variances", seconds, marginals, peers, 1e-9)

    seconds, answer = infer("grid.model", "grid.csv", "--show=none", "--fit", *settings(link=START, noise=START))
    compare(f"{title}: fit", seconds, answer["log_evidence"], {banded: [partial(banded_fit, grid)]}, 0.05)


if __name__ == "__main__":
    main()
