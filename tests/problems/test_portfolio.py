import numpy as np
import pytest

from dmo_service.problems import attained, igd, load

pytest.importorskip("skfolio")


@pytest.mark.parametrize(
    ("day", "least_cvar", "greatest_mean", "equal_weights"),
    [
        ("2019-12-31", 0.014926, 0.003866, [0.001135, 0.022451]),
        ("2020-03-31", 0.033322, 0.002820, [-0.000066, 0.051211]),
    ],
)
def test_known_windows(day, least_cvar, greatest_mean, equal_weights):
    portfolio = load("portfolio", start=day)
    front = portfolio.front(0)
    assert [front[:, 1].min(), front[:, 0].max()] == pytest.approx([least_cvar, greatest_mean], abs=1e-6)
    assert portfolio.evaluate(np.full((1, 20), 0.3), 0)[0][0] == pytest.approx(equal_weights, abs=1e-6)


def test_return_is_maximised_and_a_row_of_zeros_fails():
    portfolio = load("portfolio", start="2019-12-31", context=True)
    found = attained(portfolio, np.vstack([np.zeros(20), np.eye(20)]), 0)
    assert found[:, 0].max() == pytest.approx(portfolio.context(0)["mean_AMD"])
    assert igd(portfolio, np.zeros((1, 20)), 0) == np.inf
