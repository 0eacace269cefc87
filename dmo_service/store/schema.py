"""The tables, as the last migration leaves them."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, LargeBinary, MetaData, String, Table

metadata = MetaData()


def _owner() -> Column[str]:
    return Column("uid", ForeignKey("trackers.uid", ondelete="CASCADE"), primary_key=True)


# Written by every mutation, so it is kept small.
trackers = Table(
    "trackers",
    metadata,
    Column("uid", String, primary_key=True),
    # Ordered by code point in either database.
    Column("name", String().with_variant(String(collation="C"), "postgresql"), nullable=False, unique=True),
    # Raised by whoever loads the tracker. Only the holder of the latest epoch may serve it.
    Column("epoch", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("status", LargeBinary, nullable=False),
)

definitions = Table("definitions", metadata, _owner(), Column("definition", LargeBinary, nullable=False))

snapshots = Table(
    "snapshots",
    metadata,
    _owner(),
    Column("revision", BigInteger, nullable=False),
    Column("snapshot", LargeBinary, nullable=False),
)

# Recent mutations: replayed after the snapshot, and looked up to answer retries.
log = Table(
    "log",
    metadata,
    _owner(),
    Column("revision", BigInteger, primary_key=True),
    Column("request_id", String, nullable=False),
    Column("request", LargeBinary, nullable=False),
    Column("response", LargeBinary, nullable=False),
)

history = Table(
    "history",
    metadata,
    _owner(),
    Column("environment", BigInteger, primary_key=True),
    Column("front", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    _owner(),
    Column("event_id", String, primary_key=True),
    Column("environment", BigInteger, nullable=False),
    Index("events_by_environment", "uid", "environment"),
)
