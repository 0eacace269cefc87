"""Reading and writing trackers."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, delete, func, insert, select, update

from dmo_client import limits
from dmo_client.errors import DataLoss, ResourceExhausted
from dmo_service.store import database, versions
from dmo_service.store.checksums import seal, unseal
from dmo_service.store.records import Acquired, Damaged, Description, LogEntry, Snapshot, Writes
from dmo_service.store.schema import definitions, events, history, log, snapshots, trackers
from dmo_service.store.writing import write

PATIENCE_SECONDS = 10.0
_MIGRATION_SECONDS = 3600.0
# A long history is deleted in steps, so that no statement times out or holds SQLite's lock for long.
FRONTS_DELETED_AT_ONCE = 2_000

_DESCRIPTIONS = select(trackers, definitions.c.definition).outerjoin(definitions)


class Store:
    """For one thread at a time.

    Every method raises `Unavailable` while the database cannot be used, and `DataLoss` if what it reads
    is damaged.
    """

    def __init__(self, url: str, patience: float = PATIENCE_SECONDS) -> None:
        self._url = url
        self._database = database.Database(url, patience)

    def prepare(self) -> None:
        """Creates or migrates the tables, all or nothing. Several processes may do this at once."""
        with self._database.transaction() as connection:
            version = versions.stored_version(connection)
        if version > versions.FORMAT_VERSION:
            raise versions.wrong_version(version)
        if version == versions.FORMAT_VERSION:
            return
        # Creating is quick, and a database in memory exists only on this connection.
        patient = database.Database(self._url, _MIGRATION_SECONDS) if version else self._database
        with patient.transaction() as connection:
            database.take_turn(connection)
            versions.migrate(connection, versions.FORMAT_VERSION)
        if patient is not self._database:
            patient.close()

    def check(self) -> None:
        """Raises unless the database answers and has this release's format."""
        with self._database.transaction() as connection:
            versions.require_current(connection)

    def close(self) -> None:
        self._database.close()

    def create(self, tracker: Description) -> None:
        """Does nothing if the name is taken."""
        name, uid = tracker.name, tracker.uid
        with self._database.transaction() as connection:
            database.take_turn(connection)
            versions.require_current(connection)
            if connection.scalar(select(trackers.c.uid).where(trackers.c.name == name)):
                return
            if connection.execute(select(func.count()).select_from(trackers)).scalar_one() >= limits.TRACKERS:
                raise ResourceExhausted(
                    f"the store is at its limit of {limits.TRACKERS} trackers: delete some"
                )
            status = seal(tracker.status, uid, "status 0")
            connection.execute(
                insert(trackers).values(uid=uid, name=name, epoch=0, revision=0, status=status)
            )
            definition = seal(tracker.definition, uid, "definition")
            connection.execute(insert(definitions).values(uid=uid, definition=definition))

    def describe(self, name: str) -> Description | Damaged | None:
        with self._database.transaction() as connection:
            row = connection.execute(_DESCRIPTIONS.where(trackers.c.name == name)).first()
        return _description(row) if row else None

    def describe_after(self, name: str, count: int) -> list[Description | Damaged]:
        query = _DESCRIPTIONS.where(trackers.c.name > name).order_by(trackers.c.name).limit(count)
        with self._database.transaction() as connection:
            return [_description(row) for row in connection.execute(query)]

    def delete(self, uid: str) -> None:
        """If it fails, the oldest part of the history may already have gone."""
        own = select(history.c.environment).where(history.c.uid == uid).order_by(history.c.environment)
        while True:
            with self._database.transaction() as connection:
                kept = connection.scalar(own.offset(FRONTS_DELETED_AT_ONCE).limit(1))
                if kept is None:
                    connection.execute(delete(trackers).where(trackers.c.uid == uid))
                    return
                connection.execute(delete(history).where(history.c.uid == uid, history.c.environment < kept))

    def acquire(self, name: str) -> Acquired | None:
        """Takes the tracker over: from now on its last owner's commits are refused."""
        take = update(trackers).where(trackers.c.name == name).values(epoch=trackers.c.epoch + 1)
        with self._database.transaction() as connection:
            uid = connection.scalar(take.returning(trackers.c.uid))
            if uid is None:
                return None
            versions.require_current(connection)
            tracker = connection.execute(_DESCRIPTIONS.where(trackers.c.uid == uid)).one()
            saved = connection.execute(select(snapshots).where(snapshots.c.uid == uid)).first()
            own_log = select(log).where(log.c.uid == uid).order_by(log.c.revision)
            rows = connection.execute(own_log.where(log.c.revision > (saved.revision if saved else 0))).all()
            ids = connection.execute(own_log.with_only_columns(log.c.request_id, log.c.revision)).all()
        description = _description(tracker)
        if isinstance(description, Damaged):
            raise DataLoss(description.fault)
        snapshot = _snapshot(saved) if saved else None
        entries = [_log_entry(row) for row in rows]
        first = snapshot.revision + 1 if snapshot else 1
        if [entry.revision for entry in entries] != list(range(first, tracker.revision + 1)):
            raise DataLoss(f"the tracker's stored log lacks some of revisions {first} to {tracker.revision}")
        revisions = {request_id: revision for request_id, revision in ids if request_id}
        return Acquired(description, tracker.epoch, tracker.revision, snapshot, entries, revisions)

    def log_entry(self, uid: str, revision: int) -> LogEntry:
        with self._database.transaction() as connection:
            row = connection.execute(select(log).where(log.c.uid == uid, log.c.revision == revision)).first()
        if row is None:
            raise DataLoss(f"the tracker's stored log lacks revision {revision}")
        return _log_entry(row)

    def environment_of_event(self, uid: str, event_id: str) -> int | None:
        query = select(events.c.environment).where(events.c.uid == uid, events.c.event_id == event_id)
        with self._database.transaction() as connection:
            return connection.scalar(query)

    def oldest_front(self, uid: str) -> int | None:
        with self._database.transaction() as connection:
            return connection.scalar(select(func.min(history.c.environment)).where(history.c.uid == uid))

    def fronts(self, uid: str, environments: range) -> list[bytes]:
        """Each of those environments must have finished and still be kept."""
        is_wanted = history.c.environment.between(environments.start, environments.stop - 1)
        query = select(history.c.environment, history.c.front).where(history.c.uid == uid, is_wanted)
        with self._database.transaction() as connection:
            stored = {row.environment: row.front for row in connection.execute(query)}
        return [unseal(stored.get(number), uid, f"front {number}") for number in environments]

    def commit(self, all_writes: Sequence[Writes]) -> set[str]:
        """One transaction. Returns the uids for which nothing was written, as they have a new owner."""
        with self._database.transaction() as connection:
            # One order for everybody, so that two transactions never wait for each other's rows.
            in_order = sorted(all_writes, key=lambda writes: writes.uid)
            return {writes.uid for writes in in_order if not write(connection, writes)}


def _description(row: Row[*tuple[Any, ...]]) -> Description | Damaged:
    try:
        definition = unseal(row.definition, row.uid, "definition")
        return Description(
            row.name, row.uid, definition, unseal(row.status, row.uid, f"status {row.revision}")
        )
    except DataLoss as error:
        return Damaged(row.name, row.uid, str(error))


def _snapshot(row: Row[*tuple[Any, ...]]) -> Snapshot:
    return Snapshot(row.revision, unseal(row.snapshot, row.uid, f"snapshot {row.revision}"))


def _log_entry(row: Row[*tuple[Any, ...]]) -> LogEntry:
    request = unseal(row.request, row.uid, f"request {row.revision}")
    response = unseal(row.response, row.uid, f"response {row.revision}")
    return LogEntry(row.revision, row.request_id, request, response)
