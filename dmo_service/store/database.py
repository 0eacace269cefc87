"""Connecting to the database. Everything that differs between SQLite and PostgreSQL is here."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from dmo_client.errors import DataLoss, InvalidArgument, Unavailable

IN_MEMORY = "sqlite://"

_SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    # What was acknowledged also survives a power cut.
    "synchronous = FULL",
    "foreign_keys = ON",
    # Debian's build would write zeros over every pruned log entry and old snapshot.
    "secure_delete = FAST",
    # One huge transaction must not leave a huge write-ahead log behind.
    f"journal_size_limit = {16 * 2**20}",
)
_POSTGRESQL_CORRUPTION = ("XX001", "XX002")  # of data, and of an index
_ADVISORY_LOCK = int.from_bytes(b"dmo")


def sqlite_url(folder: Path) -> str:
    return URL.create("sqlite", database=str(folder.resolve() / "dmo.sqlite3")).render_as_string()


def parse(url: str) -> URL:
    """Its errors quote nothing of the URL: in a malformed one, any part may be a piece of the password."""
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.drivername == "sqlite":
        return parsed
    if parsed and parsed.drivername in ("postgres", "postgresql") and url.count("@") <= 1:
        return parsed.set(drivername="postgresql+psycopg")
    raise InvalidArgument(
        "the store's URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any @ in the user or the password written as %40"
    )


def is_sqlite(url: str) -> bool:
    return parse(url).drivername == "sqlite"


def describe(url: str) -> str:
    """Says where the store is, with nothing secret."""
    parsed = parse(url)
    if is_sqlite(url):
        return str(parsed.database)
    return str(URL.create("postgresql", host=parsed.host, port=parsed.port, database=parsed.database))


def connect(url: str, patience: float) -> Engine:
    """No statement waits much longer than `patience` seconds, for a lock or for an answer."""
    if not is_sqlite(url):
        from dmo_service.store import postgresql  # its driver is slow to import

        return postgresql.connect(parse(url), patience)
    options = {"timeout": patience, "check_same_thread": False}
    engine = create_engine(url, poolclass=StaticPool, paramstyle="named", connect_args=options)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


class Database:
    """Keeps its connection between transactions, as fetching it from the pool costs more than a small one."""

    def __init__(self, url: str, patience: float) -> None:
        self._engine = connect(url, patience)
        self._connection: Connection | None = None
        self._failures = (DBAPIError, self._engine.dialect.loaded_dbapi.Error)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Raises `DataLoss` if the database finds the rows in hand damaged, and then commits nothing.

        Any other failure of the database is `Unavailable`, and the transaction may still have been committed.
        """
        try:
            self._connection = self._connection or self._engine.connect()
            with self._connection.begin():
                yield self._connection
        except BaseException as error:
            self._release()
            if not isinstance(error, self._failures):
                raise
            # A new connection may reach a server that works, after a failover to a replica, say.
            if self._engine.dialect.name != "sqlite":
                self._engine.dispose()
            raise self._explained(error) from None

    def close(self) -> None:
        self._release()
        self._engine.dispose()

    def _release(self) -> None:
        """The pool then rolls back whatever a failed commit has left open."""
        connection, self._connection = self._connection, None
        if connection:
            with suppress(*self._failures):
                connection.close()

    def _explained(self, error: BaseException) -> DataLoss | Unavailable:
        # If the rollback has failed too, the first failure says why.
        while isinstance(error.__context__, self._failures):
            error = error.__context__
        # Later lines, and SQLAlchemy's own message, can quote whole rows.
        original = getattr(error, "orig", error)
        cause = str(original).partition("\n")[0]
        if isinstance(original, self._engine.dialect.loaded_dbapi.IntegrityError) or _is_corruption(original):
            return DataLoss(f"the database finds the stored rows damaged: {cause}")
        return Unavailable(f"the store cannot be used: {cause}")


def take_turn(connection: Connection) -> None:
    """As a transaction's first statement, waits until no other that did the same is still open."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))


def _is_corruption(error: object) -> bool:
    if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
        return True
    return getattr(error, "sqlstate", None) in _POSTGRESQL_CORRUPTION


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
