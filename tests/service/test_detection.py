import signal

import numpy as np

from dmo_client import Outcome, connect
from dmo_service.problems import load
from tests.servers import Server

SETTINGS = {"optimizer": "moead", "predictor": "kalman", "detect_changes": True, "seed": 1}


def follow(client, between_environments=lambda change: None):
    """Six unannounced changes of a noisy constraint. Returns every batch that followed a result."""
    benchmark = load("DCF1", noise=0.001, seed=1)
    tracker = client.open("unannounced", benchmark.problem, **SETTINGS)
    batches = [tracker.ask()]
    for change in range(7):
        between_environments(change)
        for _ in range(10):
            batches.append(tracker.tell(batches[-1], *benchmark.evaluate(batches[-1].x, change)))
    assert [front.environment for front in tracker.history()] == list(range(6))
    return batches[1:]


def test_a_change_that_happens_while_the_server_is_down_is_found_when_it_is_back(tmp_path, local):
    with Server(tmp_path, "--actors", "1") as server, connect(server.address, timeout=200) as client:

        def kill_and_restart(change):
            if change == 4:
                server.stop(signal.SIGKILL)
                server.start()

        batches = follow(client, kill_and_restart)
    found = [number for number, batch in enumerate(batches) if batch.outcome is Outcome.CHANGE_DETECTED]
    assert found == [10, 20, 30, 40, 50, 60]
    np.testing.assert_array_equal([batch.x for batch in batches], [batch.x for batch in follow(local)])
