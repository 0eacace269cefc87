"""Several handles on one tracker, each knowing only part of what has happened."""

import asyncio
import time

import pytest

from dmo_client import Client, FailedPrecondition, InvalidArgument, Unavailable, aio, limits, wire
from tests.service.support import LINE, PLANT, line, reading


def test_run_does_not_evaluate_under_a_context_that_another_has_replaced(local):
    mine = local.open("plant", PLANT)
    mine.change(reading(0))
    local.get("plant").change(reading(1))
    mine.run(lambda x: (x[:, :2], -x[:, 0]), 100)
    assert mine.run(lambda x: pytest.fail("evaluated for the old context"), 100).evaluations == 0
    mine.change(reading(2))
    assert mine.run(lambda x: (x[:, :2], -x[:, 0]), 100).evaluations == 100


def test_an_evaluator_that_asks_first_leaves_it_to_the_feed_to_give_times(local):
    tracker = local.open("line", LINE)
    batch = tracker.ask()
    tracker.tell(batch, line(batch.x))
    assert tracker.change(time=100).time == 100
    with pytest.raises(InvalidArgument, match="always or never"):
        tracker.change()


def test_a_choice_is_narrowed_by_its_labels(local):
    batch = local.open("plant", PLANT).change(reading(0), bounds={"mode": ("boost", "boost")})
    assert {point["mode"] for point in batch.records()} == {"boost"}


class LosesAnAnswer:
    def __init__(self, transport):
        self.transport, self.has_lost = transport, False

    def send(self, request, timeout):
        response = self.transport.send(request, timeout)
        if self.has_lost or response.HasField("get_tracker"):
            return response
        self.has_lost = True
        return wire.error_response(Unavailable("the connection broke"))


def test_a_feed_that_was_quiet_while_evaluators_worked_survives_a_broken_connection(local):
    evaluator = local.open("line", LINE, optimizer="moead", predictor="keep", population=4)
    feed = Client(LosesAnAnswer(local._transport)).get("line")
    for _ in range(limits.RETRY_WINDOW + 1):
        evaluator.ask()
    time.sleep(1.1)
    assert feed.change().environment == feed.status().environment == 1


def test_an_asyncio_watch_outlives_a_timeout_and_ends_with_its_client(server, name):
    async def main():
        async with aio.connect(server.address) as client:
            tracker = await client.open(name, LINE)
            await tracker.change()
            fronts = tracker.watch()
            assert (await anext(fronts)).environment == 0
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(fronts), 0.2)
            await tracker.change()
            assert [(await anext(fronts)).environment for _ in range(2)] == [0, 1]
            waiting = asyncio.ensure_future(anext(fronts))
            await asyncio.sleep(0.2)
        with pytest.raises(FailedPrecondition, match="closed"):
            await waiting

    asyncio.run(main())
