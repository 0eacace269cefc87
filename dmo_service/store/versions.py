"""The store's format version, and the migrations that raise it."""

from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table, update

from dmo_client.errors import FailedPrecondition
from dmo_service.store.schema import trackers

FORMAT_VERSION = 1
"""Also the revision of the last file in migrations/versions."""
VERSION_TABLE = "format_version"

_STORED_VERSION = select(table(VERSION_TABLE, column("version_num")))


def stored_version(connection: Connection) -> int:
    """0 for an empty database."""
    return int(connection.scalar(_STORED_VERSION) or 0) if inspect(connection).has_table(VERSION_TABLE) else 0


def require_current(connection: Connection) -> None:
    version = int(connection.scalar(_STORED_VERSION) or 0)
    if version != FORMAT_VERSION:
        raise wrong_version(version)


def wrong_version(version: int) -> FailedPrecondition:
    advice = "a newer release has written it: run that one" if version > FORMAT_VERSION else "restart dmo"
    return FailedPrecondition(
        f"the store has format {version}, and this release uses format {FORMAT_VERSION}; {advice}"
    )


def migrate(connection: Connection, version: int) -> None:
    """Runs the migrations up to that version, inside the caller's transaction."""
    # Imported here, as most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, str(version))
    # Any actor of the last release that still runs loses its trackers, and cannot acquire them again.
    connection.execute(update(trackers).values(epoch=trackers.c.epoch + 1))
