"""A throwaway `dmo serve` in a process of its own."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from dmo_service.config import CannotStart


@contextmanager
def started() -> Iterator[str]:
    """Gives the server's address."""
    typer.echo("Starting the service. The first start also compiles its numerical code, which takes longer.")
    # So that the server is stopped and its data removed then too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    # Settings meant for a real server must not lead the demo to its store or its cluster.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DMO_")}
    with tempfile.TemporaryDirectory(prefix="dmo-demo-") as data:
        command = [sys.executable, "-m", "dmo_service", "serve", "--data", data, "--actors", "1"]
        command += ["--port", "0", "--http-port", "0", "--log-level", "warning"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
            try:
                assert server.stdout
                serving, dashboard = server.stdout.readline(), server.stdout.readline()
                if not dashboard:
                    raise CannotStart("the service did not start")
                typer.echo(serving + dashboard)
                yield serving.split()[-1]
            finally:
                server.terminate()
                server.wait()
