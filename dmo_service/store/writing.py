"""One tracker's part of a commit."""

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from dmo_service.store.checksums import seal
from dmo_service.store.records import Writes
from dmo_service.store.schema import definitions, events, history, log, snapshots, trackers

# Built once, as they run with every request.
_IS_OWNED = (
    (trackers.c.uid == bindparam("owned_uid"))
    & (trackers.c.epoch == bindparam("owned_epoch"))
    & (trackers.c.revision == bindparam("owned_revision"))
)
_CHECK_OWNER = select(trackers.c.uid).where(_IS_OWNED)
_WRITE_STATUS = update(trackers).where(_IS_OWNED)
_APPEND_LOG, _APPEND_HISTORY, _APPEND_EVENTS = insert(log), insert(history), insert(events)
_PRUNE_LOG, _PRUNE_HISTORY, _PRUNE_EVENTS = (
    delete(column.table).where(column.table.c.uid == bindparam("uid"), column < bindparam("oldest"))
    for column in (log.c.revision, history.c.environment, events.c.environment)
)


def write(connection: Connection, writes: Writes) -> bool:
    """Writes nothing, and returns False, if the tracker is no longer the writer's."""
    uid = writes.uid
    owner = {"owned_uid": uid, "owned_epoch": writes.epoch, "owned_revision": writes.stored_revision}
    if writes.status is None:
        return connection.scalar(_CHECK_OWNER, owner) is not None
    # This also locks the row, so that nobody can take the tracker over until the transaction ends.
    status = seal(writes.status, uid, f"status {writes.revision}")
    if not connection.execute(
        _WRITE_STATUS, {**owner, "status": status, "revision": writes.revision}
    ).rowcount:
        return False
    if writes.definition is not None:
        definition = seal(writes.definition, uid, "definition")
        connection.execute(update(definitions).where(definitions.c.uid == uid), {"definition": definition})
    if writes.snapshot:
        revision, snapshot = writes.snapshot
        snapshot = seal(snapshot, uid, f"snapshot {revision}")
        connection.execute(delete(snapshots).where(snapshots.c.uid == uid))
        connection.execute(insert(snapshots), {"uid": uid, "revision": revision, "snapshot": snapshot})
    _append(connection, writes)
    for prune, oldest in (
        (_PRUNE_LOG, writes.oldest_revision),
        (_PRUNE_HISTORY, writes.oldest_front),
        (_PRUNE_EVENTS, writes.oldest_event),
    ):
        if oldest > 0:
            connection.execute(prune, {"uid": uid, "oldest": oldest})
    return True


def _append(connection: Connection, writes: Writes) -> None:
    uid = writes.uid
    entries = [
        {
            "revision": revision,
            "request_id": request_id,
            "request": seal(request, uid, f"request {revision}"),
            "response": seal(response, uid, f"response {revision}"),
        }
        for revision, request_id, request, response in writes.log
    ]
    fronts = [
        {"environment": number, "front": seal(front, uid, f"front {number}")}
        for number, front in writes.fronts.items()
    ]
    event_ids = [{"event_id": key, "environment": number} for key, number in writes.events.items()]
    for append, rows in ((_APPEND_LOG, entries), (_APPEND_HISTORY, fronts), (_APPEND_EVENTS, event_ids)):
        if rows:
            connection.execute(append, [{"uid": uid, **row} for row in rows])
