"""Alembic runs this for `versions.migrate`."""

from alembic import context

from dmo_service.store.versions import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
