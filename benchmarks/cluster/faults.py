"""20 trackers on three nodes and PostgreSQL go through 50 faults, and must end as if there had been none.

python -m benchmarks.cluster.faults [SEED]
"""

import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.cluster.crew import Crew
from tests.cluster.faults import Faults
from tests.clusters import Cluster
from tests.postgres import Postgres

TRACKERS = 20
FAULTS = {
    "kill_actor": 15,
    "kill_gateway": 10,
    "kill_node": 8,
    "kill_head": 2,
    "freeze_node": 5,
    "restart_database": 10,
}


def main(seed: int) -> None:
    rng = random.Random(seed)
    schedule = [fault for fault, count in FAULTS.items() for _ in range(count)]
    rng.shuffle(schedule)
    waits = defaultdict(list)
    folder = Path(tempfile.mkdtemp(prefix="dmo-faults-"))
    print(f"the logs are in {folder}", file=sys.stderr)
    with (
        Postgres() as postgres,
        Cluster(postgres.new_database(), folder, nodes=3, gateways=2) as cluster,
        Crew(cluster, TRACKERS, pause=0.25) as crew,
    ):
        faults = Faults(cluster, postgres, crew, rng)
        for number, fault in enumerate(schedule, 1):
            # The other half strike while the cluster is still recovering from the last.
            if rng.random() < 0.5:
                cluster.wait_until_whole()
            time.sleep(rng.random())
            waits[fault].append(getattr(faults, fault)())
            print(f"{time.strftime('%X')} {number} {fault}: {waits[fault][-1]:.1f} s", file=sys.stderr)
        cluster.wait_until_whole()
    print(f"{crew.acknowledged} acknowledged mutations; every answer equals the undisturbed run's.\n")
    print("| Fault | Count | Until every client had been answered twice: median, s | Longest, s |")
    print("|---|---|---|---|")
    for fault in FAULTS:
        seconds = waits[fault]
        print(f"| `{fault}` | {len(seconds)} | {statistics.median(seconds):.1f} | {max(seconds):.1f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
