"""A real PostgreSQL server on loopback, in a folder that goes with it."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

# Debian keeps the server's programs off the path.
_DEBIAN = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
INITDB = shutil.which("initdb", path=os.pathsep.join([*_DEBIAN, os.environ["PATH"]]))
# The server refuses to run as root.
_NOBODY = 65534
_UNPRIVILEGED = (
    [] if os.getuid() else ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
)


def free_port():
    """Below those that the kernel hands out, so that no connection takes it while its server is down."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def family(pid):
    """A process and its descendants."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def send(how, processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)


class Postgres:
    def __init__(self, parent=None):
        self._parent = parent

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="dmo-postgres-", dir=self._parent)), free_port()
        if _UNPRIVILEGED:
            shutil.chown(self.folder, _NOBODY)
        command = [
            *_UNPRIVILEGED,
            INITDB,
            "--no-sync",
            "--auth=trust",
            "--username=dmo",
            "--encoding=UTF8",
            "--no-locale",
            ".",
        ]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        command = [self.program("postgres"), "-D", ".", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        log = self.folder / "log"
        with log.open("w") as errors:
            self.process = subprocess.Popen([*_UNPRIVILEGED, *command], cwd=self.folder, stderr=errors)
        while True:
            with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
                return
            assert self.process.poll() is None, f"PostgreSQL did not start: {log.read_text()}"
            time.sleep(0.05)

    def crash(self):
        """Stops without a checkpoint, so the next start recovers from the write-ahead log."""
        send(signal.SIGCONT, self.processes())
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def processes(self):
        return family(self.process.pid) if self.process.poll() is None else []

    def program(self, name):
        return Path(INITDB).resolve().with_name(name)

    def url(self, database):
        return f"postgresql://dmo@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"dmo_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)
