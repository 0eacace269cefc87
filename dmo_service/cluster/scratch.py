"""The temporary folder for Ray's sockets and logs."""

import fcntl
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Not TMPDIR, as the path of a socket must be short.
_PARENT = Path("/tmp")
_PREFIX = "dmo-ray-"
_MARK = "in-use-while-locked"
# Each of Ray's workers and drivers leaves several logs, named after its process id.
_PROCESS_LOG = re.compile(r"(?:worker-|python-core-|event_).*[-_](\d+)(?:\.\d+)?\.(?:log|out|err)(?:\.\d+)?")
_LOGS_KEPT_SECONDS = 3600.0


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
        is_over = threading.Event()
        threading.Thread(target=_keep_pruning, args=(Path(new), is_over), daemon=True).start()
        try:
            yield new
        finally:
            is_over.set()


def _keep_pruning(root: Path, is_over: threading.Event) -> None:
    """Removes the old logs of processes that have ended."""
    while not is_over.wait(_LOGS_KEPT_SECONDS / 10):
        with suppress(OSError):  # Ray has moved one meanwhile
            for file in root.rglob("*"):
                found = _PROCESS_LOG.fullmatch(file.name)
                if found and time.time() - file.stat().st_mtime > _LOGS_KEPT_SECONDS:
                    _remove_if_ended(file, int(found[1]))


def _remove_if_ended(log: Path, process_id: int) -> None:
    try:
        os.getsid(process_id)
    except ProcessLookupError:
        log.unlink()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The kernel lets go of this lock however the process ends."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
