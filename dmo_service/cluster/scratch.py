"""The temporary folder for Ray's sockets and logs."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Not TMPDIR, as the path of a socket must be short.
_PARENT = Path("/tmp")
_PREFIX = "dmo-ray-"
_MARK = "in-use-while-locked"


@contextmanager
def folder(parent: Path = _PARENT) -> Iterator[str]:
    """A new folder that goes with the block. Those that this user's killed servers left are removed first."""
    for old in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if old.lstat().st_uid == os.getuid() and (old / _MARK).exists():
                with _locked(old):
                    shutil.rmtree(old)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as new,
        _locked(Path(new)),
    ):
        # Marked only once it is locked, so that nobody takes it for an abandoned one.
        Path(new, _MARK).touch()
        yield new


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The kernel lets go of this lock however the process ends."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
