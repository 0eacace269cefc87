"""Reading and writing trackers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError, OperationalError

from dmo_client.errors import Unavailable
from dmo_service.store import database
from dmo_service.store.records import Acquired, Description, LogEntry, Snapshot, Writes
from dmo_service.store.schema import definitions, events, history, log, metadata, snapshots, trackers

_DESCRIPTIONS = select(trackers.c.name, trackers.c.uid, definitions.c.definition, trackers.c.status).join(
    definitions
)
_LOG_ENTRIES = select(log.c.revision, log.c.request_id, log.c.request, log.c.response)

# Built once, as they run with every request.
_IS_OWNED = (trackers.c.uid == bindparam("owned_uid")) & (trackers.c.epoch == bindparam("owned_epoch"))
_CHECK_OWNER = select(trackers.c.uid).where(_IS_OWNED)
_WRITE_STATUS = update(trackers).where(_IS_OWNED)
_APPEND_LOG, _APPEND_HISTORY, _APPEND_EVENTS = insert(log), insert(history), insert(events)
_PRUNE_LOG, _PRUNE_HISTORY, _PRUNE_EVENTS = (
    delete(column.table).where(column.table.c.uid == bindparam("uid"), column < bindparam("oldest"))
    for column in (log.c.revision, history.c.environment, events.c.environment)
)


class Store:
    """For one thread at a time. Every method raises `Unavailable` while the database cannot be used."""

    def __init__(self, url: str) -> None:
        self._engine = database.connect(url)

    def prepare(self) -> None:
        """Creates the tables if they are missing."""
        with self._transaction() as connection:
            metadata.create_all(connection)

    def close(self) -> None:
        self._engine.dispose()

    def create(self, tracker: Description) -> None:
        """Does nothing if the name is taken."""
        try:
            with self._transaction() as connection:
                connection.execute(
                    insert(trackers).values(
                        uid=tracker.uid, name=tracker.name, epoch=0, status=tracker.status
                    )
                )
                connection.execute(insert(definitions).values(uid=tracker.uid, definition=tracker.definition))
        except IntegrityError:
            pass

    def describe(self, name: str) -> Description | None:
        with self._transaction() as connection:
            row = connection.execute(_DESCRIPTIONS.where(trackers.c.name == name)).first()
        return Description(*row) if row else None

    def describe_after(self, name: str, count: int) -> list[Description]:
        query = _DESCRIPTIONS.where(trackers.c.name > name).order_by(trackers.c.name).limit(count)
        with self._transaction() as connection:
            return [Description(*row) for row in connection.execute(query)]

    def delete(self, uid: str) -> None:
        with self._transaction() as connection:
            connection.execute(delete(trackers).where(trackers.c.uid == uid))

    def acquire(self, name: str) -> Acquired | None:
        """Takes the tracker over: from now on its last owner's commits are refused."""
        take = update(trackers).where(trackers.c.name == name).values(epoch=trackers.c.epoch + 1)
        with self._transaction() as connection:
            taken = connection.execute(take.returning(trackers.c.uid, trackers.c.epoch)).first()
            if taken is None:
                return None
            uid, epoch = taken
            description = Description(*connection.execute(_DESCRIPTIONS.where(trackers.c.uid == uid)).one())
            saved = connection.execute(
                select(snapshots.c.revision, snapshots.c.snapshot).where(snapshots.c.uid == uid)
            ).first()
            own_log = _LOG_ENTRIES.where(log.c.uid == uid).order_by(log.c.revision)
            entries = connection.execute(
                own_log.where(log.c.revision > (saved.revision if saved else 0))
            ).all()
            ids = connection.execute(own_log.with_only_columns(log.c.request_id, log.c.revision)).all()
        return Acquired(
            description,
            epoch,
            Snapshot(*saved) if saved else None,
            [LogEntry(*row) for row in entries],
            {request_id: revision for request_id, revision in ids if request_id},
        )

    def log_entry(self, uid: str, revision: int) -> LogEntry | None:
        with self._transaction() as connection:
            row = connection.execute(_LOG_ENTRIES.where(log.c.uid == uid, log.c.revision == revision)).first()
        return LogEntry(*row) if row else None

    def environment_of_event(self, uid: str, event_id: str) -> int | None:
        query = select(events.c.environment).where(events.c.uid == uid, events.c.event_id == event_id)
        with self._transaction() as connection:
            return connection.scalar(query)

    def oldest_front(self, uid: str) -> int | None:
        with self._transaction() as connection:
            return connection.scalar(select(func.min(history.c.environment)).where(history.c.uid == uid))

    def fronts(self, uid: str, environments: range) -> list[bytes]:
        is_wanted = history.c.environment.between(environments.start, environments.stop - 1)
        query = select(history.c.front).where(history.c.uid == uid, is_wanted).order_by(history.c.environment)
        with self._transaction() as connection:
            return list(connection.scalars(query))

    def commit(self, all_writes: Sequence[Writes]) -> set[str]:
        """One transaction. Returns the uids for which nothing was written, as their epoch has passed."""
        lost = set()
        with self._transaction() as connection:
            # One order for everybody, so that two transactions never wait for each other's rows.
            for writes in sorted(all_writes, key=lambda writes: writes.uid):
                if not _write(connection, writes):
                    lost.add(writes.uid)
        return lost

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except OperationalError as error:
            raise Unavailable(f"the store cannot be used: {error.orig}") from error


def _write(connection: Connection, writes: Writes) -> bool:
    uid, owner = writes.uid, {"owned_uid": writes.uid, "owned_epoch": writes.epoch}
    if writes.status is None:
        return connection.scalar(_CHECK_OWNER, owner) is not None
    # This also locks the row, so that nobody can take the tracker over until the transaction ends.
    if not connection.execute(_WRITE_STATUS, {**owner, "status": writes.status}).rowcount:
        return False
    if writes.definition is not None:
        connection.execute(
            update(definitions).where(definitions.c.uid == uid), {"definition": writes.definition}
        )
    if writes.snapshot:
        connection.execute(delete(snapshots).where(snapshots.c.uid == uid))
        connection.execute(insert(snapshots), {"uid": uid, **writes.snapshot._asdict()})
    for append, rows in (
        (_APPEND_LOG, [entry._asdict() for entry in writes.log]),
        (
            _APPEND_HISTORY,
            [{"environment": number, "front": front} for number, front in writes.fronts.items()],
        ),
        (_APPEND_EVENTS, [{"event_id": key, "environment": number} for key, number in writes.events.items()]),
    ):
        if rows:
            connection.execute(append, [{"uid": uid, **row} for row in rows])
    for prune, oldest in (
        (_PRUNE_LOG, writes.oldest_revision),
        (_PRUNE_HISTORY, writes.oldest_front),
        (_PRUNE_EVENTS, writes.oldest_event),
    ):
        if oldest > 0:
            connection.execute(prune, {"uid": uid, "oldest": oldest})
    return True
