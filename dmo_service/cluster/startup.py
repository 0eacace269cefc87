"""What a gateway does to the store before it starts or joins Ray."""

from contextlib import closing
from pathlib import Path

from dmo_client.errors import DmoError, InvalidArgument
from dmo_service.config import CannotStart
from dmo_service.store import database
from dmo_service.store.store import Store


def prepare_store(url: str | None, folder: Path) -> str:
    """Creates or migrates the store at `url`, or else a SQLite one in `folder`. Returns its URL."""
    try:
        if url and database.is_sqlite(url):
            raise InvalidArgument("give a postgresql:// URL; for SQLite, give its folder with --data")
    except InvalidArgument as error:
        raise CannotStart(f"--store: {error}") from None
    place = database.describe(url) if url else folder
    try:
        if not url:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            url = database.sqlite_url(folder)
        with closing(Store(url)) as store:
            store.prepare()
    except (OSError, DmoError) as error:
        raise CannotStart(f"cannot keep data in {place}: {error}") from None
    return url
