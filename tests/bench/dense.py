"""The dense GP, through the driver dense.c, beside scikit-learn and genoxide, and on two threads beside one."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import genoxide
import numpy as np
from genoxide.model.gp import GaussianProcess, Hyperparameters, Learned
from measure import best_time, read_json, report
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, Matern, WhiteKernel

INPUTS = 6
STARTS = 5
GENOME = genoxide.Real([(0.0, 1.0)] * INPUTS)


@dataclass
class Data:
    points: np.ndarray
    values: np.ndarray  # A standardised column for each output.


def make_data(rows: int, outputs: int = 1, noise: float = 0) -> Data:
    random = np.random.default_rng(rows)
    points = random.random((rows, INPUTS))
    columns = []
    for output in range(outputs):
        a, b, c, d, e, f = np.roll(points, output, axis=1).T
        columns.append(np.sin(6 * a * b) + 4 * (c - 0.5) ** 2 + np.cos(4 * d + e) + 0.3 * np.sin(5 * f))
    values = np.column_stack(columns) + noise * random.standard_normal((rows, outputs))
    return Data(points, (values - values.mean(axis=0)) / values.std(axis=0))


def ours(work: str, data: Data, spec: str, threads: int = 1) -> dict[str, Any]:
    inputs = ",".join(f"x{index}" for index in range(INPUTS))
    outputs = ",".join(f"y{index}" for index in range(data.values.shape[1]))
    table = np.hstack([data.points, data.values])
    np.savetxt("data.csv", table, delimiter=",", header=f"{inputs},{outputs}", comments="")
    return read_json("dense", work, "data.csv", inputs, outputs, spec, threads)


def signal_kernel() -> Kernel:
    return ConstantKernel(1, (1e-3, 1e3)) * Matern([0.5] * INPUTS, (0.01, 100), nu=2.5)


def compare_likelihood(rows: int, target: float) -> None:
    data = make_data(rows)
    answer = ours("likelihood", data, "gp(mean = 0, variance = 1)")
    model = GaussianProcessRegressor(signal_kernel() + WhiteKernel(0.01), alpha=0, optimizer=None)
    theta = model.fit(data.points, data.values[:, 0]).kernel_.theta
    seconds, (value, gradient) = best_time(lambda: model.log_marginal_likelihood(theta, True, clone_kernel=False))
    np.testing.assert_allclose(answer["log_likelihood"], value, rtol=1e-9)
    np.testing.assert_allclose(-rows * np.array(answer["gradient"]), gradient[1:], rtol=1e-7)
    report(f"GP likelihood and gradient, n = {rows}", answer["seconds"], "scikit-learn", seconds, target)


def compare_fit(rows: int, noisy: bool) -> None:
    data = make_data(rows, noise=0.1 * noisy)
    points, values = data.points, data.values[:, 0]
    answer = ours("fit", data, f"gp(noise = {'learned' if noisy else 'none'}, starts = {STARTS})")

    def fit_genoxide() -> float:
        noise = Learned() if noisy else 0.0
        return GaussianProcess.fit(GENOME, points, values, noise=noise, starts=STARTS).log_marginal_likelihood

    def fit_scikit_learn() -> float:
        kernel = signal_kernel() + WhiteKernel(1e-4, (1e-6, 1)) if noisy else signal_kernel()
        model = GaussianProcessRegressor(kernel, n_restarts_optimizer=STARTS - 1, random_state=0)
        return model.fit(points, values).log_marginal_likelihood_value_

    work = f"GP fit from {STARTS} starts, {'noisy' if noisy else 'exact'}, n = {rows}"
    for peer, fit in ("genoxide", fit_genoxide), ("scikit-learn", fit_scikit_learn):
        seconds, theirs = best_time(fit)
        if answer["log_likelihood"] < theirs - 0.01:
            sys.exit(f"{work}: our log likelihood is {answer['log_likelihood']}, and {peer} reaches {theirs}")
        report(work, answer["seconds"], peer, seconds, 3)


def compare_predictions(rows: int) -> None:
    data = make_data(rows)
    points, values = data.points, data.values[:, 0]
    answer = ours("predict", data, "gp(mean = 0, variance = 1, length = 0.5, noise = 0.01)")
    first = GaussianProcess.fit(GENOME, points, values, hyperparameters=Hyperparameters(0, (0.5,) * INPUTS, 1, 0.01))
    second = GaussianProcessRegressor(signal_kernel(), alpha=0.01, optimizer=None).fit(points, values)
    peers: dict[str, Callable[[], np.ndarray]] = {
        "genoxide": lambda: first.predict(points)[1],
        "scikit-learn": lambda: second.predict(points, return_std=True)[1] ** 2,
    }
    for peer, predict in peers.items():
        seconds, variance = best_time(predict)
        np.testing.assert_allclose(answer["variance"], variance, rtol=1e-7)
        report(f"GP prediction at n points, n = {rows}", answer["seconds"], peer, seconds, 2)


def compare_threads(work: str, data: Data, spec: str) -> None:
    one, two = (ours("fit", data, spec, threads) for threads in (1, 2))
    np.testing.assert_equal(two["log_likelihood"], one["log_likelihood"])
    report(f"{work}, two threads", two["seconds"], "one thread", one["seconds"], 1.7)


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    for rows, target in (50, 10), (200, 5), (1000, 3.5):
        compare_likelihood(rows, target)
    for rows in 50, 200:
        compare_fit(rows, noisy=False)
        compare_fit(rows, noisy=True)
    for rows in 100, 1000:
        compare_predictions(rows)
    compare_threads("GP fit with default starts, n = 200", make_data(200, noise=0.1), "gp")
    compare_threads("GP fit of 12 outputs, n = 100", make_data(100, outputs=12), "gp(noise = none, starts = 1)")


if __name__ == "__main__":
    main()
