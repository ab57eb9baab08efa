"""Each optimiser with its defaults. `measure` maps a point to the objective, followed by the limits' values."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from client import serve
from problems import Input, Point, Problem

if TYPE_CHECKING:
    from optuna import Trial

Measure = Callable[[Point], list[float]]
Optimiser = Callable[[Problem, Measure, int], None]


def domain(item: Input) -> str:
    if item.kind == "category":
        return "{" + ", ".join(f'"{label}"' for label in range(int(item.high) + 1)) + "}"
    return f"{item.low}..{item.high} {'' if item.kind == 'real' else item.kind}"


def run_tidings(problem: Problem, measure: Measure, seed: int) -> None:
    study = "".join(f"input x{i} in {domain(item)}\n" for i, item in enumerate(problem.inputs)) + f"seed {seed}\n"
    if problem.misfit:
        study += f"output y[{len(problem.misfit[1])}]\nminimize sum((y - {problem.misfit[1]})^2)\n"
    else:
        study += f"output y[{1 + len(problem.limits)}]\nminimize y[1]\n"
        study += "".join(f"require y[{2 + i}] <= 0\n" for i in range(len(problem.limits)))
    with serve(study) as request:
        for _ in range(problem.trials):
            trial = request("ask")
            point = [float(value) for value in trial["x"].values()]
            values = measure(point)
            request(
                "tell",
                trial=trial["trial"],
                y={"y": problem.misfit[0](point) if problem.misfit else values},
            )


def suggest(trial: "Trial", name: str, item: Input) -> float:
    if item.kind == "category":
        return float(trial.suggest_categorical(name, list(range(int(item.high) + 1))))
    if item.kind == "integer":
        return float(trial.suggest_int(name, int(item.low), int(item.high)))
    return float(trial.suggest_float(name, item.low, item.high, log=item.kind == "log"))


def optuna_with(sampler: str) -> Optimiser:
    def run(problem: Problem, measure: Measure, seed: int) -> None:
        optuna = importlib.import_module("optuna")
        optuna.logging.set_verbosity(optuna.logging.ERROR)

        def objective(trial: "Trial") -> float:
            value, *limits = measure([suggest(trial, f"x{i}", item) for i, item in enumerate(problem.inputs)])
            trial.set_user_attr("limits", limits)
            return value

        options = {"constraints_func": lambda trial: trial.user_attrs["limits"]} if problem.limits else {}
        study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed, **options))
        study.optimize(objective, problem.trials)

    return run


def run_genoxide(problem: Problem, measure: Measure, seed: int) -> None:
    """It is told when there is noise, since by default it interpolates."""
    genoxide, numpy = (
        importlib.import_module("genoxide"),
        importlib.import_module("numpy"),
    )

    def fitness(point: Point) -> object:
        value, *limits = measure([float(value) for value in point])
        return (value, numpy.array(limits)) if limits else value

    genome = genoxide.Real([(item.low, item.high) for item in problem.inputs])
    noise = genoxide.model.gp.Learned() if problem.noise_sd else 0.0
    search = genoxide.Bo(genome, objective="minimize", seed=seed, noise=noise)
    search.run(fitness, constraints=len(problem.limits), evaluations=problem.trials)


def run_botorch(problem: Problem, measure: Measure, seed: int) -> None:
    """SingleTaskGP and LogEI, after 10 Sobol points."""
    torch, botorch, gpytorch = (importlib.import_module(name) for name in ("torch", "botorch", "gpytorch"))
    torch.manual_seed(seed)
    low, high = torch.tensor([(item.low, item.high) for item in problem.inputs], dtype=torch.double).T
    cube = torch.stack([torch.zeros_like(low), torch.ones_like(low)])
    points = torch.quasirandom.SobolEngine(len(low), scramble=True, seed=seed).draw(10, dtype=torch.double)
    values = [[-measure((low + (high - low) * point).tolist())[0]] for point in points]
    while len(values) < problem.trials:
        model = botorch.models.SingleTaskGP(points, torch.tensor(values, dtype=torch.double))
        botorch.fit.fit_gpytorch_mll(gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model))
        improvement = botorch.acquisition.LogExpectedImprovement(model, max(values)[0])
        point, _ = botorch.optim.optimize_acqf(improvement, cube, q=1, num_restarts=10, raw_samples=512)
        points = torch.cat([points, point])
        values.append([-measure((low + (high - low) * point[0]).tolist())[0]])


OPTIMISERS: dict[str, Optimiser] = {
    "tidings": run_tidings,
    "optuna-gp": optuna_with("GPSampler"),
    "optuna-tpe": optuna_with("TPESampler"),
    "genoxide": run_genoxide,
    "botorch": run_botorch,
}


def can_run(optimiser: str, problem: Problem) -> bool:
    """Whether the optimiser, as it is set up here, takes the problem."""
    if optimiser == "tidings":
        return True
    real = all(item.kind == "real" for item in problem.inputs)
    takes = {"genoxide": real, "botorch": real and not problem.limits}
    return not problem.misfit and takes.get(optimiser, True)
