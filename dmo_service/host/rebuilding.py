"""Resuming a tracker from facts alone: its snapshot's, its log's and its history's.

Nothing here runs a logged request again, so it works whatever has changed in the engine since.
"""

import time
from collections.abc import Callable, Iterable

import numpy as np

from dmo_client import wire
from dmo_client.errors import DataLoss
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.facts import Facts, Handout, Results
from dmo_service.engine.tracker import Tracker
from dmo_service.host import mutations
from dmo_service.store.records import LogEntry
from dmo_service.store.store import Store

# How many finished environments the methods learn from again. Each step is tried if the last was quick.
_ENVIRONMENTS_RELIVED = (2, 8, 32, 128)
_QUICK_SECONDS = 0.25


class Rebuilding:
    def __init__(self, new_engine: Callable[[], Tracker], facts: Facts, event_id: str) -> None:
        self._new_engine, self._facts, self.event_id = new_engine, facts, event_id
        blank = new_engine()
        self._problem, self._declared = blank.problem, blank.setup.space.declared
        self._population = blank.setup.population

    def follow(self, entries: Iterable[LogEntry]) -> None:
        """Brings the facts up to date with what these mutations brought, and what they were answered."""
        for entry in entries:
            request = rpc.TrackRequest.FromString(entry.request)
            response = rpc.TrackResponse.FromString(entry.response)
            reply = getattr(response, str(response.WhichOneof("result")))
            if response.report.outcome == pb.OUTCOME_ACCEPTED:
                self._add_results(wire.read_matrix(request.report.x, "x"), _values(request.report))
            if response.tell.batch.outcome in (pb.OUTCOME_ACCEPTED, pb.OUTCOME_CHANGE_DETECTED):
                self._tell(request.tell, response.tell.batch.outcome == pb.OUTCOME_CHANGE_DETECTED)
            if hasattr(reply, "batch"):
                self._hand_out(reply.batch, request.HasField("change"))

    def engine(self, store: Store, uid: str, status: pb.Status) -> Tracker:
        stop = self._facts.current.number if self._facts.current else 0
        oldest = store.oldest_front(uid)
        kept = range(stop if oldest is None else oldest, stop)
        for count in _ENVIRONMENTS_RELIVED:
            started, engine = time.thread_time(), self._new_engine()
            engine.relearn(self._finished(store, uid, kept[-count:]), self._facts)
            if count >= len(kept) or time.thread_time() - started > _QUICK_SECONDS:
                break
        health = engine.health
        health.evaluations, health.failed, health.feasible = (
            status.evaluations,
            status.failed,
            status.feasible,
        )
        health.total_evaluations, health.is_lost = status.total_evaluations, status.front_lost
        health.prediction_error = status.prediction_error if status.HasField("prediction_error") else None
        return engine

    def _finished(self, store: Store, uid: str, numbers: range) -> list[Results]:
        try:
            fronts = [pb.Front.FromString(front) for front in store.fronts(uid, numbers)]
        except DataLoss:
            # Reported to whoever reads that history. Tracking can do with what came after it.
            return self._finished(store, uid, numbers[len(numbers) // 2 + 1 :])
        past = [self._no_results(front.environment) for front in fronts]
        for results, front in zip(past, fronts, strict=True):
            if front.x.values:
                results.x, results.values = wire.read_matrix(front.x, "x"), _values(front)
        return past

    def _tell(self, tell: rpc.TellRequest, has_changed: bool) -> None:
        facts, values = self._facts, _values(tell)
        if not len(values):
            return
        batch = next(handout for handout in facts.handouts if handout.id == tell.batch_id)
        rows = np.array(tell.rows, np.int64) if tell.rows else np.arange(len(values))
        x = wire.read_matrix(tell.x, "x") if tell.HasField("x") else batch.x[rows]
        is_new = ~batch.is_told[rows]
        batch.is_told[rows] = True
        if batch.is_told.all():
            facts.handouts = [handout for handout in facts.handouts if handout is not batch]
        if has_changed:
            facts.sentinel_values[:] = np.nan
        else:
            self._add_results(x[is_new], values[is_new])
        is_sentinel = is_new & (rows < len(facts.sentinels)) & np.isfinite(values).all(axis=1)
        facts.sentinel_values[rows[is_sentinel]] = values[is_sentinel]

    def _add_results(self, x: Matrix, values: Matrix) -> None:
        # A report may start the first environment.
        current = self._facts.current = self._facts.current or self._no_results(pb.Environment())
        if (has_succeeded := np.isfinite(values).all(axis=1)).any():
            current.x = np.concatenate([current.x, x[has_succeeded]])
            current.values = np.concatenate([current.values, values[has_succeeded]])

    def _hand_out(self, batch: pb.Batch, is_announced: bool) -> None:
        facts, x = self._facts, wire.read_matrix(batch.x, "x")
        earlier, facts.sentinels = facts.sentinels, x[: len(facts.sentinels)]
        facts.sentinel_values[(facts.sentinels != earlier).any(axis=1)] = np.nan
        if facts.current is None or facts.current.number != batch.environment.number:
            facts.current, self.event_id = self._no_results(batch.environment), batch.environment.event_id
            # A first ask may be larger than the prediction that leads it.
            facts.predicted = x[len(facts.sentinels) :][: self._population]
            facts.handouts, facts.first_id = [], batch.id
        if is_announced:
            facts.sentinel_values[:] = np.nan
        facts.handouts.append(Handout(batch.id, x, np.zeros(len(x), bool)))
        facts.next_id = batch.id + 1

    def _no_results(self, environment: pb.Environment) -> Results:
        problem, bounds = self._problem, self._declared.copy()
        for column, variable in enumerate(problem.variables):
            if variable.name in environment.bounds:
                pair = environment.bounds[variable.name]
                bounds[:, column] = pair.low, pair.high
        return Results(
            environment.number,
            np.array([environment.context[name] for name in problem.context], float),
            bounds,
            environment.time if environment.HasField("time") else None,
            np.empty((0, len(problem.variables))),
            np.empty((0, len(problem.objectives) + len(problem.constraints))),
        )


def _values(message: rpc.TellRequest | rpc.ReportRequest | pb.Front) -> Matrix:
    return np.hstack([part for part in mutations.results(message) if part is not None])
