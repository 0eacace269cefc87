"""PostgreSQL connections that never wait without end."""

import math
from typing import Any

import psycopg
from sqlalchemy import URL, Engine, create_engine, event

# The server's own timeout comes first if it can, as it says more.
_EXTRA_SECONDS = 1.0


class _ImpatientConnection(psycopg.Connection[Any]):
    """Gives up on a silent server. TCP cannot: a frozen server's kernel still acknowledges packets."""

    patience: float | None = None

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().wait(gen, timeout=self.patience)
        except psycopg.OperationalError:
            # Its answer may still come, so the connection is of no more use.
            self.close()
            raise


def connect(url: URL, patience: float) -> Engine:
    engine = create_engine(url, pool_size=1, isolation_level="READ COMMITTED")

    @event.listens_for(engine, "do_connect")
    def open_connection(_dialect: object, _record: object, args: Any, given: dict[str, Any]) -> Any:
        defaults: dict[str, Any] = {"connect_timeout": math.ceil(patience), "application_name": "dmo"}
        connection = _ImpatientConnection.connect(*args, **defaults | given, client_encoding="utf8")
        connection.patience = patience + _EXTRA_SECONDS
        milliseconds = round(1000 * patience)
        # A frozen owner's locks end before whoever takes its trackers over has given up waiting for them.
        connection.execute(
            f"SET statement_timeout = {milliseconds};"
            f"SET idle_in_transaction_session_timeout = {milliseconds // 2}"
        )
        connection.commit()
        return connection

    return engine
