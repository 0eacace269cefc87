"""A tracker in memory, with the writes that will make its latest mutations last."""

import functools
import time
from typing import Any

import structlog

from dmo_client import limits, wire
from dmo_client.errors import DataLoss, FailedPrecondition, InvalidArgument, NotFound, Unavailable
from dmo_client.problem import check_name
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.engine.tracker import Batch, Tracker
from dmo_service.host import definition, messages, mutations, retries, snapshot
from dmo_service.host.rebuilding import Rebuilding
from dmo_service.store.records import Acquired, LogEntry, Snapshot, Writes
from dmo_service.store.store import FRONTS_DELETED_AT_ONCE, Store

# A snapshot is due when replaying the log since the last one would take this long, or this many entries.
_REPLAY_SECONDS, _REPLAY_ENTRIES = 0.1, 128
# A large snapshot waits longer, or writing it would take more time than the work that it saves.
_SNAPSHOT_BYTES_PER_SECOND = 100e6
# Event ids are small, so a short history need not shorten the feed that can be replayed.
_LEAST_EVENTS_KEPT = 10_000
# One write deletes about this many bytes of fronts at most, so that it cannot time out.
_BYTES_PRUNED = 32 * 2**20
# Beside what its snapshot holds, a tracker takes about this much, and this many copies of its population.
_FIXED_BYTES, _POPULATIONS_NOT_SAVED = 200_000, 16
# A guess at the first snapshot's size.
_POPULATIONS_SAVED = 12

log = structlog.get_logger()


class LoadedTracker:
    """After any exception but a `DmoError`, its `writes` so far are still good but it must be dropped."""

    def __init__(self, store: Store, acquired: Acquired) -> None:
        self.store = store
        self.uid = acquired.description.uid
        self.writes = Writes(self.uid, acquired.epoch, acquired.revision)
        self.definition = pb.Tracker.FromString(acquired.description.definition)
        self.revision = self._snapshot_revision = 0
        self.environment = pb.Environment()
        self._retries = retries.RetryWindow(acquired.revisions_by_request_id)
        self._front: pb.Front | None = None
        self.may_have_surplus = False  # of fronts, since the retention was lowered
        self._replay_seconds = 0.0
        try:
            self._resume(acquired)
        except (DataLoss, Unavailable):
            raise
        except Exception as error:
            # Not DATA_LOSS, which invites deleting it: the checksums held, so another release can read it.
            raise FailedPrecondition(
                f"{self.definition.name} is intact, but this installation cannot load it: {error!r}"
            ) from error

    @property
    def size(self) -> int:
        """An estimate of the memory it takes, in bytes."""
        return _FIXED_BYTES + _POPULATIONS_NOT_SAVED * self.population_bytes + self._snapshot_bytes

    @property
    def population_bytes(self) -> int:
        return 8 * self.engine.setup.population * self._columns

    def oldest_front(self) -> int:
        """The first environment of the history. The store may not have deleted all before it yet."""
        current, stored = self.environment.number, self.store.oldest_front(self.uid)
        return current if stored is None else max(stored, current - self.definition.settings.retention)

    def prune(self) -> None:
        self.may_have_surplus = self.store.oldest_front(self.uid) not in (None, self.oldest_front())
        if self.may_have_surplus:
            self.writes.status = messages.status(self.engine, self.revision).SerializeToString()
            self._drop_the_past()

    def take_writes(self) -> Writes:
        writes, self.writes = self.writes, Writes(self.uid, self.writes.epoch, self.writes.revision)
        return writes

    def header(self) -> rpc.Header:
        return rpc.Header(tracker_uid=self.uid, revision=self.revision)

    def front(self) -> pb.Front:
        """Worked out once for each revision, however many read it."""
        if self._front is None or self._front.revision != self.revision:
            self._front = messages.current_front(self.engine, self.environment, self.revision)
        return self._front

    def mutate(self, operation: str, request: rpc.TrackRequest) -> rpc.TrackResponse:
        guard: rpc.Guard = getattr(request, operation).guard
        if guard.tracker_uid not in ("", self.uid):
            raise NotFound(f"guard.tracker_uid: that {self.definition.name} has been deleted")
        if (revision := self._retries.applied_at(guard, self.revision)) is not None:
            return self._first_answer(request, revision)
        if request.change.event_id and (repeated := self._repeated_event(request.change)):
            return repeated
        before = self.environment
        mutations.check_origin(self.engine, before, request)
        response = self._apply(operation, request)
        entry = LogEntry(
            self.revision, guard.request_id, request.SerializeToString(), response.SerializeToString()
        )
        status = messages.status(self.engine, self.revision).SerializeToString()
        is_snapshot_due = (
            self._replay_seconds > _REPLAY_SECONDS + self._snapshot_bytes / _SNAPSHOT_BYTES_PER_SECOND
            or self.revision - self._snapshot_revision >= _REPLAY_ENTRIES
        )
        saved = self._saved() if is_snapshot_due else None
        # Last, and all together, so that a request that fails leaves nothing behind to be stored.
        self._record(request, before)
        self._retries.add(guard.request_id, self.revision)
        self.writes.log.append(entry)
        self.writes.status = status
        if saved:
            self._write_snapshot(saved)
        return response

    def take_snapshot(self) -> bool:
        """Returns False if the last one is still current."""
        if self.revision == self._snapshot_revision:
            return False
        self._snapshot_now()
        return True

    def _snapshot_now(self) -> None:
        self.writes.status = messages.status(self.engine, self.revision).SerializeToString()
        self._write_snapshot(self._saved())

    def _saved(self) -> bytes:
        return snapshot.encode(self.engine, self.environment.event_id)

    def _write_snapshot(self, saved: bytes) -> None:
        self.writes.snapshot = Snapshot(self.revision, saved)
        self.writes.oldest_revision = self.revision - limits.RETRY_WINDOW + 1
        self._snapshot_revision, self._snapshot_bytes, self._replay_seconds = self.revision, len(saved), 0.0

    def _resume(self, acquired: Acquired) -> None:
        problem = wire.problem_from_wire(self.definition.problem)
        new_engine = functools.partial(Tracker, problem, definition.engine_settings(self.definition.settings))
        self.engine, self._columns = new_engine(), len(problem.column_names)
        self._snapshot_bytes = _POPULATIONS_SAVED * self.population_bytes
        if acquired.snapshot:
            self.revision = self._snapshot_revision = acquired.snapshot.revision
            self._snapshot_bytes = len(acquired.snapshot.snapshot)
        saved = snapshot.decode(acquired.snapshot.snapshot, self.engine) if acquired.snapshot else None
        try:
            self._replay(saved, acquired.entries_after_snapshot)
        except Exception as error:
            log.info("rebuilding from facts", tracker=self.definition.name, cause=str(error))
            facts, event_id = (saved.facts, saved.event_id) if saved else (new_engine().facts(), "")
            rebuilding = Rebuilding(new_engine, facts, event_id)
            rebuilding.follow(acquired.entries_after_snapshot)
            status = pb.Status.FromString(acquired.description.status)
            self.engine, self.revision = rebuilding.engine(self.store, self.uid, status), acquired.revision
            self._describe_environment(rebuilding.event_id)
            # Stored with the first answer, so that all that follows is replayed from this very state.
            self._snapshot_now()

    def _apply(self, operation: str, request: rpc.TrackRequest) -> rpc.TrackResponse:
        started = time.perf_counter()  # reading a CPU clock invites the kernel to switch to another process
        response = rpc.TrackResponse()
        reply: Any = getattr(response, operation)
        before, batch = self.engine.environment, None
        match operation:
            case "change":
                batch = mutations.change(self.engine, request.change)
            case "ask":
                batch = self.engine.ask()
            case "tell":
                batch = mutations.tell(self.engine, request.tell)
            case "report":
                reply.outcome = wire.OUTCOME_TO_WIRE[mutations.report(self.engine, request.report)]
            case _ if request.update_tracker.HasField("retention"):
                definition.check_retention(request.update_tracker.retention)
        self.revision += 1
        if self.engine.environment is not before:
            self._describe_environment(request.change.event_id)
        reply.header.CopyFrom(self.header())
        if batch:
            messages.write_batch(reply.batch, batch, self.environment)
        self._replay_seconds += time.perf_counter() - started
        return response

    def _record(self, request: rpc.TrackRequest, before: pb.Environment) -> None:
        """Adds what the mutation does to the history and the definition."""
        settings, writes = self.definition.settings, self.writes
        finished, self.engine.finished = self.engine.finished, None
        if request.change.event_id:
            writes.events[request.change.event_id] = self.environment.number
        if finished:
            front = messages.finished_front(finished, before, self.revision)
            writes.fronts[finished.environment.number] = front.SerializeToString()
        if request.update_tracker.HasField("retention"):
            settings.retention = request.update_tracker.retention
            writes.definition = self.definition.SerializeToString()
            self.may_have_surplus = True
        if finished or request.HasField("update_tracker"):
            self._drop_the_past()

    def _drop_the_past(self) -> None:
        writes, retention = self.writes, self.definition.settings.retention
        writes.oldest_front = max(writes.oldest_front, self.environment.number - retention)
        writes.oldest_event = self.environment.number - max(retention, _LEAST_EVENTS_KEPT)
        step = min(FRONTS_DELETED_AT_ONCE, _BYTES_PRUNED // self.population_bytes)
        writes.most_pruned = len(writes.fronts) + step

    def _replay(self, saved: snapshot.Saved | None, entries: list[LogEntry]) -> None:
        if saved:
            if saved.state is None:
                raise ValueError("another build of the engine wrote its snapshot")
            self.engine.restore(saved.state)
            self._describe_environment(saved.event_id)
        for entry in entries:
            self._replay_entry(entry)

    def _replay_entry(self, entry: LogEntry) -> None:
        request = rpc.TrackRequest.FromString(entry.request)
        operation = str(request.WhichOneof("operation"))
        replayed = getattr(self._apply(operation, request), operation)
        self.engine.finished = None
        answered = getattr(rpc.TrackResponse.FromString(entry.response), operation)
        if hasattr(answered, "batch"):
            # Another build may propose other points, but it must agree on what happened.
            if _course(replayed.batch) != _course(answered.batch):
                raise ValueError(f"replaying revision {entry.revision} has another outcome")
            self.engine.adopt(wire.read_matrix(answered.batch.x, "x"))

    def _describe_environment(self, event_id: str) -> None:
        self.environment = pb.Environment()
        if self.engine.environment:
            messages.write_environment(self.environment, self.engine, self.engine.environment, event_id)

    def _first_answer(self, request: rpc.TrackRequest, revision: int) -> rpc.TrackResponse:
        unwritten = (entry for entry in self.writes.log if entry.revision == revision)
        entry = next(unwritten, None) or self.store.log_entry(self.uid, revision)
        if retries.content(rpc.TrackRequest.FromString(entry.request)) != retries.content(request):
            raise InvalidArgument(f"guard.request_id: {entry.request_id!r} was used for a different request")
        return rpc.TrackResponse.FromString(entry.response)

    def _repeated_event(self, change: rpc.ChangeRequest) -> rpc.TrackResponse | None:
        event_id = change.event_id
        with wire.naming("event_id"):
            check_name(event_id)
        number = self.writes.events.get(event_id)
        if number is None and (number := self.store.environment_of_event(self.uid, event_id)) is None:
            return None
        response = rpc.TrackResponse(change=rpc.ChangeResponse(header=self.header()))
        batch, environment = self.engine.repeat_change(), self.environment
        if number != environment.number:
            batch = Batch(0, batch.x[:0], batch.outcome)
            environment = pb.Environment(number=number, event_id=event_id, context=change.context)
        messages.write_batch(response.change.batch, batch, environment)
        return response


def _course(batch: pb.Batch) -> tuple[int, int, int, int]:
    return batch.id, batch.outcome, batch.environment.number, len(batch.x.values)
