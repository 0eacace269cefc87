import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

from dmo_client import Isvm
from dmo_service.engine.predictors.incremental_svm import IncrementalSvm
from dmo_service.engine.predictors.isvm import IsvmPredictor
from tests.engine.support import Drifting, follow, setup_of, start, taught

# Decision values are 1 on the margin, and the solver stops within a thousandth of the optimum's conditions.
CLOSE = 0.01


def assert_equals_a_batch_fit(classifier, c):
    probes = np.vstack([classifier.x, np.random.default_rng(0).random((200, classifier.x.shape[1]))])
    batch = SVC(C=c, gamma=classifier.gamma, tol=1e-7).fit(classifier.x, classifier.labels)
    np.testing.assert_allclose(classifier.decision(probes), batch.decision_function(probes), atol=CLOSE)


@pytest.mark.parametrize("options", [Isvm(), Isvm(window=1), Isvm(window=3, c=30)], ids=repr)
def test_after_every_change_it_equals_a_batch_fit_on_its_window(options):
    case = Drifting()
    tracker = start(case, optimizer="nsga2", predictor=options, population=40)
    classifier, pareto_sets = tracker.predictor.classifier, []
    for change in range(25):
        follow(tracker, case, [change], batches=8)
        if pareto_sets:
            assert_equals_a_batch_fit(classifier, options.c)
            positives = {tuple(x) for x in classifier.x[classifier.labels > 0]}
            assert positives <= set().union(*pareto_sets[-options.window :])
            assert all(positives & earlier for earlier in pareto_sets[-options.window :])
            assert classifier.labels.sum() == 0
        pareto_sets.append({tuple(x) for x in tracker.optimizer.population().x})


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.floats(-0.5, 2), st.floats(0, 1.5))
def test_learning_and_forgetting_overlapping_classes_equals_a_batch_fit(seed, log_c, log_gamma):
    rng, classifier = np.random.default_rng(seed), IncrementalSvm(3, 10**log_c, 10**log_gamma)
    for step in range(6):
        x = np.vstack([rng.normal(rng.random(3), 0.15, (20, 3)), rng.random((20, 3))])
        classifier.update(x, np.repeat([1.0, -1.0], 20), forget=40 * (step > 2))
    assert len(classifier.x) == 120
    assert_equals_a_batch_fit(classifier, 10**log_c)


def clusters(count):
    return np.random.default_rng(1).normal(0.3, 0.03, (count, 100, 3))


def test_an_update_solves_for_only_a_part_of_the_window(monkeypatch):
    predictor, sizes, fit = IsvmPredictor(setup_of(population=100), Isvm()), [], SVC.fit
    taught(predictor, clusters(12))
    monkeypatch.setattr(SVC, "fit", lambda machine, x, y: sizes.append(len(x)) or fit(machine, x, y))
    taught(predictor, clusters(13)[12:])
    assert len(predictor.classifier.x) == 2000 and 0 < max(sizes) < 1200


def test_the_prediction_is_what_the_classifier_accepts_best_first():
    predictor = IsvmPredictor(setup_of(population=100), Isvm())
    predicted = taught(predictor, clusters(3))
    values = predictor.classifier.decision(predicted)
    assert values.min() >= 0 and (np.diff(values) <= 1e-12).all()
    assert np.abs(predicted - 0.3).max() < 0.25


def test_when_too_few_are_accepted_the_least_rejected_fill_up():
    predictor = IsvmPredictor(setup_of(population=100), Isvm(candidates=400))
    predicted = taught(predictor, clusters(3))
    assert len(predicted) == 100 and predictor.classifier.decision(predicted).min() < 0
