"""Format 1: trackers with their definitions, snapshots, logs, histories and events."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, ForeignKey, LargeBinary, String

revision = "1"
down_revision = None


def upgrade() -> None:
    name = String().with_variant(String(collation="C"), "postgresql")
    op.create_table(
        "trackers",
        Column("uid", String, primary_key=True),
        Column("name", name, nullable=False, unique=True),
        *_required(epoch=BigInteger, revision=BigInteger, status=LargeBinary),
    )
    _create_owned("definitions", *_required(definition=LargeBinary))
    _create_owned("snapshots", *_required(revision=BigInteger, snapshot=LargeBinary))
    _create_owned(
        "log",
        Column("revision", BigInteger, primary_key=True),
        *_required(request_id=String, request=LargeBinary, response=LargeBinary),
    )
    _create_owned(
        "history", Column("environment", BigInteger, primary_key=True), *_required(front=LargeBinary)
    )
    _create_owned("events", Column("event_id", String, primary_key=True), *_required(environment=BigInteger))
    op.create_index("events_by_environment", "events", ["uid", "environment"])


def _required(**kinds: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _create_owned(table: str, *columns: Column[Any]) -> None:
    owner = Column("uid", String, ForeignKey("trackers.uid", ondelete="CASCADE"), primary_key=True)
    op.create_table(table, owner, *columns)
