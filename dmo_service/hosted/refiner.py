"""Acts as the evaluator of every tracker whose problem is hosted."""

import asyncio
import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import structlog

from dmo_client import DmoError, InvalidArgument, NotFound, TrackerInfo, aio, limits, wire
from dmo_client.client_calls import DEFAULT_TIMEOUT
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster.queues import Answer, Submit, refusal
from dmo_service.hosted.registration import HostedProblem
from dmo_service.hosted.workers import Evaluator, Workers

_SURVEY_SECONDS = 5.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0

log = structlog.get_logger()


class _Goal(NamedTuple):
    uid: str
    environment: int


class _Inside:
    """Lets the ordinary client, with its retries, reach the actors from within the gateway."""

    def __init__(self, submit: Submit) -> None:
        self._submit = submit

    async def send(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        return await asyncio.shield(self._submit(rpc.TrackRequest.FromString(request)))

    async def close(self) -> None:
        pass


class Refiner:
    """Sits between the gateway and the actors. Its progress is the tracker's own, so it needs no state."""

    def __init__(self, problems: Mapping[str, HostedProblem], submit: Submit) -> None:
        self._submit = submit
        self._client = aio.Client(_Inside(submit), DEFAULT_TIMEOUT)
        self._workers = Workers()
        self._evaluators = {name: Evaluator(name, hosted, self._workers) for name, hosted in problems.items()}
        self._refinements: dict[str, tuple[_Goal, asyncio.Task[None]]] = {}  # by name, while they run
        self._not_hosted: set[str] = set()  # uids
        self._is_closed = False
        self._survey = asyncio.create_task(self._survey_for_ever()) if problems else None

    def submit(self, request: rpc.TrackRequest) -> Answer:
        if request.open_tracker.tracker.hosted_problem:
            try:
                request = self._with_problem(request)
            except DmoError as error:
                return refusal(error)
        answer = self._submit(request)
        # Even if this gateway hosts nothing, so that it can say why a hosted tracker gets no front.
        if request.HasField("change") and request.change.guard.tracker_uid not in self._not_hosted:
            answer.add_done_callback(functools.partial(self._after_change, request.change.name))
            # The change counts even if its sender has hung up.
            return asyncio.shield(answer)
        return answer

    async def close(self) -> None:
        self._is_closed = True
        tasks = [task for _, task in self._refinements.values()] + ([self._survey] if self._survey else [])
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _with_problem(self, request: rpc.TrackRequest) -> rpc.TrackRequest:
        wanted = request.open_tracker.tracker
        if wanted.hosted_problem not in self._evaluators:
            hosted = ", ".join(sorted(self._evaluators)) or "none"
            raise NotFound(
                f"hosted_problem: {wanted.hosted_problem[:200]!r} is unknown; this server has {hosted}"
            )
        if wanted.HasField("problem"):
            raise InvalidArgument("problem: leave it out when giving hosted_problem")
        if wanted.settings.detect_changes:
            raise InvalidArgument("detect_changes: a hosted problem only changes when its context does")
        wanted.problem.CopyFrom(wire.problem_to_wire(self._evaluators[wanted.hosted_problem].hosted.problem))
        return request

    def _after_change(self, resource: str, answer: Answer) -> None:
        if answer.cancelled() or not (change := answer.result().change).batch.id:
            return
        uid = change.header.tracker_uid
        if not self._is_closed and uid not in self._not_hosted:
            self._begin(wire.tracker_name(resource), _Goal(uid, change.batch.environment.number))

    def _begin(self, name: str, goal: _Goal) -> None:
        """Drops any other work under that name."""
        if name in self._refinements:
            earlier, task = self._refinements[name]
            if earlier == goal:
                return
            task.cancel()
        self._refinements[name] = goal, asyncio.create_task(self._refine(name, goal.environment))

    async def _refine(self, name: str, environment: int) -> None:
        try:
            tracker = await self._client.get(name)
            problem = tracker.info.hosted_problem
            if problem is None:
                self._pass_over(tracker.uid)
            elif problem in self._evaluators:
                await self._spend_budget(tracker, self._evaluators[problem], environment)
            else:
                raise InvalidArgument(f"this gateway was started without --problem {problem}=module:object")
        except NotFound:
            pass  # deleted meanwhile
        except DmoError as error:
            log.warning("refinement stopped", tracker=name, cause=str(error))
        finally:
            if name in self._refinements and self._refinements[name][1] is asyncio.current_task():
                del self._refinements[name]

    def _pass_over(self, uid: str) -> None:
        if len(self._not_hosted) >= limits.TRACKERS:  # so some have been deleted
            self._not_hosted.clear()
        self._not_hosted.add(uid)

    async def _spend_budget(self, tracker: aio.Tracker, evaluator: Evaluator, environment: int) -> None:
        if tracker.problem != evaluator.hosted.problem:
            raise InvalidArgument(
                f"{tracker.info.hosted_problem!r} is no longer the problem it was opened with"
            )
        batch, pause = None, 0.0
        while True:
            # Asked each round, as clients and other gateways may be evaluating too.
            status = await tracker.status()
            rows_left = evaluator.hosted.evaluations - status.evaluations
            if status.environment != environment or rows_left <= 0:
                return
            part = (batch or await tracker.ask())[: min(rows_left, evaluator.rows_per_round)]
            values = await evaluator.evaluate(part.x, part.context)
            batch = await tracker.tell(part, *np.hsplit(values, [len(tracker.problem.objectives)]))
            # A simulator that is down for a moment must not use up the whole budget.
            has_worked = np.isfinite(values).all(axis=1).any()
            pause = 0.0 if has_worked else min(2 * pause or _FIRST_PAUSE, _LONGEST_PAUSE)
            await asyncio.sleep(pause)

    async def _survey_for_ever(self) -> None:
        """Takes up what a restart, or the loss of another gateway, has left unfinished."""
        revisions: dict[str, int] | None = None
        while True:
            try:
                await self._workers.count_cores()
                trackers = await self._client.list()
            except DmoError as error:
                log.warning("hosted trackers could not be listed", cause=str(error))
            else:
                for info in trackers:
                    is_idle = revisions is None or revisions.get(info.uid) == info.status.revision
                    if is_idle and info.name not in self._refinements and self._is_unfinished(info):
                        self._begin(info.name, _Goal(info.uid, info.status.environment or 0))
                revisions = {info.uid: info.status.revision for info in trackers}
            await asyncio.sleep(_SURVEY_SECONDS)

    def _is_unfinished(self, info: TrackerInfo) -> bool:
        evaluator = self._evaluators.get(info.hosted_problem or "")
        if evaluator is None or info.status.environment is None:
            return False
        return info.status.evaluations < evaluator.hosted.evaluations
