"""Faults, each done to processes that the cluster's fixture started. Each returns the clients' wait."""

import signal
import time

from dmo_service.cluster import placement
from tests.clusters import wait_until
from tests.postgres import send


class Faults:
    def __init__(self, cluster, postgres, crew, rng):
        self._cluster, self._postgres, self._crew, self._rng = cluster, postgres, crew, rng

    def kill_actor(self):
        send(signal.SIGKILL, [self._rng.choice(wait_until(self._cluster.actor_processes, "an actor"))])
        return self._crew.wait_for_all()

    def kill_gateway(self):
        return self._kill(self._rng.choice(self._cluster.gateways))

    def kill_node(self):
        return self._kill(self._rng.choice(self._cluster.nodes[1:]))

    def kill_head(self):
        return self._kill(self._cluster.nodes[0])

    def freeze_node(self):
        """It wakes once its trackers have new owners, and carries on with the requests that it had."""
        self._cluster.wait_until_whole()
        frozen = self._rng.choice(self._cluster.nodes[1:]).processes()
        send(signal.SIGSTOP, frozen)
        try:
            return self._crew.wait_for_all()
        finally:
            send(signal.SIGCONT, frozen)

    def restart_database(self):
        self._postgres.crash()
        self._postgres.start()
        return self._crew.wait_for_all()

    def join_node(self):
        """The seconds from its command's start until it has served its whole share, and that share."""
        cluster, started = self._cluster, time.monotonic()
        known, epochs = cluster.actors_in_use(cluster.gateways[0]), cluster.epochs()
        cluster.add_node()
        cluster.wait_until_whole()
        self._crew.wait_for_all()
        seconds, actors = time.monotonic() - started, cluster.actors_in_use(cluster.gateways[0])
        share = {name for name in epochs if placement.home(name, actors) not in known}
        assert {name for name, epoch in cluster.epochs().items() if epoch > epochs[name]} == share
        return seconds, share

    def _kill(self, member):
        with self._cluster.lock:
            member.kill()
        return self._crew.wait_for_all()
