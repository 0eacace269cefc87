"""A real `dmo serve` process."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

DMO = [sys.executable, "-m", "dmo_service"]


class Server:
    def __init__(self, data, *flags, port=0, environment=None, stderr=None):
        self.command = [*DMO, "serve", "--data", str(data), "--actors", "2", "--http-port", "0", *flags]
        self.port, self.stderr = port, stderr
        self.environment = {**os.environ, **(environment or {})}

    def start(self):
        """After the first time, on the same port."""
        self.process = subprocess.Popen(
            [*self.command, "--port", str(self.port)],
            stdout=subprocess.PIPE,
            stderr=self.stderr,
            text=True,
            env=self.environment,
            start_new_session=True,
        )
        self.announcement = self.process.stdout.readline()
        found = re.search(r"serving at (\S+:(\d+))", self.announcement)
        assert found, f"the server did not start: {self.announcement!r}"
        self.address, self.port = found[1], int(found[2])
        self.url = self.process.stdout.readline().removeprefix("dashboard at ").strip()
        return self

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, how=signal.SIGTERM):
        """Returns the processes that it left behind."""
        children = self.children()
        agents = [
            child for child in children if child.name().startswith(("ray::Dashboard", "ray::RuntimeEnv"))
        ]
        if how == signal.SIGINT:
            os.killpg(self.process.pid, how)  # as a terminal does it
        else:
            self.process.send_signal(how)
        self.process.wait(60)
        self.process.stdout.close()
        # Ray's two agents spend a minute trying to tell the dead head that their node has gone.
        for agent in agents if how == signal.SIGKILL else []:
            with suppress(psutil.NoSuchProcess):
                agent.kill()
        _, alive = psutil.wait_procs(children, 30 if how == signal.SIGKILL else 2)
        return [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()
