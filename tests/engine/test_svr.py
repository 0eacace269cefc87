import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.svm import NuSVR

from benchmarks.svr import OPTIONS, TIMES, one_by_one, recorded_series
from dmo_client import Svr
from dmo_service.engine.predictors.nu_svr import _solve, forecast
from dmo_service.engine.predictors.svr import SvrPredictor
from tests.engine.support import setup_of, taught

# LIBSVM's stopping tolerance. Its forecasts are off by several times as much, and at C = 100 it is too slow
# for a smaller one than its default.
EXACT = 1e-5


@pytest.fixture(scope="module")
def series():
    return recorded_series("FDA1", 5, 4)


whole_grid = pytest.mark.parametrize(("c", "gamma"), list(itertools.product(OPTIONS.c, OPTIONS.gamma)))


@whole_grid
def test_the_solver_agrees_with_scikit_learn(series, c, gamma):
    ours = forecast(TIMES[:-1], series, TIMES[-1], c, gamma, OPTIONS.nu)
    # libsvm stops early, and its forecast can then be tens of tolerances from the optimum.
    tolerance = 1e-5 if c < 100 else 1e-3
    np.testing.assert_allclose(
        ours, one_by_one(series, c, gamma, tol=tolerance), atol=0.002 if c < 100 else 0.04
    )


@whole_grid
def test_what_difference_remains_is_scikit_learns_distance_from_the_optimum(series, c, gamma):
    steps, times = np.arange(OPTIONS.window), TIMES[:-1, None]
    constant_step_spike_zigzag = [0 * steps - 1, np.sign(steps - 20.5), steps == 33, (-1) ** steps]
    series = np.column_stack([series[:, :6], *constant_step_spike_zigzag])
    gram = np.exp(-gamma * (times - times.T) ** 2)

    def primal(y, weights, intercept):
        errors = np.abs(y - gram @ weights - intercept)
        loss = min(OPTIONS.nu * len(y) * tube + np.maximum(errors - tube, 0).sum() for tube in errors)
        return weights @ gram @ weights / 2 + c * loss

    betas, intercepts = _solve(c * gram, series.copy(), OPTIONS.nu)
    for y, beta, intercept in zip(series.T, betas.T, intercepts, strict=True):
        machine, weights = NuSVR(nu=OPTIONS.nu, C=c, gamma=gamma).fit(times, y), np.zeros(len(y))
        weights[machine.support_] = machine.dual_coef_[0]
        assert primal(y, c * beta, intercept) < primal(y, weights, machine.intercept_[0]) + 1e-6 * c


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(3, 50), st.floats(0.05, 0.95), st.floats(-1, 1), st.floats(-1, 1))
def test_it_agrees_for_any_window_nu_and_times(seed, window, nu, log_c, log_gamma):
    rng = np.random.default_rng(seed)
    times, y = np.sort(rng.uniform(0, 8, window)), rng.uniform(-1, 1, window)
    # Where nu times the window is even, the tube may be as good at several widths.
    nu, c, gamma = nu + 1e-3 * rng.random(), 10**log_c, 10**log_gamma
    machine = NuSVR(nu=nu, C=c, gamma=gamma, tol=EXACT, max_iter=200_000).fit(times[:, None], y)
    assume(machine.fit_status_ == 0)
    expected = machine.predict([[8.2]])
    np.testing.assert_allclose(forecast(times, y[:, None], 8.2, c, gamma, nu), expected, atol=1e-3)


def test_a_series_is_not_affected_by_those_solved_with_it(series):
    alone = forecast(TIMES[:-1], series[:, :1], TIMES[-1], 10, 1, 0.5)
    together = forecast(TIMES[:-1], np.tile(series, 7), TIMES[-1], 10, 1, 0.5)
    np.testing.assert_allclose(together[:: series.shape[1]], alone[0], atol=1e-9)


def svr(population=4, variables=3, **options):
    return SvrPredictor(setup_of(variables, population=population), Svr(**options))


def test_the_predictor_is_scikit_learns_fit_to_the_last_35_environments():
    history = np.random.default_rng(1).uniform(0.4, 0.6, (50, 4, 3))
    expected = one_by_one(2 * history[-35:].reshape(35, -1) - 1, 10, 1, tol=EXACT)
    predicted = taught(svr(c=[10], gamma=[1]), history)
    np.testing.assert_allclose(2 * predicted.ravel() - 1, expected, atol=1e-3)


def test_until_the_window_fills_a_fifth_is_redrawn():
    history = np.full((34, 20, 3), 0.5)
    assert (taught(svr(20), history) != 0.5).all(axis=1).sum() == 4


def test_each_variable_gets_the_parameters_that_suit_it():
    steps = np.arange(61)[:, None]
    truth = 0.5 + np.stack([0.3 * np.sin(0.55 * steps), 0.1 * np.sin(0.03 * steps)], axis=2).repeat(
        30, axis=1
    )
    noisy = truth + np.random.default_rng(1).normal(0, [0.001, 0.03], truth.shape)

    def errors(**options):
        return np.abs(taught(svr(30, 2, **options), noisy[:-1]) - truth[-1]).mean(axis=0)

    supple, stiff = errors(c=[100], gamma=[1]), errors(c=[1], gamma=[0.1])
    assert (errors() < 0.5 * np.array([stiff[0], supple[1]])).all()


def test_a_forecast_beyond_a_bound_is_mirrored_in_it():
    history = np.linspace(0, 1, 35)[:, None, None] * np.ones((4, 3))
    beyond = taught(svr(c=[100], gamma=[0.1], boundary="clamp"), history)  # the tracker does the clamping
    assert (beyond > 1.01).all()
    np.testing.assert_allclose(taught(svr(c=[100], gamma=[0.1]), history), 2 - beyond)
