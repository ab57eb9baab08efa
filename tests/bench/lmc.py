"""The shipped LMC on uneven times, beside statsmodels and dynamax, and one Matérn-3/2 process beside celerite2."""

import celerite2
import numpy as np
from kalman import kalman_peers
from measure import infer, scaled, settings
from peers import Array, compare, write_csv
from state_space import lmc_system

NOISE = 0.2
# Latents, outputs, the share of missing cells, and rows.
SIZES = [(3, 4, 0.3, 30_000), (6, 12, 0.5, 10_000), (20, 50, 0.3, 1000)]


def write_rows(rows: int, outputs: int, missing: float) -> tuple[Array, Array]:
    random = np.random.default_rng(1)
    times = np.cumsum(random.uniform(0.2, 1.8, rows)).round(3)
    values = random.normal(size=(rows, outputs)).round(4)
    values[random.random(values.shape) < missing] = np.nan
    write_csv("rows.csv", values, times)
    return times, values


def lmc_arguments(lengths: Array, mixing: Array) -> list[str]:
    values = settings(Q=len(lengths), length=lengths.tolist(), W=mixing.tolist(), offset=0, noise=NOISE)
    return ["lmc", "rows.csv", *values]


def compare_kalman(latents: int, outputs: int, missing: float, rows: int) -> None:
    times, values = write_rows(rows, outputs, missing)
    lengths = 1 + 0.5 * np.arange(latents)
    mixing = np.random.default_rng(2).uniform(-0.5, 0.5, (outputs, latents)).round(3)
    evidence, smoothing = kalman_peers(lmc_system(lengths, mixing, NOISE, np.diff(times, prepend=0)), values)
    title = f"LMC ({latents}, {outputs}), {rows:,} rows"
    seconds, answer = infer(*lmc_arguments(lengths, mixing), "--show=none")
    compare(f"{title}: evidence", seconds, answer["log_evidence"], evidence, 1e-8 * values.size)
    seconds, answer = infer(*lmc_arguments(lengths, mixing), "--show=f")
    f = answer["posterior"]["f"]
    compare(f"{title}: smoothing", seconds, [f["mean"], f["sd"]], smoothing, 1e-6)


def compare_celerite(rows: int) -> None:
    times, values = write_rows(rows, 1, 0)
    # Its kernel tends to the Matérn 3/2 as eps tends to 0.
    process = celerite2.GaussianProcess(celerite2.terms.Matern32Term(sigma=1, rho=1, eps=1e-5))

    def evidence() -> float:
        process.compute(times, diag=NOISE, check_sorted=False)
        return float(process.log_likelihood(values[:, 0]))

    seconds, answer = infer(*lmc_arguments(np.ones(1), np.ones((1, 1))), "--show=none")
    work = f"One Matérn-3/2 process, {rows:,} rows: evidence"
    compare(work, seconds, answer["log_evidence"], {"celerite2": [evidence]}, 1e-6 * rows)


def main() -> None:
    for latents, outputs, missing, rows in SIZES:
        compare_kalman(latents, outputs, missing, scaled(rows))
    compare_celerite(scaled(1_000_000))


if __name__ == "__main__":
    main()
