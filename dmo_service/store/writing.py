"""One tracker's part of a commit."""

from typing import Any

from sqlalchemy import ClauseElement, Connection, bindparam, delete, func, insert, select, update

from dmo_service.store.checksums import seal
from dmo_service.store.records import Writes
from dmo_service.store.schema import definitions, events, history, log, snapshots, trackers

_IS_OWNED = (
    (trackers.c.uid == bindparam("uid"))
    & (trackers.c.epoch == bindparam("epoch"))
    & (trackers.c.revision == bindparam("stored_revision"))
)
_CHECK_OWNER = select(trackers.c.uid).where(_IS_OWNED)
_WRITE_STATUS = (
    update(trackers).where(_IS_OWNED).values(status=bindparam("status"), revision=bindparam("revision"))
)
_WRITE_DEFINITION = (
    update(definitions)
    .where(definitions.c.uid == bindparam("uid"))
    .values(definition=bindparam("definition"))
)
_DROP_SNAPSHOT = delete(snapshots).where(snapshots.c.uid == bindparam("uid"))
_ADD_SNAPSHOT, _ADD_ENTRY, _ADD_FRONT, _ADD_EVENT = map(insert, (snapshots, log, history, events))
_PRUNE_LOG = delete(log).where(log.c.uid == bindparam("uid"), log.c.revision < bindparam("oldest"))
_PRUNE_HISTORY, _PRUNE_EVENTS = (
    delete(table).where(table.c.uid == bindparam("uid"), table.c.environment < bindparam("oldest"))
    for table in (history, events)
)
_FIRST_FRONT, _FIRST_EVENT = (
    select(func.min(table.c.environment)).where(table.c.uid == bindparam("uid"))
    for table in (history, events)
)
_COMPILED: dict[tuple[ClauseElement, str], str] = {}


def write(connection: Connection, writes: Writes) -> bool:
    """Writes nothing, and returns False, if the tracker is no longer the writer's."""
    uid, dialect, cursor = writes.uid, connection.dialect, connection.connection.cursor()

    def run(statement: ClauseElement, **values: object) -> Any:
        # On the driver's cursor, as SQLAlchemy's execution would double the cost of every commit.
        if (key := (statement, dialect.name)) not in _COMPILED:
            _COMPILED[key] = str(statement.compile(dialect=dialect))
        return cursor.execute(_COMPILED[key], {"uid": uid, **values})

    owner = {"epoch": writes.epoch, "stored_revision": writes.stored_revision}
    if writes.status is None:
        return bool(run(_CHECK_OWNER, **owner).fetchall())
    # This also locks the row, so that nobody can take the tracker over until the transaction ends.
    status = seal(writes.status, uid, f"status {writes.revision}")
    if not run(_WRITE_STATUS, **owner, status=status, revision=writes.revision).rowcount:
        return False
    if writes.definition is not None:
        run(_WRITE_DEFINITION, definition=seal(writes.definition, uid, "definition"))
    if writes.snapshot:
        revision, snapshot = writes.snapshot
        run(_DROP_SNAPSHOT)
        run(_ADD_SNAPSHOT, revision=revision, snapshot=seal(snapshot, uid, f"snapshot {revision}"))
    for revision, request_id, request, response in writes.log:
        request = seal(request, uid, f"request {revision}")
        response = seal(response, uid, f"response {revision}")
        run(_ADD_ENTRY, revision=revision, request_id=request_id, request=request, response=response)
    for number, front in writes.fronts.items():
        run(_ADD_FRONT, environment=number, front=seal(front, uid, f"front {number}"))
    for event_id, number in writes.events.items():
        run(_ADD_EVENT, event_id=event_id, environment=number)
    if writes.oldest_revision > 0:
        run(_PRUNE_LOG, oldest=writes.oldest_revision)
    for find_first, prune, oldest in (
        (_FIRST_FRONT, _PRUNE_HISTORY, writes.oldest_front),
        (_FIRST_EVENT, _PRUNE_EVENTS, writes.oldest_event),
    ):
        if oldest > 0 and (first := run(find_first).fetchall()[0][0]) is not None:
            run(prune, oldest=min(oldest, first + writes.most_pruned))
    return True
