"""Starting a private Ray on loopback, or joining a cluster.

Ray reads its environment when it is imported, so nothing may import it before `running` is entered.
"""

import logging
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import structlog

from dmo_service.cluster import scratch
from dmo_service.config import CannotStart

NAMESPACE = "dmo"
OWN_NODE_VARIABLE = "DMO_NODE_FOLDER"
"""How `dmo node` tells the command beside it which node is its own."""

# Actors share the cores, so none may start a pool of numerical threads.
SINGLE_THREADED = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_ALWAYS = {
    # Despite its name, this works on Linux too: Ray takes the address that it is given, or that of the node
    # it joins. Otherwise it looks for a route to an outside host.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the current folder and start its workers in that copy.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # After a shutdown, a late call would start a new Ray with its defaults.
    "RAY_ENABLE_AUTO_CONNECT": "0",
    **SINGLE_THREADED,
}
_EMBEDDED = {
    "RAY_AUTH_MODE": "token",
    "RAY_ROTATION_MAX_BYTES": str(10 * 2**20),
    "RAY_ROTATION_BACKUP_COUNT": "2",
}
SYSTEM_CONFIG = {
    # Ray gives its workers a low priority, at which a simulator on the same machine starves the actors.
    "worker_niceness": 0,
    # Ray's records of past calls would grow for as long as the service runs.
    "task_events_report_interval_ms": 0,
    "enable_timeline": False,
    "enable_metrics_collection": False,
    # Each process would log its statistics every minute.
    "event_stats_print_interval_ms": 0,
}
_OBJECT_STORE_BYTES = 256 * 2**20


@contextmanager
def running(address: str | None = None, cpus: int | None = None) -> Iterator[None]:
    """Connects to the cluster at `address`, or starts one of `cpus` cores that ends with the block."""
    with scratch.folder() as folder:
        if address is None:
            isolate(folder)
        elif "RAY_AUTH_TOKEN" in os.environ:
            os.environ["RAY_AUTH_MODE"] = "token"
        os.environ.update(_ALWAYS)
        import ray

        try:
            if address is None:
                _start(cpus)
            else:
                _join(address)
            yield
        finally:
            ray.shutdown(wait_for_processes=True)


def abandon(cause: str) -> NoReturn:
    """Ends the process at once, for its supervisor to start again. All that it acknowledged is stored.

    A process cannot join Ray anew once its cluster has gone, and Ray's shutdown would wait for the head.
    """
    structlog.get_logger().critical("Ray is lost: exiting, to be restarted", cause=cause)
    os._exit(1)


def isolate(folder: str) -> None:
    """Makes any Ray that this process starts keep to loopback and to `folder`, under a token of its own."""
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    confine(folder)


def confine(folder: str) -> None:
    """As `isolate`, under the token in RAY_AUTH_TOKEN. A node that is given an address listens there."""
    if "ray" in sys.modules and os.environ.get("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER") != "0":
        raise CannotStart("Ray was imported before it could be confined to loopback")
    os.environ.update(_ALWAYS | _EMBEDDED, RAY_TMPDIR=folder)
    from ray._private.node import Node

    # That process probes cloud metadata addresses even with usage statistics off, and no setting stops it.
    if not hasattr(Node, "start_api_server"):
        raise CannotStart("this version of Ray cannot be kept from contacting outside hosts")
    Node.start_api_server = lambda self, **_: None  # type: ignore[method-assign]
    # The autoscaler has nothing to scale, and logs as much every few seconds. `ray.init` has no flag for it.
    Node.start_monitor = lambda self: None  # type: ignore[method-assign]


def _start(cpus: int | None) -> None:
    import ray

    ray.init(
        address="local",
        namespace=NAMESPACE,
        num_cpus=cpus,
        # Given, so that Ray asks no metadata service about accelerators.
        num_gpus=0,
        resources={"TPU": 0},
        include_dashboard=False,
        object_store_memory=_OBJECT_STORE_BYTES,
        logging_level=logging.ERROR,
        _node_ip_address="127.0.0.1",
        _system_config=SYSTEM_CONFIG,
    )


def _join(address: str) -> None:
    import ray

    try:
        ray.init(
            address=address,
            namespace=NAMESPACE,
            logging_level=logging.ERROR,
            # Left to itself, Ray attaches to any node in the process table, the head first, and aborts
            # if that node's socket is in another container.
            _temp_dir=os.environ.get(OWN_NODE_VARIABLE),
        )
    except (ConnectionError, ValueError) as error:
        raise CannotStart(f"cannot join the Ray cluster at {address}: {error}") from error
