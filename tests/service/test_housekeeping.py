"""Opening, resuming, listing and deleting trackers, and reading their past."""

import asyncio
import threading

import numpy as np
import pytest

from dmo_client import AlreadyExists, FailedPrecondition, Kalman, NotFound, OutOfRange, Problem, Real, aio
from tests.service.support import LINE, PLANT, follow, line, reading


def test_defaults_are_resolved_and_stored(client, name):
    settings = client.open(name, LINE).settings
    assert (settings.optimizer, settings.predictor, settings.detect_changes) == ("auto", "auto", False)
    assert (settings.population, settings.batch_size, settings.retention) == (100, 100, 10_000)
    assert client.open(name, LINE).settings == client.get(name).settings == settings
    assert client.open(name + "-2", LINE).settings.seed != settings.seed


def test_resuming_with_other_settings_shows_the_difference(client, name):
    client.open(name, PLANT, predictor=Kalman(order=2), population=20)
    assert client.open(name, PLANT, predictor="kalman").settings.predictor_options["order"] == 2
    assert client.get(name).problem == PLANT
    wider = Problem(
        [Real("flow", 0, 51), *PLANT.variables[1:]], PLANT.objectives, PLANT.constraints, PLANT.context
    )
    for problem, settings, difference in [
        (PLANT, {"population": 30}, "population is 20, not 30"),
        (PLANT, {"predictor": "keep"}, "predictor is 'kalman', not 'keep'"),
        (PLANT, {"predictor": Kalman(order=3)}, "predictor's order is 2, not 3"),
        (wider, {}, r"variables\[0\] is Real\(.*high=50.0\), not Real\(.*high=51.0\)"),
    ]:
        with pytest.raises(AlreadyExists, match=difference):
            client.open(name, problem, **settings)


def test_a_handle_never_reaches_a_later_tracker_of_the_same_name(client, name):
    old = client.open(name, LINE)
    old.run(line, evaluations=100)
    client.delete(name)
    for attempt in (old.ask, lambda: client.get(name), lambda: client.delete(name)):
        with pytest.raises(NotFound, match=name):
            attempt()
    new = client.open(name, LINE)
    for attempt in (old.ask, old.front, old.status):
        with pytest.raises(NotFound, match="deleted"):
            attempt()
    assert new.status().revision == 0


def test_listing_pages_through_every_tracker(local):
    names = sorted(f"=plant {number} é" for number in range(120))
    for name in names:
        local.open(name, LINE)
    assert [info.name for info in local.list()] == names


def test_history_keeps_the_fronts_within_the_retention(client, name):
    tracker, fronts = client.open(name, PLANT, population=10, seed=1, retention=4), []
    for change in range(7):
        follow(tracker, [change])
        fronts.append(tracker.front())
    past = list(tracker.history())
    assert [(front.environment, front.finished) for front in past] == [
        (number, True) for number in (2, 3, 4, 5)
    ]
    for front in past:
        assert front.records() == fronts[front.environment].records()
        assert (front.context, front.time) == (reading(front.environment), 60 * front.environment)
    assert [front.environment for front in tracker.history(3, 5)] == [3, 4]
    with pytest.raises(OutOfRange, match="the oldest that is kept is 2"):
        tracker.history(1)
    assert client.update(name, retention=1).settings.retention == 1
    client.update(name, retention=50)
    assert [front.environment for front in tracker.history()] == [5]


def test_a_long_history_comes_in_pages(local):
    tracker = local.open("line", LINE, population=4, optimizer="moead", predictor="keep")
    for _ in range(251):
        tracker.change()
    assert [front.environment for front in tracker.history()] == list(range(250))


def test_a_slow_watcher_misses_no_final_front(client, name):
    tracker = client.open(name, PLANT, population=10, seed=1)
    fronts = tracker.watch()
    follow(tracker, range(4))
    seen = [next(fronts) for _ in range(4)]
    assert [(front.environment, front.finished) for front in seen] == [
        (0, True),
        (1, True),
        (2, True),
        (3, False),
    ]
    later = threading.Timer(0.3, tracker.change, [reading(4)], {"time": 240})
    later.start()
    assert [(front.environment, len(front)) for front in (next(fronts), next(fronts))] == [
        (3, len(seen[3])),
        (4, 0),
    ]
    later.join()
    assert next(tracker.watch(start=2)).records() == seen[2].records()


def test_a_closed_client_says_so(client, name):
    tracker = client.open(name, LINE)
    client.close()
    with pytest.raises(FailedPrecondition, match="closed"):
        tracker.ask()


def test_the_asyncio_client_does_what_the_blocking_one_does(server, local, name):
    async def evaluate(x):
        await asyncio.sleep(0)
        return line(x)

    async def track(client, name):
        tracker = await client.open(name, LINE, population=10, seed=1)
        batch = await tracker.change()
        await tracker.tell(batch, line(batch.x))
        front = await tracker.run(evaluate, evaluations=30)
        assert (await tracker.recommend()).status == "evaluated"
        await tracker.change()
        assert [past.records() async for past in tracker.history()] == [front.records()]
        assert (await anext(tracker.watch())).environment == (await tracker.status()).environment == 1
        await client.delete(name)
        with pytest.raises(NotFound):
            await tracker.front()
        return front

    async def main():
        async with aio.connect(server.address) as client:
            return await asyncio.gather(*(track(client, f"{name}-{number}") for number in range(3)))

    tracker = local.open(name, LINE, population=10, seed=1)
    batch = tracker.change()
    tracker.tell(batch, line(batch.x))
    expected = tracker.run(line, evaluations=30)
    for front in asyncio.run(main()):
        np.testing.assert_array_equal(front.x, expected.x)
