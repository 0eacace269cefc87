import numpy as np
import pytest

from dmo_client import Kalman
from dmo_service.bench import Run, run
from dmo_service.engine.predictors.kalman import KalmanPredictor
from tests.engine.support import environment_at, setup_of, taught


def by_the_thesis(series, order):
    """Equations 3.6 to 3.13, for one series."""
    a = np.array([[1, 1], [0, 1]] if order == 2 else [[1, 1, 0], [0, 1, 1], [0, 0, 1]], float)
    identity, differences = np.eye(order), [series]
    for _ in range(order - 1):
        differences.append(np.diff(differences[-1], prepend=differences[-1][0]))
    x, *measurements = np.transpose(differences)
    p = identity
    for z in measurements:
        x, p = a @ x, a @ p @ a.T + 0.04 * identity
        gain = p @ np.linalg.inv(p + 0.01 * identity)
        x, p = x + gain @ (z - x), (identity - gain) @ p
    return (a @ x)[0]


def kalman(population=20, **options):
    return KalmanPredictor(setup_of(population=population), Kalman(**options))


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("scoring", [False, True])
def test_each_variant_forecasts_by_the_thesiss_equations(order, scoring):
    history = np.random.default_rng(1).random((12, 200, 3))
    predicted = taught(kalman(200, order=order, scoring=scoring), history)
    is_filtered = np.isclose(predicted, np.apply_along_axis(by_the_thesis, 0, history, order)).all(axis=1)
    # With scoring, slots that were left to RND at earlier changes must have been filtered all the same.
    assert 0.1 < is_filtered.mean() < 0.9 if scoring else is_filtered.all()


def test_the_slots_left_to_rnd_are_half_at_first_and_a_fifth_of_them_is_redrawn():
    predictor, last = kalman(2000), np.full((2000, 3), 0.5)
    taught(predictor, [last - 0.1])
    predictor.restore(predictor.save() | {"_state": np.full((3, 6000), 0.45)})
    x = predictor.predict(environment_at(1), last).x[:, 0]
    assert [(x == 0.9).mean(), (x == 0.5).mean()] == pytest.approx([0.5, 0.4], abs=0.03)


def test_scoring_follows_whichever_side_does_better_and_can_come_back():
    predictor = kalman(500)
    steady = [np.full((500, 3), 0.1 + 0.05 * step) for step in range(12)]
    assert (taught(predictor, steady) == steady[-1]).mean() < 0.1
    # To and fro, every forecast of motion is worse than staying.
    shaking = [np.full((500, 3), 0.65 + 0.3 * (step % 2 - 1)) for step in range(12)]
    assert (taught(predictor, shaking, range(12, 25)) == shaking[-1]).mean() > 0.2


def test_scoring_survives_a_population_that_never_moves():
    still = np.full((20, 3), 0.5)
    assert (taught(kalman(redrawn_share=0), [still] * 10) == still).all()


@pytest.mark.parametrize("order", [2, 3])
def test_a_steady_motion_is_forecast_across_uneven_steps(order):
    clocks = np.cumsum(np.random.default_rng(1).uniform(0.3, 2, 30))
    history = [np.full((20, 3), 0.01 * clock) for clock in clocks[:-1]]
    np.testing.assert_allclose(taught(kalman(order=order, scoring=False), history, clocks), 0.01 * clocks[-1])


@pytest.mark.parametrize("options", ["order=2,scoring=no", "order=2", "scoring=no", ""])
def test_each_variant_tracks_fda1_better_than_rnd(options):
    ours, rnd = (
        run(Run(problem="FDA1", method=f"moead+{predictor}", changes=20, tau_t=20)).mean()
        for predictor in (f"kalman:{options}", "random")
    )
    assert ours < 0.6 * rnd
