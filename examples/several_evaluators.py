"""One task announces changes while four evaluators, which could be on four machines, work for the tracker.

Start `dmo serve`, then run this.
"""

import asyncio

from dmo_client import aio
from dmo_service.problems.dispatch import Dispatch, dispatch_contexts

TARGET, NAME = "localhost:50051", "shared-dispatch"

plant = Dispatch()


async def evaluate_for_ever() -> None:
    """Needs only the tracker's name: each batch carries the context that it is meant for."""
    async with aio.connect(TARGET) as client:
        tracker = await client.get(NAME)
        batch = await tracker.ask()
        while True:
            await asyncio.sleep(0.05)  # a slow simulator
            # Results that a change has overtaken are set aside, and the next batch is a current one.
            batch = await tracker.tell(batch, *plant.evaluate(batch.x, batch.context))


async def main() -> None:
    async with aio.connect(TARGET) as client, asyncio.TaskGroup() as tasks:
        tracker = await client.open(NAME, plant.problem, batch_size=25)
        evaluators: list[asyncio.Task[None]] = []
        for context in dispatch_contexts()[:20:4]:
            await tracker.change(context)
            evaluators = evaluators or [tasks.create_task(evaluate_for_ever()) for _ in range(4)]
            async for front in tracker.watch():
                if front.evaluations >= 500:
                    break
            point = await tracker.recommend()
            print(f"demand {context['demand']:.0f} MW: {len(front)} points, knee at {point.objectives}")
        for evaluator in evaluators:
            evaluator.cancel()


asyncio.run(main())
