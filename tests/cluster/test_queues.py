"""The queues under any interleaving of requests, answers and changes of actors."""

import asyncio
from collections import Counter, defaultdict

from hypothesis import given
from hypothesis import strategies as st

from dmo_client.errors import Code
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster import placement, queues
from dmo_service.cluster.queues import Load, Queues

ACTORS = st.sampled_from("ABC")
STEPS = st.one_of(
    st.tuples(st.just("add"), st.sampled_from("stuv"), st.integers(1, 4)),
    st.tuples(st.just("take"), ACTORS, st.none()),
    st.tuples(st.just("settle"), ACTORS, st.integers(1, 6)),
    st.tuples(st.just("place"), st.frozensets(ACTORS), st.none()),
    st.tuples(st.just("expire"), st.none(), st.none()),
)


@given(st.lists(STEPS, min_size=10, max_size=60))
def test_each_request_is_answered_once_in_order_by_one_actor_at_a_time(steps):
    async def play():
        waiting, numbers = Queues(lambda _: None), iter(range(10**6))
        answers, served, in_hand = [], defaultdict(list), {}

        def take(actor):
            if actor not in in_hand and (group := waiting.take(actor)):
                elsewhere = {request.tracker for other in in_hand.values() for request in other}
                assert elsewhere.isdisjoint(request.tracker for request in group)
                in_hand[actor] = group

        def settle(actor, count):
            if group := in_hand.pop(actor, None):
                for request in group[:count]:
                    served[request.tracker].append(int(request.payload))
                waiting.settle(group, [rpc.TrackResponse()] * len(group[:count]))

        for step, what, count in steps:
            if step == "add":
                answers += [waiting.add(what, b"%d" % next(numbers)) for _ in range(count)]
            elif step == "take":
                take(what)
            elif step == "settle":
                settle(what, count)
            elif step == "place":
                waiting.place_on(what)
            else:
                waiting.expire(0)
        for actor in list(in_hand):
            settle(actor, 1)
        waiting.place_on("A")
        for _ in answers:
            take("A")
            settle("A", 1)

        assert (waiting.usage.requests, waiting.usage.size, waiting.deepest) == (0, 0, 0)
        assert all(order == sorted(set(order)) for order in served.values())
        succeeded = [number for number, answer in enumerate(answers) if not answer.result().HasField("error")]
        assert sorted(number for order in served.values() for number in order) == succeeded

    asyncio.run(play())


def test_a_full_gateway_refuses_every_tracker_until_there_is_room(monkeypatch):
    async def play():
        monkeypatch.setattr(queues, "GATEWAY_CAPACITY", Load(100, 10))
        waiting = Queues(lambda _: None)
        waiting.place_on("A")
        assert not waiting.add("first", bytes(8)).done()
        refusal = waiting.add("second", bytes(3)).result().error
        assert (refusal.code, refusal.retryable) == (Code.RESOURCE_EXHAUSTED, True)
        waiting.settle(waiting.take("A"), [rpc.TrackResponse()])
        assert not waiting.add("second", bytes(3)).done()

    asyncio.run(play())


def test_actors_get_even_shares_and_a_new_one_takes_only_its_own():
    trackers = [f"trackers/plant-{number}" for number in range(2000)]
    before, after = (
        [placement.home(name, frozenset(actors)) for name in trackers] for actors in ("ABC", "ABCD")
    )
    assert {new for old, new in zip(before, after, strict=True) if old != new} == {"D"}
    assert all(430 < count < 570 for count in Counter(after).values())
