"""Clients that keep trackers busy, and then check them against a run that nothing disturbed."""

import itertools
import threading
import time
import zlib

import dmo_service
from dmo_client import connect
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
from tests.clusters import wait_until
from tests.service.support import PLANT, reading, simulate

_TELLS_PER_CHANGE = 3


def steps(tracker):
    """One mutation at a time, giving a digest of each answer."""
    for change in itertools.count():
        batch = tracker.change(reading(change), time=60.0 * change)
        for tells in range(_TELLS_PER_CHANGE + 1):
            yield batch.id, batch.environment, batch.outcome, zlib.crc32(batch.x.tobytes())
            if tells < _TELLS_PER_CHANGE:
                batch = tracker.tell(batch, *simulate(batch))


class Evaluator(threading.Thread):
    """One sequential client. It handles no error: reconnecting and retrying is the library's work."""

    def __init__(self, number, target, pause):
        super().__init__(name=f"plant-{number}", daemon=True)
        self.settings = {
            "optimizer": OPTIMIZERS.names[number % len(OPTIMIZERS.names)],
            "predictor": PREDICTORS.names[number % len(PREDICTORS.names)],
            "population": 16,
            "seed": number,
        }
        self.client, self._pause = connect(target, timeout=300), pause
        self.tracker = self.client.open(self.name, PLANT, **self.settings)
        self.answers, self.error, self.is_over = [], None, threading.Event()

    def run(self):
        try:
            for answer in steps(self.tracker):
                self.answers.append(answer)
                if self.is_over.wait(self._pause):
                    return
        except Exception as error:
            self.error = error

    def has_passed(self, count):
        if self.error:
            raise self.error
        return len(self.answers) > count

    def check(self):
        assert self.has_passed(0)
        with dmo_service.local() as local:
            twin = local.open(self.name, PLANT, **self.settings)
            assert self.answers == list(itertools.islice(steps(twin), len(self.answers))), self.name
            assert self.tracker.status() == twin.status(), self.name
            assert self.tracker.status().revision == len(self.answers), self.name
            fronts = [[front.x.tobytes() for front in each.history()] for each in (self.tracker, twin)]
            assert fronts[0] == fronts[1], self.name


class Crew:
    def __init__(self, cluster, trackers, pause=0.05):
        self.evaluators = [Evaluator(number, cluster.target(number), pause) for number in range(trackers)]

    def __enter__(self):
        for evaluator in self.evaluators:
            evaluator.start()
        self.wait_for_all()
        return self

    def __exit__(self, failure, *_):
        for evaluator in self.evaluators:
            evaluator.is_over.set()
        for evaluator in self.evaluators:
            with evaluator.client:
                if not failure:
                    evaluator.join()
                    evaluator.check()
                    evaluator.client.delete(evaluator.name)

    @property
    def acknowledged(self):
        return sum(len(evaluator.answers) for evaluator in self.evaluators)

    def wait_for_all(self):
        """Seconds until each has been answered twice, so once for a request sent after this call."""
        started, counts = time.monotonic(), [len(evaluator.answers) for evaluator in self.evaluators]
        for evaluator, count in zip(self.evaluators, counts, strict=True):
            wait_until(lambda e=evaluator, c=count: e.has_passed(c + 1), f"{evaluator.name}'s answers", 300)
        return time.monotonic() - started
