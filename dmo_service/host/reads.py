"""Operations that read a loaded tracker. None of them changes it."""

import numpy as np

from dmo_client.errors import InvalidArgument, OutOfRange
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.engine import decision
from dmo_service.host import messages, paging
from dmo_service.host.loaded import LoadedTracker


def get_front(tracker: LoadedTracker, request: rpc.GetFrontRequest) -> rpc.GetFrontResponse:
    response = rpc.GetFrontResponse(header=tracker.header(), front=tracker.front())
    if request.include_prediction:
        messages.write_prediction(response.prediction, tracker.engine)
    return response


def recommend(tracker: LoadedTracker, request: rpc.RecommendRequest) -> rpc.RecommendResponse:
    near = np.array(request.near, np.float64) if request.near else None
    choice = decision.recommend(tracker.engine, request.weights, request.limits, near)
    point = messages.recommendation(choice, tracker.environment.number)
    return rpc.RecommendResponse(header=tracker.header(), recommendation=point)


def list_fronts(tracker: LoadedTracker, request: rpc.ListFrontsRequest) -> rpc.ListFrontsResponse:
    start = request.start_environment if request.HasField("start_environment") else None
    if request.page_token:
        (start,) = paging.read_numbers("page_token", request.page_token, 1)
    stop = tracker.environment.number
    if request.HasField("stop_environment"):
        if request.stop_environment < 0:
            raise InvalidArgument(f"stop_environment is {request.stop_environment}; it must not be negative")
        stop = min(stop, request.stop_environment)
    fronts = _finished_fronts(tracker, start, stop, paging.page_size(request.page_size))
    following = fronts[-1].environment.number + 1 if fronts else stop
    token = paging.write_numbers(following) if following < stop else ""
    return rpc.ListFrontsResponse(header=tracker.header(), fronts=fronts, next_page_token=token)


def watch_fronts(tracker: LoadedTracker, request: rpc.WatchFrontsRequest) -> rpc.WatchFrontsResponse:
    """Whatever is new to this reader, at once. The gateway does the waiting."""
    current, evaluations = tracker.environment.number, tracker.engine.health.evaluations
    # A reader's place is the first environment whose final front it lacks, and how many of that
    # environment's results the last front it got was based on.
    start, seen = request.start_environment if request.HasField("start_environment") else current, -1
    if request.resume_token:
        start, seen = paging.read_numbers("resume_token", request.resume_token, 2)
    if start > current and seen >= 0:
        # It has seen an environment that a restore has undone, and would hear nothing until that came again.
        start, seen = current, -1
    fronts = []
    if start < current:
        fronts = _finished_fronts(tracker, start, current, paging.DEFAULT_PAGE_SIZE)
        start, seen = start + len(fronts), -1
    if start == current and seen != evaluations and tracker.engine.environment:
        fronts.append(tracker.front())
        seen = evaluations
    token = paging.write_numbers(start, seen)
    return rpc.WatchFrontsResponse(header=tracker.header(), fronts=fronts, resume_token=token)


def _finished_fronts(tracker: LoadedTracker, start: int | None, stop: int, count: int) -> list[pb.Front]:
    oldest = tracker.oldest_front()
    start = oldest if start is None else start
    if start < 0:
        raise InvalidArgument(f"start_environment is {start}; it must not be negative")
    if start < oldest:
        raise OutOfRange(f"environment {start} is past the retention; the oldest that is kept is {oldest}")
    count = max(1, min(count, paging.PAGE_BYTES // tracker.population_bytes))
    stored = tracker.store.fronts(tracker.uid, range(start, min(stop, start + count)))
    return [pb.Front.FromString(front) for front in stored]
