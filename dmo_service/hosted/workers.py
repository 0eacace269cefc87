"""Spreading evaluation over the cluster as Ray tasks."""

import asyncio
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import ray
import structlog
from ray.exceptions import RayError, RayTaskError

from dmo_client.wire import Array
from dmo_service.hosted import evaluation
from dmo_service.hosted.registration import HostedProblem

# Results are told this often, so that a front exists soon after a change however slow evaluation is.
_ROUND_SECONDS = 0.5
# Less work than this is not worth a task of its own.
_LEAST_TASK_SECONDS = 0.01
# How long a task that is no longer wanted may go on.
_GRACE_SECONDS = 2.0
# A worker ends its own hangs. This much more is for starting it and importing the problem.
_START_SECONDS = 120.0

_EVALUATE = ray.remote(evaluation.evaluate).options(num_cpus=1, max_retries=0)

log = structlog.get_logger()


class Workers:
    """Runs at most one task per core, so that work which a change makes useless never queues in Ray."""

    def __init__(self) -> None:
        self.cores = 1
        self._running = 0
        self._grace = _GRACE_SECONDS
        self._freed = asyncio.Condition()
        self._endings: set[asyncio.Task[None]] = set()

    async def count_cores(self) -> None:
        resources = await asyncio.to_thread(ray.cluster_resources)
        async with self._freed:
            self.cores = max(1, int(resources.get("CPU", 1)))
            self._freed.notify_all()

    async def run(
        self, hosted: HostedProblem, x: Array, context: Mapping[str, float]
    ) -> evaluation.Evaluated:
        """Raises RayError if the worker hangs or dies, and TimeoutError if it is never heard of again."""
        async with self._freed:
            await self._freed.wait_for(lambda: self._running < self.cores)
            self._running += 1
        task = _EVALUATE.remote(hosted.source, x, context)
        result = asyncio.wrap_future(task.future())
        try:
            return await asyncio.wait_for(asyncio.shield(result), hosted.timeout + _START_SECONDS)
        finally:
            ending = asyncio.create_task(self._end(task, result))
            self._endings.add(ending)
            ending.add_done_callback(self._endings.discard)

    async def _end(self, task: Any, result: asyncio.Future[Any]) -> None:
        """Frees the task's core. An interrupt could leave its worker half way through an import, for good."""
        await asyncio.wait([result], timeout=self._grace)
        if result.done():
            result.exception()  # so that asyncio does not log it
            self._grace = _GRACE_SECONDS
        else:
            ray.cancel(task, force=True)
            # Otherwise, changes that come faster than a worker starts would kill every one.
            self._grace = min(self._grace + _GRACE_SECONDS, _START_SECONDS)
        result.cancel()
        async with self._freed:
            self._running -= 1
            self._freed.notify_all()


class Evaluator:
    """Evaluates one hosted problem, in tasks sized by how it has behaved so far."""

    def __init__(self, name: str, hosted: HostedProblem, workers: Workers) -> None:
        self.hosted = hosted
        self._log = log.bind(problem=name)
        self._workers = workers
        self._seconds_per_row = _ROUND_SECONDS
        # A task that hangs or dies loses all its rows, so they get fewer after that and more again later.
        self._most_rows_per_task = math.inf

    @property
    def rows_per_round(self) -> int:
        rows_per_task = min(_ROUND_SECONDS / self._seconds_per_row, self._most_rows_per_task)
        return self._workers.cores * max(1, round(rows_per_task))

    async def evaluate(self, x: Array, context: Mapping[str, float]) -> Array:
        """Objectives, then constraints, with NaN in failed rows."""
        worthwhile = math.ceil(len(x) * self._seconds_per_row / _LEAST_TASK_SECONDS)
        tasks = max(min(worthwhile, self._workers.cores), math.ceil(len(x) / self._most_rows_per_task))
        parts = np.array_split(x, min(tasks, len(x)))
        return np.vstack(await asyncio.gather(*(self._evaluate_part(part, context) for part in parts)))

    async def _evaluate_part(self, x: Array, context: Mapping[str, float]) -> Array:
        try:
            result = await self._workers.run(self.hosted, x, context)
        except (TimeoutError, RayError) as error:
            cause = f"the worker died, or took over {self.hosted.timeout:g} s ({type(error).__name__})"
            if isinstance(error, RayTaskError):
                cause = f"the worker could not load the problem: {error.cause!r}"
            self._log.warning("evaluation failed", rows=len(x), cause=cause)
            self._most_rows_per_task = max(1.0, len(x) / 4)
            return evaluation.failed_rows(self.hosted.problem, len(x))
        if result.error:
            self._log.warning("evaluation failed", cause=result.error)
        self._seconds_per_row = max(result.seconds / len(x), 1e-9)
        self._most_rows_per_task *= 1.1
        return result.values
