import os

import numpy as np
import pytest

from dmo_service.problems import igd, load
from dmo_service.problems.benchmark import bounds_of
from dmo_service.problems.dispatch import SIX_UNITS, TEN_UNITS, Dispatch, dispatch_contexts


def at(load_mw):
    return {"demand": load_mw + 20, "renewables": 20}


def test_a_known_evaluation():
    x, dispatch = np.array([[30.0, 40, 50, 50, 40]]), Dispatch()
    objectives, constraints = dispatch.evaluate(x, at(283.4))
    assert objectives[0] == pytest.approx([615.486223, 0.202515], abs=1e-6)
    assert constraints[0] == pytest.approx([5 - 76.3293, 76.3293 - 120], abs=1e-4)
    same, balance = Dispatch(equality=True).evaluate(dispatch.outputs(x, at(283.4)), at(283.4))
    assert same == pytest.approx(objectives)
    assert balance[0] == pytest.approx([0], abs=1e-9)


@pytest.mark.parametrize(
    ("load_mw", "cleanest", "cheapest"),
    [
        (150, [363.7978, 0.210807], [326.0376, 0.233368]),
        (283.4, [646.2070, 0.194179], [605.9984, 0.220729]),
        (400, [916.1776, 0.208737], [884.2780, 0.241124]),
    ],
)
def test_the_front_runs_evenly_between_the_optima_that_slsqp_finds(load_mw, cleanest, cheapest):
    front = Dispatch().front(at(load_mw))
    np.testing.assert_allclose(front[[0, -1]], [cleanest, cheapest], rtol=5e-6)
    steps = np.linalg.norm(np.diff(front, axis=0) / np.ptp(front, axis=0), axis=1)
    assert steps.max() < 1.5 * steps.mean()


@pytest.mark.parametrize("load_mw", [96, 200, 377, 470])
def test_the_pareto_set_is_feasible_and_nothing_near_it_is_better(load_mw):
    dispatch, context = Dispatch(), at(load_mw)
    x, front = dispatch.pareto_set(context), dispatch.front(context)
    objectives, constraints = dispatch.evaluate(x, context)
    np.testing.assert_allclose(objectives, front, rtol=1e-9)
    assert constraints.max() < 1e-6
    nudged = (x + np.random.default_rng(0).normal(0, 0.2, x.shape)).clip(*bounds_of(dispatch.problem))
    objectives, constraints = dispatch.evaluate(nudged, context)
    rivals = objectives[constraints.max(axis=1) <= 0]
    assert ((front[:, None] - rivals) / np.ptp(front, axis=0)).min(axis=2).max() < 1e-6


def test_ramps_narrow_the_bounds_the_constraints_and_the_front():
    dispatch, last = Dispatch(ramps=True), np.array([8.0, 40, 50, 76, 50, 58])
    context = at(283.4) | dispatch.previous(last)
    assert list(context) == list(dispatch.problem.context)
    assert dispatch.bounds(context) == {
        "p1": (5, 15.5),
        "p2": (31, 49),
        "p3": (35, 65),
        "p5": (35, 65),
        "p6": (49, 60),
    }
    x = dispatch.pareto_set(context)
    outputs = dispatch.outputs(x, context)
    assert (np.abs(outputs - last) <= SIX_UNITS.ramp + 1e-6).all()
    assert dispatch.evaluate(x, context)[1][:, 1] == pytest.approx(outputs[:, 3] - 94)


def test_a_load_out_of_reach_has_no_front():
    with pytest.raises(ValueError, match="no dispatch meets a load of 600 MW"):
        Dispatch().front(at(600))


@pytest.mark.parametrize(
    ("load_mw", "least_emission", "cost_by_differential_evolution"),
    [(1036, 3738.78, 61566.2), (1480, 7689.94, 84003.8), (2150, 26197.00, 155284.3)],
)
def test_ten_units_reach_the_best_known_ends(load_mw, least_emission, cost_by_differential_evolution):
    dispatch = Dispatch(TEN_UNITS)
    objectives, constraints = dispatch.evaluate(dispatch.pareto_set(at(load_mw)), at(load_mw))
    assert constraints.max() < 1e-6
    assert objectives[:, 1].min() == pytest.approx(least_emission, abs=0.01)
    assert objectives[:, 0].min() <= cost_by_differential_evolution + 0.1


def test_scores_are_normalised_and_count_only_feasible_points():
    benchmark = load("dispatch6", equality=True)
    x = benchmark.dispatch.pareto_set(benchmark.context(5))[5::10]
    assert igd(benchmark, x, 5) == pytest.approx(0.004, abs=2e-4)
    assert igd(benchmark, x * 0.99, 5) == np.inf


def test_the_shipped_series():
    contexts = dispatch_contexts()
    assert len(contexts) == 28 * 96
    assert contexts[0] == pytest.approx({"demand": 164.237, "renewables": 36.841}, abs=1e-3)


@pytest.mark.skipif("DMO_IRISH_SERIES" not in os.environ, reason="DMO_IRISH_SERIES is not set")
def test_the_irish_series():
    benchmark = load("dispatch6", series=os.environ["DMO_IRISH_SERIES"])
    assert benchmark.environments == 17_568 // 4
    assert benchmark.context(0) == pytest.approx({"demand": 242.48, "renewables": 26.48})


PLAIN = "time,demand_mw,wind_mw\nnoon,3000,500\nnight,2500,-25\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\n\n,,\n"),
        '\ufeffWind_MW , demand_mw\n500, "3000"\n-25.0, 2.5e3',
    ],
)
def test_a_series_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "series.csv").write_bytes(text.encode())
    assert dispatch_contexts(path=tmp_path / "series.csv") == [
        {"demand": 240, "renewables": 20},
        {"demand": 200, "renewables": -1},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a header and at least one row"),
        (PLAIN.replace(",", ";"), "line 1: expected a comma-separated .* 'demand_mw'"),
        (PLAIN.replace("2500", ""), "line 3: expected a number .* for demand_mw, got ''"),
        (PLAIN.replace("-25", "NaN"), "line 3: .* for wind_mw, got 'NaN'"),
        (PLAIN + "Total,95500,475", "line 4: 0.08 x 95500 MW of demand .* outside the 30 to 483 MW"),
        (PLAIN.replace("3000", "3,000"), "line 2: expected 3 values as in the header, got 4"),
    ],
)
def test_a_faulty_series_names_the_line_and_the_cause(tmp_path, text, message):
    (tmp_path / "series.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        dispatch_contexts(path=tmp_path / "series.csv")
