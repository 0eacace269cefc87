"""Keeping actors on every node that has cores. All gateways do this, and share the same actors."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import ray
import structlog
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from dmo_service import build
from dmo_service.cluster.actor import OptimizerActor
from dmo_service.config import CannotStart
from dmo_service.store.database import is_sqlite

Node = dict[str, Any]

_WHY_NOT_SQLITE = (
    "SQLite is a file on one machine: other nodes cannot reach it, and its locking fails on a network "
    "file system. Give a PostgreSQL URL with --store"
)

log = structlog.get_logger()


class NodeLost(Exception):
    """The cluster has written off the node that this process is attached to."""


class Roster:
    """Its methods wait for the Ray head, without end if that has gone."""

    def __init__(self, store_url: str, actors_per_node: int | None) -> None:
        self._store_url, self._actors_per_node = store_url, actors_per_node
        self._is_sqlite = is_sqlite(store_url)
        self._build = build.fingerprint()
        # Actors outlive gateways. One with other code, or on another store, has another name.
        self._prefix = f"{self._build}-{hashlib.sha256(store_url.encode()).hexdigest()[:4]}-"
        self._own_node = ray.get_runtime_context().get_node_id()
        self._refused_nodes: set[str] = set()
        if self._is_sqlite and (count := len(_live_nodes())) > 1:
            raise CannotStart(f"the Ray cluster has {count} nodes, but {_WHY_NOT_SQLITE}")

    def refresh(self, except_for: Collection[str]) -> dict[str, Any]:
        """Starts the actors that are missing, and returns handles by name."""
        handles = {}
        for name, node_id in self._wanted().items():
            if name not in except_for:
                on_node = NodeAffinitySchedulingStrategy(node_id, soft=False)
                handles[name] = OptimizerActor.options(  # type: ignore[attr-defined]
                    name=name, get_if_exists=True, lifetime="detached", scheduling_strategy=on_node
                ).remote(self._store_url, self._build)
        # A gateway that was told to start more has made others. Using them too keeps placement the same.
        for name in ray.util.list_named_actors():
            if name.startswith(self._prefix) and name not in handles and name not in except_for:
                with suppress(ValueError):  # it has just died
                    handles[name] = ray.get_actor(name)
        return handles

    def _wanted(self) -> dict[str, str]:
        """The node of each actor."""
        nodes = _live_nodes()
        if self._own_node not in nodes:
            raise NodeLost
        cores = {node_id: int(node["Resources"].get("CPU", 0)) for node_id, node in nodes.items()}
        if self._is_sqlite:
            for node_id in nodes.keys() - self._refused_nodes - {self._own_node}:
                self._refused_nodes.add(node_id)
                log.error("a node has joined and will not be used", node=node_id, cause=_WHY_NOT_SQLITE)
            cores = {self._own_node: max(1, cores[self._own_node])}
        return {
            f"{self._prefix}{node_id[:12]}-{number}": node_id
            for node_id, count in cores.items()
            if count
            for number in range(self._actors_per_node or count)
        }


def _live_nodes() -> dict[str, Node]:
    return {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}  # type: ignore[no-untyped-call]
