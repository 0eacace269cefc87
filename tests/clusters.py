"""A cluster of real `dmo node` and `dmo serve` processes on loopback, for tests and benchmarks.

with Postgres() as postgres, Cluster(postgres.new_database(), folder, nodes=4) as cluster:
    client = connect(cluster.target())
"""

import json
import os
import re
import secrets
import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil

from tests.gateway.support import scrape
from tests.postgres import family, free_port, send
from tests.servers import DMO
from tests.store.support import sql


def wait_until(condition, what, seconds=180):
    """Returns what the condition gave."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


class Member:
    """One command and all that it starts, as a container would hold them."""

    def __init__(self, log, arguments, environment):
        self.log, self._command, self._environment = log, [*DMO, *arguments], environment
        self.start()

    def start(self):
        self._known = set()
        with self.log.open("a") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._environment, start_new_session=True
            )

    @property
    def is_running(self):
        return self.process.poll() is None

    def output(self):
        """Since its last start."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def processes(self):
        """Also those that it has left as orphans, if they were ever seen."""
        seen = family(self.process.pid) if self.is_running else []
        self._known = {process for process in (*self._known, *seen) if process.is_running()}
        return list(self._known)

    def named(self, prefix):
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                found += [process] if " ".join(process.cmdline()).startswith(prefix) else []
        return sorted(found, key=lambda process: process.pid)

    def kill(self):
        # Stopped first, so that none can start another meanwhile.
        send(signal.SIGSTOP, self.processes())
        send(signal.SIGKILL, self.processes())
        self.process.wait()

    def stop(self):
        send(signal.SIGCONT, self.processes())
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        self.kill()


class Cluster:
    """The first node is the head, and the gateways attach to it. Whatever ends is started again."""

    def __init__(self, store_url, folder, nodes=3, gateways=1, cpus=1, flags=()):
        self.store_url, self._folder, self._cpus, self._flags = store_url, folder, cpus, flags
        self._size = nodes
        self.environment = {**os.environ, "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self._head_port = free_port()
        self.head_address = f"127.0.0.1:{self._head_port}"
        self.ports = [free_port() for _ in range(gateways)]
        self.nodes, self.gateways = [], []
        self._is_over, self.lock = threading.Event(), threading.RLock()
        self._supervisor = threading.Thread(target=self._supervise)

    def __enter__(self):
        self._supervisor.start()
        try:
            head = self.add_node()
            wait_until(lambda: "is up" in head.output(), "the head")
            for _ in range(self._size - 1):
                self.add_node()
            for port in self.ports:
                where = ["--ray-address", self.head_address, "--store", self.store_url]
                arguments = ["serve", "--port", str(port), "--http-port", "0", *where, *self._flags]
                self.gateways.append(self._member(f"gateway-{len(self.gateways)}", arguments))
            self.wait_until_whole()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._is_over.set()
        self._supervisor.join()
        for member in (*self.gateways, *reversed(self.nodes)):
            member.stop()

    def target(self, first=0):
        """Every gateway, for a client that tries that one first."""
        ports = self.ports[first % len(self.ports) :] + self.ports[: first % len(self.ports)]
        return "ipv4:" + ",".join(f"127.0.0.1:{port}" for port in ports)

    def add_node(self):
        role = ["--join", self.head_address] if self.nodes else ["--port", str(self._head_port)]
        self.nodes.append(self._member(f"node-{len(self.nodes)}", ["node", "--cpus", str(self._cpus), *role]))
        return self.nodes[-1]

    def remove_node(self, node):
        with self.lock:
            self.nodes.remove(node)
        node.stop()

    def actor_processes(self):
        return [process for node in self.nodes for process in node.named("ray::OptimizerActor")]

    def actors_in_use(self, gateway):
        """Their names, as that gateway has logged them."""
        names = set()
        for line in gateway.output().splitlines():
            with suppress(ValueError):
                match json.loads(line):
                    case {"event": "actor serving", "actor": name}:
                        names.add(name)
                    case {"event": "actor lost", "actor": name}:
                        names.discard(name)
        return frozenset(names)

    def metric(self, name, gateway=0):
        return scrape(re.search(r"dashboard at (\S+)", self.gateways[gateway].output())[1])[name,]

    def epochs(self):
        """How often each tracker has been loaded, by its resource name."""
        return dict(sql(self.store_url, "SELECT 'trackers/' || name, epoch FROM trackers"))

    def is_whole(self):
        return all(
            gateway.is_running
            and "serving at" in gateway.output()
            and len(self.actors_in_use(gateway)) == self._cpus * len(self.nodes)
            for gateway in self.gateways
        )

    def wait_until_whole(self):
        wait_until(self.is_whole, f"all actors; the logs are in {self._folder}")

    def _member(self, name, arguments):
        return Member(self._folder / f"{name}.log", arguments, self.environment)

    def _supervise(self):
        while not self._is_over.wait(1):
            with self.lock:
                for member in (*self.nodes, *self.gateways):
                    member.processes()
                    if not member.is_running:
                        member.kill()
                        member.start()
