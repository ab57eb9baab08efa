"""Test problems, all minimised. No box is centred on its optimum."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import cos, exp, pi, sin, sqrt

Point = Sequence[float]
Function = Callable[[Point], float]


@dataclass(frozen=True)
class Input:
    low: float
    high: float
    kind: str = "real"  # Or log, integer, or category, whose values are the whole numbers from 0.


@dataclass(frozen=True)
class Problem:
    inputs: list[Input]
    f: Function
    best: float
    trials: int
    noise_sd: float = 0.0
    limits: tuple[Function, ...] = ()  # Measured with f; each must be at most 0.
    misfit: tuple[Callable[[Point], list[float]], list[float]] | None = None  # f as outputs, and their targets.


def box(*bounds: tuple[float, float]) -> list[Input]:
    return [Input(low, high) for low, high in bounds]


def cube(low: float, high: float, size: int) -> list[Input]:
    return [Input(low, high)] * size


def branin(x: Point) -> float:
    a = x[1] - 5.1 / (4 * pi**2) * x[0] ** 2 + 5 / pi * x[0] - 6
    return a * a + 10 * (1 - 1 / (8 * pi)) * cos(x[0]) + 10


def hartmann(scales: list[list[float]], centres: list[list[int]]) -> Function:
    def f(x: Point) -> float:
        return -sum(
            weight * exp(-sum(a * (v - 1e-4 * p) ** 2 for a, v, p in zip(scale, x, centre, strict=False)))
            for weight, scale, centre in zip([1.0, 1.2, 3.0, 3.2], scales, centres, strict=True)
        )

    return f


hartmann3 = hartmann(
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
)
hartmann6 = hartmann(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ],
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ],
)


def ackley(x: Point) -> float:
    squares = sum(v * v for v in x) / len(x)
    return 20 + math.e - 20 * exp(-0.2 * sqrt(squares)) - exp(sum(cos(2 * pi * v) for v in x) / len(x))


def rosenbrock(x: Point) -> float:
    return sum(100 * (b - a * a) ** 2 + (1 - a) ** 2 for a, b in pairwise(x))


def goldstein_price(x: Point) -> float:
    a, b = x
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a * a - 14 * b + 6 * a * b + 3 * b * b)
    return first * (30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a * a + 48 * b - 36 * a * b + 27 * b * b))


def camel(x: Point) -> float:
    a, b = x
    return (4 - 2.1 * a * a + a**4 / 3) * a * a + a * b + (4 * b * b - 4) * b * b


def beale(x: Point) -> float:
    return sum((c - x[0] + x[0] * x[1] ** k) ** 2 for k, c in [(1, 1.5), (2, 2.25), (3, 2.625)])


def levy(x: Point) -> float:
    w = [1 + (v - 1) / 4 for v in x]
    inner = sum((v - 1) ** 2 * (1 + 10 * sin(pi * v + 1) ** 2) for v in w[:-1])
    return sin(pi * w[0]) ** 2 + inner + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def rastrigin(x: Point) -> float:
    return sum(v * v + 10 - 10 * cos(2 * pi * v) for v in x)


def styblinski_tang(x: Point) -> float:
    return sum(v**4 - 16 * v * v + 5 * v for v in x) / 2


def griewank(x: Point) -> float:
    return 1 + sum(v * v for v in x) / 4000 - math.prod(cos(v / sqrt(i + 1)) for i, v in enumerate(x))


def michalewicz(x: Point) -> float:
    return -sum(sin(v) * sin((i + 1) * v * v / pi) ** 20 for i, v in enumerate(x))


def eggholder(x: Point) -> float:
    a, b = x[0], x[1] + 47
    return -b * sin(sqrt(abs(a / 2 + b))) - a * sin(sqrt(abs(a - b)))


def shekel(x: Point) -> float:
    wells = [
        ([4, 4, 4, 4], 0.1),
        ([1, 1, 1, 1], 0.2),
        ([8, 8, 8, 8], 0.2),
        ([6, 6, 6, 6], 0.4),
        ([3, 7, 3, 7], 0.4),
    ]
    return -sum(1 / (math.dist(x, centre) ** 2 + depth) for centre, depth in wells)


def ellipsoid(x: Point) -> float:
    """Its axes, of curvatures 1 to 1,000, are not the inputs'."""
    size = len(x)
    turned = [sum((v - 0.1 * j) * cos(pi * i * (j + 0.5) / size) for j, v in enumerate(x)) for i in range(size)]
    return sum(math.pow(1000, i / (size - 1)) * v * v for i, v in enumerate(turned))


def kinks(x: Point) -> float:
    return sum((i + 1) * abs(v - 0.3 + 0.2 * i) for i, v in enumerate(x))


def cliff(x: Point) -> float:
    """A run that diverges in part of the space, and then reports a huge loss."""
    return 1e6 if x[0] + x[1] > 1.2 else (x[0] - 0.6) ** 2 + 3 * (x[1] - 0.45) ** 2 + (x[2] - 0.2) ** 2


def edges(x: Point) -> float:
    """Four of its inputs are best at a bound."""
    slope = x[0] + (1 - x[1]) * (1 + x[4]) + 0.3 * x[2] + sin(3 * (1 - x[3])) / 3 + 0.2 * (1 - x[3])
    return 1 - exp(-slope - 4 * (x[4] - 0.3 - 0.4 * x[0]) ** 2 - 2 * (x[5] - 0.9) ** 2)


def spill(x: Point) -> list[float]:
    """Bliznyuk and others (2008): concentrations after two spills, at 3 places and 4 times."""
    mass, diffusion, place, when = x

    def plume(s: float, t: float) -> float:
        return mass / sqrt(4 * pi * diffusion * t) * exp(-s * s / (4 * diffusion * t)) if t > 0 else 0

    return [plume(s, t) + plume(s - place, t - when) for s in (0, 1, 2.5) for t in (15, 30, 45, 60)]


SPILL_BOX = box((7, 15), (0.02, 0.16), (0.01, 4), (30.01, 30.4))
SPILL_MEASURED = spill([10, 0.07, 1.505, 30.1525])


def spill_misfit(x: Point) -> float:
    return math.dist(spill(x), SPILL_MEASURED) ** 2


def tuning(x: Point) -> float:
    """Like a network's loss: a rate on a log scale, a number of layers, a kind of optimiser, and a dropout."""
    rate, layers, kind, dropout = x
    best_rate, floor = [(-2.0, 0.3), (-3.2, 0.0), (-1.2, 0.15), (-3.8, 0.5)][int(kind)]
    miss = math.log10(rate) - best_rate + 0.1 * (layers - 5)
    return floor + math.log1p(miss * miss) + 0.02 * (layers - 5) ** 2 + 2 * (dropout - 0.04 * layers) ** 2


def labels(x: Point) -> float:
    offsets = [[0.6, 0, 1.1, 0.3, 0.8], [0.2, 0.9, 0.5, 0, 0.7], [0, 0.4, 0.4, 1, 0.15]]
    shift = 0.1 * (x[0] - 1) - 0.05 * (x[1] - 3)
    chosen = sum(row[int(v)] for row, v in zip(offsets, x, strict=False))
    return chosen + 3 * (x[3] - 0.4 - shift) ** 2 + 1 - cos(4 * (x[4] - 0.7))


def gramacy_limit(x: Point) -> float:
    return 1.5 - x[0] - 2 * x[1] - 0.5 * sin(2 * pi * (x[0] ** 2 - 2 * x[1]))


SPRING_LIMITS: tuple[Function, ...] = (
    lambda x: 1 - x[1] ** 3 * x[2] / (71785 * x[0] ** 4),
    lambda x: (4 * x[1] - x[0]) / (12566 * x[0] ** 3 * (1 - x[0] / x[1])) + 1 / (5108 * x[0] ** 2) - 1,
    lambda x: 1 - 140.45 * x[0] / (x[1] ** 2 * x[2]),
)

BRANIN_BOX = box((-5, 10), (0, 15))
BRANIN_BEST = 0.39788735772973816
HARTMANN3_BEST = -3.862779787332663
HARTMANN6_BEST = -3.322368011415515

PROBLEMS = {
    "branin": Problem(BRANIN_BOX, branin, BRANIN_BEST, 50),
    "hartmann6": Problem(cube(0, 1, 6), hartmann6, HARTMANN6_BEST, 100),
    "ackley5": Problem(cube(-22, 32, 5), ackley, 0, 100),
    "rosenbrock4": Problem(cube(-2, 2, 4), rosenbrock, 0, 80),
    "spill": Problem(SPILL_BOX, spill_misfit, 0, 50),
    "branin-noisy": Problem(BRANIN_BOX, branin, BRANIN_BEST, 60, noise_sd=2),
    "spill-outputs": Problem(SPILL_BOX, spill_misfit, 0, 50, misfit=(spill, SPILL_MEASURED)),
    # Outputs over many orders of magnitude, or not smooth.
    "goldstein-price": Problem(cube(-2, 2, 2), goldstein_price, 3, 50),
    "beale": Problem(cube(-4.5, 4.5, 2), beale, 0, 50),
    "camel": Problem(box((-3, 3), (-2, 2)), camel, -1.031628453489877, 40),
    "ellipsoid6": Problem(cube(-2, 3, 6), ellipsoid, 0, 80),
    "kinks4": Problem(cube(-1, 1.5, 4), kinks, 0, 60),
    "cliff3": Problem(cube(0, 1, 3), cliff, 0, 50),
    "edges6": Problem(cube(0, 1, 6), edges, 0, 40),
    # Many local optima.
    "hartmann3": Problem(cube(0, 1, 3), hartmann3, HARTMANN3_BEST, 40),
    "levy4": Problem(cube(-10, 8, 4), levy, 0, 80),
    "levy10": Problem(cube(-10, 8, 10), levy, 0, 120),
    "rastrigin3": Problem(cube(-4, 6, 3), rastrigin, 0, 80),
    "styblinski-tang4": Problem(cube(-5, 5, 4), styblinski_tang, -156.66466281508568, 80),
    "griewank4": Problem(cube(-400, 600, 4), griewank, 0, 60),
    "michalewicz5": Problem(cube(0, pi, 5), michalewicz, -4.687658179088, 100),
    "eggholder": Problem(cube(-512, 512, 2), eggholder, -959.6406627208, 80),
    "shekel": Problem(cube(0, 10, 4), shekel, -10.1531996790582, 100),
    # Inputs that do not matter.
    "branin-in-12": Problem(BRANIN_BOX + cube(0, 1, 10), branin, BRANIN_BEST, 60),
    "hartmann6-in-15": Problem(cube(0, 1, 15), hartmann6, HARTMANN6_BEST, 100),
    # Noise.
    "hartmann3-noisy": Problem(cube(0, 1, 3), hartmann3, HARTMANN3_BEST, 60, noise_sd=0.2),
    "hartmann6-noisy": Problem(cube(0, 1, 6), hartmann6, HARTMANN6_BEST, 100, noise_sd=0.1),
    "camel-noisy": Problem(box((-3, 3), (-2, 2)), camel, -1.031628453489877, 60, noise_sd=0.1),
    # Mixed inputs.
    "tuning": Problem(
        [
            Input(1e-5, 1, "log"),
            Input(1, 12, "integer"),
            Input(0, 3, "category"),
            Input(0, 0.7),
        ],
        tuning,
        0,
        50,
    ),
    "labels": Problem([Input(0, 4, "category")] * 3 + cube(0, 1, 2), labels, 0, 60),
    # Requirements on outputs.
    "gramacy": Problem(
        cube(0, 1, 2),
        sum,
        0.599788052,
        40,
        limits=(gramacy_limit, lambda x: x[0] ** 2 + x[1] ** 2 - 1.5),
    ),
    "spring": Problem(
        box((0.05, 0.2), (0.25, 1.3), (2, 15)),
        lambda x: (x[2] + 2) * x[1] * x[0] ** 2,
        0.0126652,
        60,
        limits=SPRING_LIMITS,
    ),
}
