"""How much sooner four loopback nodes of one core spend a hosted problem's budget than one does.

python -m benchmarks.hosted_nodes
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from dmo_client import connect
from dmo_client.wire import Array
from dmo_service.problems.benchmark import Results
from dmo_service.problems.dispatch import Dispatch, dispatch_contexts
from dmo_service.problems.dispatch.model import Context
from tests.clusters import Cluster
from tests.postgres import Postgres

SECONDS_PER_POINT, CHANGES = 0.02, 6


class SlowDispatch(Dispatch):
    evaluations = 600

    def evaluate(self, x: Array, context: Context) -> Results:
        time.sleep(SECONDS_PER_POINT * len(x))
        return super().evaluate(x, context)


def seconds_per_change(target: str) -> float:
    taken = []
    with connect(target) as client:
        tracker = client.open("plant", "slow", seed=1)
        for context in dispatch_contexts()[:CHANGES]:
            started = time.perf_counter()
            tracker.change(context)
            next(front for front in tracker.watch() if front.evaluations >= SlowDispatch.evaluations)
            taken.append(time.perf_counter() - started)
    return median(taken[1:])  # the first also starts the workers


def main() -> None:
    flags, seconds = ["--problem", "slow=benchmarks.hosted_nodes:SlowDispatch"], {}
    with Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        for nodes in (1, 4):
            with Cluster(postgres.new_database(), Path(folder), nodes, flags=flags) as cluster:
                seconds[nodes] = seconds_per_change(cluster.target())
    print(f"One node {seconds[1]:.2f} s, four nodes {seconds[4]:.2f} s: {seconds[1] / seconds[4]:.2f} x")


if __name__ == "__main__":
    main()
