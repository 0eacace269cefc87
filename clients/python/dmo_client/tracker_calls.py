"""What each method of a tracker handle does. See `session` for why these are generators."""

import math
import time as clock
from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from dmo_client import arguments, limits, replies, wire
from dmo_client.errors import InvalidArgument
from dmo_client.outcome import Outcome
from dmo_client.results import Batch, Front, Recommendation, Status
from dmo_client.session import Call, Evaluate, Pause, Session
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc

# Between polls that find nothing. Only an in-process service answers those at once.
_IDLE_PAUSE = 0.02


class TrackerCalls:
    def __init__(self, tracker: pb.Tracker, timeout: float) -> None:
        self.info = info = replies.tracker_info(tracker)
        """As of when this handle was opened."""
        self.name, self.uid, self.problem, self.settings = info.name, info.uid, info.problem, info.settings
        self.environment = info.status.environment
        """The environment of the last batch that this handle received, or else the one it was opened in."""
        self._checksums: dict[int, int] = {}  # of the last batch's environment, by its number
        self._session = Session(tracker, timeout)
        # The batch that `run` starts with, while this handle is the one that announced the environment.
        self._in_hand: Batch | None = None
        self._announced: dict[str, float] | None = None  # the context of this handle's last change

    def _change(
        self,
        context: Mapping[str, float] | None = None,
        bounds: arguments.Bounds | None = None,
        time: float | None = None,
        event_id: str | None = None,
    ) -> Call[Batch]:
        """Starts the next environment and returns the predicted population, most useful first.

        `bounds={"p": (0, 5)}` narrows the declared bounds until replaced, and `{"p": None}` restores them.
        `time` is increasing seconds, given always or never. A repeated `event_id` has no second effect: it
        gets the same batch while its environment is current, and an empty one after that.
        """
        request = rpc.TrackRequest(change=rpc.ChangeRequest())
        arguments.write_numbers(request.change.context, "context", context)
        arguments.write_fields(request.change, time=time, event_id=event_id)
        if bounds is not None:
            arguments.write_bounds(request.change, bounds, self.problem)
        batch = self._received((yield from self._session.mutate(request)).change.batch)
        self._in_hand = batch[:]  # a copy, as the caller may write to theirs
        self._announced = dict(batch.context)
        return batch

    def _ask(self) -> Call[Batch]:
        """A batch to evaluate now. Several evaluators may each hold one."""
        response = yield from self._session.mutate(rpc.TrackRequest(ask=rpc.AskRequest()))
        return self._received(response.ask.batch)

    def _tell(
        self,
        batch: Batch,
        objectives: ArrayLike,
        constraints: ArrayLike | None = None,
        x: ArrayLike | None = None,
    ) -> Call[Batch]:
        """Gives one row of results for each row of `batch`, and returns the next batch.

        To tell only part, pass `batch[:k]` or `batch[rows]`. NaN or infinity marks a failed row. `x` gives
        the points that were really evaluated, if they were repaired.
        """
        if not isinstance(batch, Batch) or batch.tracker_uid != self.uid:
            raise InvalidArgument(f"batch: not one that tracker {self.name!r} handed out")
        if not batch.id:
            # It answers a replayed event, whose conditions the caller must not apply to a newer environment.
            return batch
        request = rpc.TrackRequest(tell=rpc.TellRequest(batch_id=batch.id, batch_checksum=batch.checksum))
        arguments.write_results(request.tell, self.problem, len(batch), objectives, constraints)
        if x is not None:
            wire.write_matrix(
                request.tell.x, arguments.matrix("x", x, len(batch), len(self.problem.variables))
            )
        if batch.rows is not None:
            request.tell.rows.extend(batch.rows.tolist())
        return self._received((yield from self._session.mutate(request)).tell.batch)

    def _report(
        self,
        x: ArrayLike,
        objectives: ArrayLike,
        constraints: ArrayLike | None = None,
        environment: int | None = None,
    ) -> Call[Outcome]:
        """Gives points evaluated on your own initiative, by default in this handle's `environment`."""
        request = rpc.TrackRequest(report=rpc.ReportRequest(environment=self.environment or 0))
        arguments.write_fields(request.report, environment=environment)
        if request.report.environment in self._checksums:
            request.report.environment_checksum = self._checksums[request.report.environment]
        points = arguments.matrix("x", x, None, len(self.problem.variables))
        wire.write_matrix(request.report.x, points)
        arguments.write_results(request.report, self.problem, len(points), objectives, constraints)
        response = yield from self._session.mutate(request)
        self.environment = self.environment or 0
        return wire.OUTCOME_FROM_WIRE[response.report.outcome]

    def _run(
        self,
        evaluate: Callable[[wire.Array], Any],
        evaluations: int | None = None,
        seconds: float | None = None,
    ) -> Call[Front]:
        """Spends a budget in the current environment, the predicted population first, and returns the front.

        `evaluate(x)` returns `objectives` or `(objectives, constraints)`. No batch is begun after `seconds`.
        The run stops early if the environment changes. A handle that has announced a change evaluates only
        under that context.
        """
        rows_left, deadline = _budget(evaluations, seconds)
        batch = self._in_hand
        is_announcer = batch is not None
        while rows_left > 0 and clock.monotonic() < deadline:
            batch = (yield from self._ask()) if batch is None else batch
            part = batch[: int(min(rows_left, len(batch)))]
            # `evaluate` is not given the context, so it will be for the one that its caller announced.
            if not len(part) or self._announced not in (None, part.context):
                break
            results = yield Evaluate(evaluate, part.x)
            batch = yield from self._tell(part, *arguments.split_results(results))
            rows_left -= len(part)
            if is_announcer or batch.outcome is Outcome.CHANGE_DETECTED:
                self._in_hand = None if batch.outcome is Outcome.STALE else batch
            if batch.environment != part.environment:
                break
        return (yield from self._front())

    def _front(self) -> Call[Front]:
        """The best feasible points evaluated in the current environment. If empty, its `reason` says why."""
        response = yield from self._session.read(rpc.TrackRequest(get_front=rpc.GetFrontRequest()))
        return replies.front(response.get_front.front, self.problem)

    def _recommend(
        self,
        weights: Mapping[str, float] | None = None,
        limits: Mapping[str, float] | None = None,
        near: arguments.Point | None = None,
    ) -> Call[Recommendation]:
        """One point to apply: by default the front's knee.

        `weights` apply to objectives scaled to the front's range. `limits` are the worst acceptable values;
        without weights the other objectives are then optimised. `near` is the point last applied: among
        near-equal choices, those close to it are preferred.
        """
        request = rpc.TrackRequest(recommend=rpc.RecommendRequest())
        arguments.write_numbers(request.recommend.weights, "weights", weights)
        arguments.write_numbers(request.recommend.limits, "limits", limits)
        if near is not None:
            request.recommend.near.extend(arguments.point("near", near, self.problem))
        response = yield from self._session.read(request)
        return replies.recommendation(response.recommend.recommendation, self.problem)

    def _status(self) -> Call[Status]:
        """How tracking is going."""
        return replies.status((yield from self._session.describe()).status)

    def _received(self, message: pb.Batch) -> Batch:
        self.environment, self._in_hand = message.environment.number, None
        # The empty batch that answers a replayed event does not describe its environment in full.
        self._checksums = {self.environment: message.environment.checksum} if message.id else {}
        return replies.batch(message, self.problem, self.uid)


class History:
    """Pages through the fronts of finished environments."""

    def __init__(self, tracker: TrackerCalls, start: int | None, stop: int | None) -> None:
        self._tracker = tracker
        self._request = rpc.TrackRequest(list_fronts=rpc.ListFrontsRequest())
        arguments.write_fields(self._request.list_fronts, start_environment=start, stop_environment=stop)
        self.has_more = True

    def next_page(self) -> Call[list[Front]]:
        page = (yield from self._tracker._session.read(self._request)).list_fronts
        self._request.list_fronts.page_token = page.next_page_token
        self.has_more = bool(page.next_page_token)
        return [replies.front(front, self._tracker.problem) for front in page.fronts]


class Watch:
    """Polls for fronts. The reader sets the pace, so it can never hold up the tracker."""

    has_more = True

    def __init__(self, tracker: TrackerCalls, start: int | None) -> None:
        self._tracker = tracker
        self._request = rpc.TrackRequest(watch_fronts=rpc.WatchFrontsRequest())
        arguments.write_fields(self._request.watch_fronts, start_environment=start)

    def next_page(self) -> Call[list[Front]]:
        page = (yield from self._tracker._session.read(self._request, limits.LONG_POLL_SECONDS)).watch_fronts
        self._request.watch_fronts.resume_token = page.resume_token
        if not page.fronts:
            yield Pause(_IDLE_PAUSE)
        return [replies.front(front, self._tracker.problem) for front in page.fronts]


def _budget(evaluations: int | None, seconds: float | None) -> tuple[float, float]:
    """How many rows may be evaluated, and until when."""
    if evaluations is None and seconds is None:
        raise InvalidArgument("run needs a budget: give evaluations, seconds or both")
    for name, value in (("evaluations", evaluations), ("seconds", seconds)):
        with wire.naming(f"{name} = {value!r}"):
            if value is not None and not value >= 0:
                raise ValueError("must not be negative")
    return (
        math.inf if evaluations is None else evaluations,
        math.inf if seconds is None else clock.monotonic() + seconds,
    )
