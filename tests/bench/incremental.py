"""A walk in the plane with a fix at each row: `tidings stream` beside GTSAM's iSAM2. Both give each row's marginal."""

import json
from pathlib import Path

import gtsam
import numpy as np
from measure import best_time, execute, report, scaled
from peers import Array, write_csv

WIDE, DRIFT, NOISE = 100, 0.1, 0.5
MODEL = f"""
data y[N, 2]
x[1] ~ mvnormal(zeros(2), covariance = {WIDE} * eye(2))
for i in 2..N {{
  x[i] ~ mvnormal(x[i-1], covariance = {DRIFT} * eye(2))
}}
for i in 1..N {{
  y[i] ~ mvnormal(x[i], covariance = {NOISE} * eye(2))
}}
"""
Update = tuple[gtsam.NonlinearFactorGraph, gtsam.Values]


def make_update(row: int, fix: Array) -> Update:
    wide, drift, noise = (gtsam.noiseModel.Isotropic.Variance(2, variance) for variance in (WIDE, DRIFT, NOISE))
    factors, guess, zero = gtsam.NonlinearFactorGraph(), gtsam.Values(), np.zeros(2)
    factors.add(gtsam.BetweenFactorPoint2(row - 1, row, zero, drift) if row else gtsam.PriorFactorPoint2(0, zero, wide))
    factors.add(gtsam.PriorFactorPoint2(row, fix, noise))
    guess.insert(row, fix)
    return factors, guess


def run_isam(updates: list[Update]) -> tuple[Array, Array]:
    parameters = gtsam.ISAM2Params()
    parameters.enableRelinearization = False
    solver = gtsam.ISAM2(parameters)
    for row, update in enumerate(updates):
        solver.update(*update)
        marginal = solver.calculateEstimatePoint2(row), solver.marginalCovariance(row)
    return marginal


def main() -> None:
    rows, peer_rows = scaled(100_000), scaled(1000)
    random = np.random.default_rng(1)
    fixes = random.normal(np.cumsum(random.normal(0, DRIFT**0.5, (rows, 2)), axis=0), NOISE**0.5).round(4)
    write_csv("fixes.csv", fixes)
    Path("walk.model").write_text(MODEL)
    text = Path("fixes.csv").read_bytes()
    ours, done = best_time(lambda: execute("tidings", "stream", "walk.model", "--show=x", stdin=text))
    updates = [make_update(row, fixes[row]) for row in range(peer_rows)]
    theirs, (mean, covariance) = best_time(lambda: run_isam(updates))
    x = json.loads(done.stdout.splitlines()[peer_rows - 1])["posterior"]["x"]
    np.testing.assert_allclose([x["mean"], x["sd"]], [mean, np.sqrt(np.diag(covariance))], rtol=1e-8)
    report("Stream of a walk in the plane, a row through pipes", ours / rows, "GTSAM iSAM2", theirs / peer_rows, 2)


if __name__ == "__main__":
    main()
