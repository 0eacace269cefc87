"""Follows a growing file of readings, while the server does all the evaluating.

    dmo serve --problem dispatch=examples.hosted_dispatch
    touch feed.jsonl && python examples/follow_feed.py feed.jsonl &
    echo '{"id": "2026-03-01T06:00", "demand": 230, "renewables": 20}' >> feed.jsonl

It may be stopped and started again at any time: readings that the tracker has had are passed over.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from dmo_client import aio

BUDGET = 600


async def lines(path: Path) -> AsyncIterator[bytes]:
    """Each line once it is whole."""
    with path.open("rb") as file:
        line = b""
        while True:
            line += file.readline()
            if not line.endswith(b"\n"):
                await asyncio.sleep(0.05)
                continue
            if line.strip():
                yield line
            line = b""


async def announce(tracker: aio.Tracker, feed: Path) -> None:
    async for line in lines(feed):
        reading = json.loads(line)
        event_id = reading.pop("id")
        await tracker.change(reading, event_id=event_id)


async def show(tracker: aio.Tracker) -> None:
    async for front in tracker.watch():
        if front.evaluations >= BUDGET and not front.finished:
            best = front.objectives.min(axis=0).round(4).tolist() if len(front) else front.reason
            print(f"{front.event_id}: least cost and emission {best}", flush=True)


async def main(feed: Path) -> None:
    async with aio.connect("localhost:50051") as client:
        tracker = await client.open("feed", "dispatch")
        await asyncio.gather(announce(tracker, feed), show(tracker))


asyncio.run(main(Path(sys.argv[1])))
