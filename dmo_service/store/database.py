"""Connecting to the database."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Engine, StaticPool, create_engine, event, make_url

IN_MEMORY = "sqlite://"
_LOCK_TIMEOUT_SECONDS = 20


def sqlite_url(folder: Path) -> str:
    return URL.create("sqlite", database=str(folder.resolve() / "dmo.sqlite3")).render_as_string()


def is_sqlite(url: str) -> bool:
    return make_url(url).get_backend_name() == "sqlite"


def connect(url: str) -> Engine:
    if not is_sqlite(url):
        return create_engine(url, pool_pre_ping=True)
    engine = create_engine(
        url, poolclass=StaticPool, connect_args={"timeout": _LOCK_TIMEOUT_SECONDS, "check_same_thread": False}
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # FULL: what was acknowledged also survives a power cut.
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
