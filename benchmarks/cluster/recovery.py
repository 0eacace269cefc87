"""How long clients wait after an actor is killed, and how soon a node that joins takes its share.

python -m benchmarks.cluster.recovery
"""

import random
import statistics
import tempfile
from pathlib import Path

from tests.cluster.crew import Crew
from tests.cluster.faults import Faults
from tests.clusters import Cluster
from tests.postgres import Postgres

TRACKERS, KILLS, JOINS = 20, 10, 3


def show(event: str, seconds: list[float]) -> None:
    print(f"| {event} | {len(seconds)} | {statistics.median(seconds):.1f} | {max(seconds):.1f} |")


def kills(cluster: Cluster, faults: Faults) -> list[float]:
    seconds = []
    for _ in range(KILLS):
        seconds.append(faults.kill_actor())
        cluster.wait_until_whole()
    return seconds


def main() -> None:
    print("| Event | Times | Median, s | Longest, s |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Cluster(postgres.new_database(), Path(folder), nodes=1) as cluster,
        Crew(cluster, TRACKERS, pause=0.25) as crew,
    ):
        faults = Faults(cluster, postgres, crew, random.Random(1))
        show("`kill -9` of the only actor", kills(cluster, faults))
        show("A node joins", [faults.join_node()[0] for _ in range(JOINS)])
        show(f"`kill -9` of one of {1 + JOINS} actors", kills(cluster, faults))
    print(f"\n{crew.acknowledged} acknowledged mutations; every answer equals the undisturbed run's.")


if __name__ == "__main__":
    main()
