"""The Kalman filters and smoothers of statsmodels and dynamax, with their matrices built before the clock starts.

Smoothing gives the means and the standard deviations of design x, stacked.
"""

from collections.abc import Iterable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.linear_gaussian_ssm.inference import ParamsLGSSM, lgssm_filter, lgssm_smoother, make_lgssm_params
from peers import Array, Peers
from state_space import System
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV, KalmanSmoother


def make_statsmodels(system: System, values: Array, univariate: bool) -> KalmanSmoother:
    states = len(system.start)
    model = KalmanSmoother(values.shape[1], states, states)
    model.bind(np.ascontiguousarray(values))
    model.filter_univariate = univariate
    model["design"], model["obs_cov"], model["selection"] = system.design, system.noise, np.eye(states)
    for name, matrix in ("transition", system.moves), ("state_cov", system.gains):
        # Its matrix i leads from row i, and time is the last axis.
        model[name] = matrix if matrix.ndim == 2 else np.roll(matrix, -1, axis=0).transpose(1, 2, 0)
    model.initialize_known(np.zeros(states), system.start)
    return model


def statsmodels_smooth(model: KalmanSmoother, design: Array) -> Array:
    """The compiled passes alone: the public smooth() also copies every array into a results object."""
    model._filter()
    smoother = model._smooth(smoother_output=SMOOTHER_STATE | SMOOTHER_STATE_COV)
    means, covariances = np.asarray(smoother.smoothed_state).T, np.asarray(smoother.smoothed_state_cov).T
    squares = np.einsum("di,dj->ijd", design, design).reshape(-1, len(design))
    return np.stack([means @ design.T, np.sqrt(covariances.reshape(len(means), -1) @ squares)])


def dynamax_parameters(matrices: Iterable[Array | jax.Array]) -> ParamsLGSSM:
    """The matrices are those of a System, in its order."""
    start, moves, gains, design, noise = map(jnp.asarray, matrices)
    return make_lgssm_params(jnp.zeros(len(start)), start, moves, gains, design, noise)


@jax.jit
def dynamax_evidence(parameters: ParamsLGSSM, values: jax.Array) -> jax.Array:
    return lgssm_filter(parameters, values).marginal_loglik


@jax.jit
def dynamax_smooth(parameters: ParamsLGSSM, values: jax.Array, design: Array) -> jax.Array:
    posterior = lgssm_smoother(parameters, values)
    variances = jnp.einsum("di,tij,dj->td", design, posterior.smoothed_covariances, design)
    return jnp.stack([posterior.smoothed_means @ design.T, jnp.sqrt(variances)])


def kalman_peers(system: System, values: Array) -> tuple[Peers, Peers]:
    """The peers for the evidence, and for smoothing."""
    # dynamax has no missing cells. They become zeros that see nothing of the state, and their density is taken out.
    missing = np.isnan(values)
    design = system.design * ~missing[:, :, None] if missing.any() else system.design
    inputs = dynamax_parameters(system._replace(design=design)), jnp.asarray(np.nan_to_num(values))
    density = -0.5 * np.sum(missing * np.log(2 * np.pi * np.diag(system.noise)))
    filters, smoothers = ([make_statsmodels(system, values, mode) for mode in (False, True)] for _ in range(2))
    evidence: Peers = {
        "statsmodels": [model.loglike for model in filters],
        "dynamax": [lambda: float(dynamax_evidence(*inputs)) - density],
    }
    smoothing: Peers = {
        "statsmodels": [partial(statsmodels_smooth, model, system.design) for model in smoothers],
        "dynamax": [lambda: np.asarray(dynamax_smooth(*inputs, system.design))],
    }
    return evidence, smoothing
