"""What every optimizer and predictor must do. A method is covered as soon as it is in the registry."""

import itertools

import moocore
import numpy as np
import pytest

from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
from tests.engine.support import (
    Bowls,
    Drifting,
    Mixed,
    assert_same,
    assert_valid,
    follow,
    restored,
    saved_size,
    start,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def over(pairs):
    settings = [{"optimizer": optimizer, "predictor": predictor} for optimizer, predictor in pairs]
    return pytest.mark.parametrize("methods", settings, ids=lambda pair: "+".join(pair.values()))


every_pair = over(itertools.product(OPTIMIZERS.names, PREDICTORS.names))
every_method = over(
    [(name, "keep") for name in OPTIMIZERS.names]
    + [("moead", name) for name in PREDICTORS.names if name != "keep"]
    + [("auto", "auto")]
)


@every_pair
def test_tracks_a_constrained_mixed_problem_and_survives_a_restore(methods):
    case = Mixed()
    tracker = start(case, **methods)
    batches = follow(tracker, case, range(5), batches=4)
    twin = restored(tracker, case, **methods)
    assert_same(follow(tracker, case, range(5, 8)), follow(twin, case, range(5, 8)))
    assert_valid(np.concatenate(batches), case.problem)
    front = tracker.front()
    objectives, constraints = case.evaluate(front.x, 7)
    assert 0 < len(front.x) <= 20
    np.testing.assert_array_equal(front.objectives, objectives)
    assert (constraints[:, 0] <= 0).all() and (np.abs(constraints[:, 1]) <= 0.2).all()
    assert moocore.is_nondominated(objectives, maximise=[False, True]).all()


@every_method
def test_restores_at_any_moment_of_a_long_run(methods):
    case = Mixed()
    tracker = start(case, **methods)
    for change in range(45):
        batch = tracker.change(case.context(change))
        batch = tracker.tell(batch.id, *case.evaluate(batch.x, change))
        if change % 11 == 0:
            twin = restored(tracker, case, **methods)
            results = case.evaluate(batch.x, change)
            assert_same([tracker.tell(batch.id, *results).x], [twin.tell(batch.id, *results).x])
            context = case.context(change + 0.5)
            assert_same([tracker.change(context).x], [twin.change(context).x])


@every_method
def test_scaling_by_a_power_of_two_changes_no_batch(methods):
    plain, scaled = Mixed(), Mixed(unit=2.0**20)
    expected = follow(start(plain, **methods), plain, range(40), batches=2)
    actual = follow(start(scaled, **methods), scaled, range(40), batches=2)
    assert_same([x * [2.0**20, 2.0**-20, 1, 1, 2.0**20] for x in expected], actual)


@every_method
def test_reads_change_nothing(methods):
    case = Mixed()
    quiet, watched = start(case, **methods), start(case, **methods)
    for change in range(4):
        assert_same(follow(quiet, case, [change]), follow(watched, case, [change]))
        watched.front(), watched.save(), watched.optimizer.population()


@pytest.mark.parametrize("optimizer", OPTIMIZERS.names)
@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_optimizer_converges(optimizer, objectives):
    case = Drifting(objectives=objectives)
    tracker = start(case, optimizer=optimizer, predictor="keep", population=40)
    follow(tracker, case, [5], batches=50)
    assert np.median(case.distance(tracker.front().x, 5)) < 0.06


@pytest.mark.parametrize("optimizer", OPTIMIZERS.names)
def test_optimizer_finds_the_best_discrete_values(optimizer):
    case = Mixed()
    tracker = start(case, optimizer=optimizer, predictor="keep", population=40)
    follow(tracker, case, [0], batches=40)
    assert np.median(tracker.front().x[:, 2:4], axis=0).tolist() == [4, 2]


@every_method
@pytest.mark.parametrize(
    ("variables", "objectives", "population"), [(1, 1, 2), (2, 2, 3), (12, 10, 5), (4, 3, 7)]
)
def test_small_and_odd_sizes(methods, variables, objectives, population):
    case = Drifting(variables, objectives)
    tracker = start(case, population=population, batch_size=4, **methods)
    batches = follow(tracker, case, range(5))
    assert [len(x) for x in batches] == [population, 4, 4] * 5
    assert_valid(np.concatenate(batches), case.problem)
    assert 0 < len(tracker.front().x) <= population


@every_method
@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_a_single_variable(methods, objectives):
    case = Bowls(1, objectives, constraints=1, has_context=True)
    tracker = start(case, **methods)
    assert_valid(np.concatenate(follow(tracker, case, range(4))), case.problem)
    assert len(tracker.front().x)


@every_method
def test_hostile_results_and_bounds(methods):
    case, rng = Mixed(), np.random.default_rng(0)
    tracker = start(case, **methods)
    spoilers = [
        lambda f, g: (np.where(rng.random(f.shape) < 0.05, np.nan, f), g),
        lambda f, g: (f * np.inf, g),
        lambda f, g: (f * [0, 1], g),
        lambda f, g: (f * 0, g * 0),
        lambda f, g: (f, np.abs(g) + 1),
        lambda f, g: (np.where(rng.random(f.shape) < 0.1, 1.7e308, f), np.where(g > 0, 1.7e308, g)),
    ]
    everything_pinned = {"flow": (1, 1), "heat": (0.3, 0.3), "pumps": (0, 0), "mode": (1, 1)}
    choices = [
        {},
        {"flow": (0, 0)},
        {"pumps": (7, 9), "mode": (0, 1)},
        everything_pinned,
        {"heat": (0.2, 0.5)},
    ]
    for change in range(42):
        bounds = choices[change % len(choices)]
        batch = tracker.change(case.context(change), dict.fromkeys(everything_pinned) | bounds)
        for _ in range(change % 4):
            assert_valid(batch.x, case.problem, bounds)
            rows = np.arange(rng.choice([1, 7, 20]))
            with np.errstate(invalid="ignore"):
                results = spoilers[change % len(spoilers)](*case.evaluate(batch.x[rows], change))
            batch = tracker.tell(batch.id, *results, rows=rows)
        assert_valid(tracker.front().x, case.problem, bounds)
    tracker.change(case.context(42), dict.fromkeys(everything_pinned))
    follow(tracker, case, [43], batches=50)  # by now the population may have shrunk to one point
    assert len(tracker.front().x) >= 3


@every_method
def test_a_pinned_variable_is_not_mistaken_for_motion(methods):
    case = Drifting()
    tracker = start(case, **methods)
    follow(tracker, case, [0], batches=30)
    follow(tracker, case, [0] * 6, batches=8)
    follow(tracker, case, [0] * 3, batches=8, bounds={"x3": (1, 1)})
    released = tracker.change(bounds={"x3": None}).x[:, 3]
    assert abs(np.median(released) - case.optimum(0)) < 0.15


@every_method
def test_prediction_alone_from_reported_points(methods):
    case = Drifting()
    tracker = start(case, **methods)
    for change in range(8):
        x = np.column_stack([np.linspace(0, 1, 30), np.full((30, 5), case.optimum(change))])
        tracker.report(x[::-1], *case.evaluate(x[::-1], change), environment=change)
        predicted = tracker.change().x
    assert np.sort(case.distance(predicted, 8))[:5].mean() < 0.15
    assert np.ptp(predicted[:, 0]) > 0.5


@every_method
def test_state_levels_off(methods):
    case = Drifting(variables=3)
    tracker = start(case, population=8, **methods)
    sizes = []
    for block in range(3):
        follow(tracker, case, range(200 * block, 200 * block + 200), batches=1)
        sizes.append(saved_size(tracker.save()))
    batch = tracker.ask()
    for _ in range(2):
        peak = 0
        for _ in range(300):
            batch = tracker.tell(batch.id, *case.evaluate(batch.x, 599))
            peak = max(peak, saved_size(tracker.save()) if batch.id % 10 == 0 else 0)
        sizes.append(peak)
    assert sizes[2] <= 1.1 * sizes[1] and sizes[4] <= 1.1 * sizes[3]
