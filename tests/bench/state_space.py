"""Linear-Gaussian state-space models as matrices, which is how the peers take them."""

from typing import NamedTuple

import numpy as np
from peers import Array


class System(NamedTuple):
    """x[1] ~ N(0, start), x[i] ~ N(moves[i] x[i-1], gains[i]), y[i] ~ N(design x[i], noise).

    `moves` and `gains` are single matrices where they do not change.
    """

    start: Array
    moves: Array
    gains: Array
    design: Array
    noise: Array


def lmc_system(lengths: Array, mixing: Array, noise: float, steps: Array) -> System:
    """The state is the Matérn-3/2 processes' values, then their slopes. `steps` may have no dimensions."""
    rates, step = np.sqrt(3) / lengths, steps[..., None, None]
    decay = np.eye(len(rates)) * np.exp(-rates * step)
    moves = np.block(
        [[decay * (1 + rates * step), decay * step], [-decay * rates**2 * step, decay * (1 - rates * step)]]
    )
    start = np.diag(np.concatenate([np.ones_like(rates), rates**2]))
    gains = start - moves @ start @ moves.swapaxes(-1, -2)
    return System(start, moves, gains, np.hstack([mixing, np.zeros_like(mixing)]), noise * np.eye(len(mixing)))
