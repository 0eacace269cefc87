import assert from "node:assert/strict";
import { test } from "node:test";

import { Aborted, connect, FailedPrecondition, Unavailable, type Tracker } from "dmo-client";

import { address, client, context, faultyLink, follow, openPlant, type Plant } from "./support.js";

async function reached(tracker: Tracker<Plant>, revision: number) {
  while ((await tracker.status()).revision < revision);
}

async function passRetryWindow(tracker: Tracker<Plant>) {
  for (let round = 0; round < 5; round++) await Promise.all(Array.from({ length: 52 }, () => tracker.ask()));
}

test("a change whose answer is lost happens once", async (t) => {
  const link = await faultyLink(t);
  const tracker = await openPlant({}, await connect(link.address));
  link.losesAnswers = true;
  const changed = tracker.change({ context });
  await reached(await client.get<Plant>(tracker.name), 1);
  link.cut();
  link.losesAnswers = false;
  assert.equal((await changed).environment, 0);
  assert.equal((await tracker.status()).revision, 1);
});

test("past the retry window a quiet handle goes on, but a request in doubt is not repeated", async (t) => {
  const link = await faultyLink(t);
  const doubtful = await openPlant({}, await connect(link.address));
  const [busy, quiet] = [await client.get<Plant>(doubtful.name), await client.get<Plant>(doubtful.name)];
  link.losesAnswers = true;
  const refusal = assert.rejects(doubtful.change({ context }), Aborted);
  await reached(busy, 1);
  await passRetryWindow(busy);
  link.cut();
  link.losesAnswers = false;
  await refusal;
  assert.equal((await quiet.change({ context })).environment, 1);
});

test("watch misses nothing across a reconnection", async (t) => {
  const link = await faultyLink(t);
  const tracker = await openPlant();
  await follow(tracker, 1);
  const finished = [];
  for await (const front of (await (await connect(link.address)).get(tracker.name)).watch()) {
    if (front.environment === 3) break;
    if (front.finished) finished.push(front.environment);
    else {
      link.isDown = true;
      link.cut();
      void follow(tracker, 3).then(() => (link.isDown = false));
    }
  }
  assert.deepEqual(finished, [0, 1, 2]);
});

test("a server that is down or silent is Unavailable after the timeout", async (t) => {
  const link = await faultyLink(t);
  for (const fault of [{ isDown: true }, { isDown: false, losesAnswers: true }]) {
    Object.assign(link, fault);
    await assert.rejects(
      connect(link.address, { timeout: 0.3 }),
      (error) => error instanceof Unavailable && error.message.includes(link.address),
    );
  }
});

test("closing a client ends the calls that wait", async () => {
  const own = await connect(address);
  const waiting = (await openPlant({}, own)).watch().next();
  setTimeout(() => own.close(), 100);
  await assert.rejects(waiting, FailedPrecondition);
  await assert.rejects(own.list(), FailedPrecondition);
});

test("the answer to an abandoned request reaches no later one", async () => {
  const tracker = await openPlant();
  await follow(tracker, 1);
  const stop = new AbortController();
  const fronts = tracker.watch({ signal: stop.signal });
  await fronts.next();
  const held = fronts.next();
  assert.equal((await tracker.status()).environment, 0);
  stop.abort();
  assert.equal((await held).done, true);
  for (const demand of [1, 2, 3]) {
    const overlapping = [tracker.change({ context: { demand } }), tracker.status()] as const;
    const [batch, status] = await Promise.all(overlapping);
    assert.deepEqual([batch.context, status.failed], [{ demand }, 0]);
  }
});
