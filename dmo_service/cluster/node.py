"""One node of a Ray cluster. Unlike `ray start`, it demands a token and contacts nothing but its peers."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import structlog

from dmo_service.cluster import runtime, scratch
from dmo_service.config import SHORTEST_TOKEN, CannotStart

_OBJECT_STORE_BYTES = 512 * 2**20
_CHECK_SECONDS = 0.2

log = structlog.get_logger()


@contextmanager
def running(ip: str, head: str | None, port: int, cpus: int | None) -> Iterator[Any]:
    """Joins the cluster whose head is at `head`; without one, is itself the head, on `port`."""
    if len(os.environ.get("RAY_AUTH_TOKEN", "")) < SHORTEST_TOKEN:
        raise CannotStart(
            f"whoever reaches a Ray node can run code on it: set RAY_AUTH_TOKEN to a secret of at least "
            f"{SHORTEST_TOKEN} characters, the same on every node"
        )
    with scratch.folder() as folder:
        runtime.confine(folder)
        from ray._private.node import Node
        from ray._private.parameter import RayParams

        role: dict[str, Any] = {"gcs_address": head}
        if head is None:
            # The head hands its configuration to the nodes that join.
            role = {"gcs_server_port": port, "_system_config": dict(runtime.SYSTEM_CONFIG)}
        parameters = RayParams(
            node_ip_address=ip,
            temp_dir=folder,
            num_cpus=cpus,
            # Given, so that Ray asks no metadata service about accelerators.
            num_gpus=0,
            resources={"TPU": 0},
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            **role,
        )
        try:
            node = Node(parameters, head=head is None, shutdown_at_exit=False)
        except Exception as error:  # Ray raises a plain one when the head goes meanwhile
            raise CannotStart(f"cannot {f'join {head}' if head else 'start a head'}: {error}") from error
        try:
            yield node
        finally:
            node.kill_all_processes(check_alive=False, allow_graceful=True, wait=True)


def supervise(node: Any, command: Sequence[str]) -> int:
    """Runs `command`, if any, beside the node, until a signal comes or either ends. Gives the exit status."""
    is_stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: is_stopping.set())
    environment = os.environ | {"DMO_RAY_ADDRESS": node.address, runtime.OWN_NODE_VARIABLE: node.temp_dir}
    try:
        child = subprocess.Popen(command, env=environment) if command else None
    except OSError as error:
        raise CannotStart(f"cannot run {command[0]}: {error.strerror}") from error
    status = 0
    while not (status or is_stopping.wait(_CHECK_SECONDS)):
        if child and child.poll() is not None:
            break
        if dead := [kind for kind, _ in node.dead_processes()]:
            log.error("a process of this Ray node has ended", processes=dead)
            status = 1
    if child:
        # First, as a gateway needs its node to answer the requests in hand.
        child.terminate()
        status = abs(child.wait()) or status
    return status
