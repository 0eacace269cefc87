import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import * as dmo from "dmo-client";

import {
  client,
  collect,
  context,
  follow,
  newName,
  openPlant,
  plant,
  simulate,
  type Plant,
} from "./support.js";

const refused = (call: Promise<unknown>, message: RegExp) =>
  assert.rejects(call, { name: "InvalidArgument", message });

test("a tracker is created, resumed, listed, updated and deleted", async () => {
  const tracker = await openPlant({ predictor: dmo.kalman({ order: 2 }), seed: 2n ** 62n + 1n });
  assert.deepEqual(tracker.problem, plant);
  assert.equal(tracker.settings.predictor.options.order, 2);
  assert.equal(tracker.settings.seed, 2n ** 62n + 1n);
  assert.equal((await client.open(tracker.name, plant)).uid, tracker.uid);
  assert.equal((await client.open(tracker.name, plant, tracker.settings)).uid, tracker.uid);
  await assert.rejects(client.open(tracker.name, plant, { population: 30 }), dmo.AlreadyExists);
  assert.equal((await client.update(tracker.name, { retention: 7 })).settings.retention, 7);
  assert.equal((await client.list()).find(({ name }) => name === tracker.name)?.uid, tracker.uid);

  await client.delete(tracker.name);
  await assert.rejects(client.get(tracker.name), dmo.NotFound);
  await client.open(tracker.name, plant);
  for (const call of [() => tracker.change({ context }), () => tracker.front(), () => tracker.status()]) {
    await assert.rejects(call, dmo.NotFound);
  }
});

test("a batch carries its environment, and bounds hold until restored", async () => {
  const tracker = await openPlant();
  const batch = await tracker.change({ context, bounds: { flow: [3, 3] }, time: 60, eventId: "first" });
  assert.deepEqual([batch.length, batch.environment, batch.time, batch.eventId], [20, 0, 60, "first"]);
  assert.deepEqual(batch.context, context);
  assert.deepEqual(batch.bounds, { flow: [3, 3], heat: [5, 60], pumps: [1, 6], mode: [0, 1] });
  assert.deepEqual(batch.narrowed, { flow: [3, 3] });
  assert.ok(batch.records().every(({ flow, pumps }) => flow === 3 && Number.isInteger(pumps)));
  assert.deepEqual(new Set(batch.records().map(({ mode }) => mode)), new Set(["eco", "boost"]));
  assert.deepEqual(
    (await tracker.change({ context, bounds: { flow: null }, time: 61 })).bounds.flow,
    [0, 50],
  );
});

test("results by name and as rows mean the same", async () => {
  const [first, second] = await Promise.all([openPlant(), openPlant()]);
  const [named, plain] = await Promise.all([first.change({ context }), second.change({ context })]);
  const rows = simulate(plain).map(({ cost, output, pressure }) => [cost, output, pressure]);
  assert.deepEqual((await first.tell(named, simulate(named))).x, (await second.tell(plain, rows)).x);
  assert.deepEqual((await first.front()).records(), (await second.front()).records());
});

test("a partial tell gives each result to its own row", async () => {
  const tracker = await openPlant();
  const batch = await tracker.change({ context });
  // On the wire no rows means all of them, which telling none must not be taken for.
  await tracker.tell((await tracker.ask()).slice(0, 0), []);
  const part = batch.slice(10).select([7, 2]);
  await tracker.tell(part, [
    { cost: 1, output: 1, pressure: 0 },
    { cost: 2, output: 2, pressure: -1 },
  ]);
  assert.deepEqual(
    (await tracker.front()).records().sort((a, b) => a.cost - b.cost),
    [
      { ...batch.records()[17], cost: 1, output: 1, pressure: 0 },
      { ...batch.records()[12], cost: 2, output: 2, pressure: -1 },
    ],
  );
  assert.equal((await tracker.tell(part, simulate(part))).outcome, "duplicate");
  assert.equal((await tracker.status()).evaluations, 2);
});

test("failed rows are counted, and repaired points replace the batch's", async () => {
  const tracker = await openPlant();
  const batch = (await tracker.change({ context })).slice(0, 4);
  const repaired = { flow: 1, heat: 6, pumps: 2, mode: "boost" } as const;
  const results = [null, [NaN, 0, 0], { cost: 0, output: 0, pressure: Infinity }, [1, 2, 0]];
  await tracker.tell(batch, results, { x: [...batch.x.slice(0, 3), repaired] });
  const { evaluations, failed, feasible, failedShare, feasibleShare } = await tracker.status();
  assert.deepEqual([evaluations, failed, feasible, failedShare, feasibleShare], [4, 3, 1, 0.75, 0.25]);
  assert.deepEqual((await tracker.front()).x, [[1, 6, 2, 1]]);
});

test("late results are stale, and a replayed event has no effect", async () => {
  const tracker = await openPlant();
  const old = await tracker.change({ context, eventId: "a" });
  await tracker.change({ context: { demand: 30 }, eventId: "b" });
  const next = await tracker.tell(old, simulate(old));
  assert.deepEqual([next.stale, next.environment, next.context.demand], [true, 1, 30]);
  assert.equal(await tracker.report(old.records(), simulate(old), { environment: 0 }), "stale");

  const replayed = await tracker.change({ context, eventId: "a" });
  assert.deepEqual([replayed.length, replayed.outcome], [0, "duplicate"]);
  assert.equal(await tracker.tell(replayed, []), replayed);
  const front = await tracker.run(() => assert.fail("nothing is to be evaluated"), { evaluations: 50 });
  assert.deepEqual([front.environment, front.length], [1, 0]);
  assert.match(front.reason!, /nothing has been evaluated/);
});

test("run spends its budget exactly, the prediction first", async () => {
  const tracker = await openPlant();
  const predicted = await tracker.change({ context });
  const seen: dmo.Matrix[] = [];
  const front = await tracker.run(async (batch) => (seen.push(batch.x), simulate(batch)), {
    evaluations: 50,
  });
  assert.deepEqual(seen[0], predicted.x);
  assert.deepEqual([seen.flat().length, front.evaluations], [50, 50]);
  assert.equal((await tracker.run(simulate, { seconds: 0 })).evaluations, 50);
});

test("run stops when the environment changes", async () => {
  const tracker = await openPlant();
  const other = await client.get<Plant>(tracker.name);
  await tracker.change({ context });
  const interrupted: dmo.Evaluate<Plant> = async (batch) => (
    await other.change({ context }),
    simulate(batch)
  );
  const front = await tracker.run(interrupted, { seconds: 60 });
  assert.deepEqual([front.environment, front.evaluations], [1, 0]);
});

test("a recommendation is predicted, evaluated or infeasible", async () => {
  const tracker = await openPlant();
  await assert.rejects(tracker.recommend(), dmo.FailedPrecondition);
  await tracker.change({ context });
  const predicted = await tracker.recommend();
  assert.deepEqual([predicted.status, predicted.objectives], ["predicted", undefined]);

  const costs = (await tracker.run(simulate, { evaluations: 200 })).records().map(({ cost }) => cost);
  const cheapest = await tracker.recommend({ weights: { cost: 1 } });
  assert.deepEqual([cheapest.status, cheapest.objectives?.cost], ["evaluated", Math.min(...costs)]);
  const none = await tracker.recommend({ limits: { cost: -1 } });
  assert.throws(() => none.values, dmo.NoFeasiblePoint);
  assert.deepEqual(JSON.parse(JSON.stringify(cheapest)).values, cheapest.values);
  assert.match(inspect(cheapest), /values: {\s+flow:/);
  assert.match(inspect(none), /meets the limits/);
  for (const near of [cheapest, cheapest.values, cheapest.x, none]) {
    assert.deepEqual((await tracker.recommend({ weights: { cost: 1 }, near })).values, cheapest.values);
  }
});

test("history crosses pages and knows its retention", async () => {
  const tracker = await openPlant();
  for (let demand = 0; demand < 104; demand++) await tracker.change({ context: { demand } });
  const demands = async (range = {}) =>
    (await collect(tracker.history(range))).map((each) => each.context.demand);
  assert.deepEqual(await demands(), [...Array(103).keys()]);
  assert.deepEqual(await demands({ start: 2, stop: 4 }), [2, 3]);
  await client.update(tracker.name, { retention: 5 });
  await assert.rejects(demands({ start: 0 }), dmo.OutOfRange);
});

test("watch catches up, follows and ends on its signal", async () => {
  const tracker = await openPlant();
  await follow(tracker, 2);
  const stop = new AbortController();
  const seen = [];
  for await (const front of tracker.watch({ start: 0, signal: stop.signal })) {
    seen.push(`${front.environment} ${front.finished}`);
    if (seen.length === 2) await tracker.change({ context });
    if (front.environment === 2) setTimeout(() => stop.abort(), 50);
  }
  assert.deepEqual(seen, ["0 true", "1 false", "1 true", "2 false"]);
});

test("names that objects inherit are names like any other", async () => {
  const problem = dmo.defineProblem({
    variables: [dmo.real("constructor", 0, 1), dmo.real("valueOf", 0, 1)],
    objectives: [dmo.minimize("toString")],
    context: ["hasOwnProperty"],
  });
  const tracker = await client.open(newName(), problem, { population: 10 });
  const batch = await tracker.change({ context: { hasOwnProperty: 4 } });
  assert.deepEqual(Object.entries(batch.context), [["hasOwnProperty", 4]]);
  assert.deepEqual(batch.bounds.constructor, [0, 1]);
  const front = await tracker.run((part) => part.x.map(([first]) => ({ toString: first! })), {
    evaluations: 10,
  });
  assert.deepEqual(front.constraints, [[]]);
  await refused(client.open(newName(), { ...problem, context: ["__proto__"] }), /cannot use "__proto__"/);
});

// `npm run lint` checks that the compiler refuses each marked line too.
test("mistakes are refused by name and change nothing", async () => {
  const tracker = await openPlant();
  const batch = (await tracker.change({ context })).slice(0, 1);
  // @ts-expect-error
  await refused(tracker.change({ context: { demnad: 1 } }), /dem(an|na)d/);
  // @ts-expect-error
  await refused(tracker.change({ demand: 1 }), /no option "demand"/);
  // @ts-expect-error
  await refused(tracker.change({ context: { demand: "1" } }), /context.demand = '1'/);
  // @ts-expect-error
  await refused(tracker.change({ context, bounds: { flow: [1] } }), /bounds.flow/);
  // @ts-expect-error
  await refused(tracker.tell(batch, [{ cost: 1, output: 1 }]), /results\[0\].pressure = undefined/);
  // @ts-expect-error
  await refused(tracker.report([{ flow: 1, heat: 6, pumps: 2, mode: "off" }], [null]), /x\[0\].mode = 'off'/);
  // @ts-expect-error
  await refused(tracker.recommend({ weights: { flow: 1 } }), /not an objective/);
  // @ts-expect-error
  await refused(tracker.recommend({ limits: new Map([["cost", 1]]) }), /limits = Map/);
  // @ts-expect-error
  await refused(tracker.run(simulate, {}), /needs a budget/);
  // @ts-expect-error
  await refused(openPlant({ predictor: dmo.kalman({ degree: 2 }) }), /degree/);
  await refused(tracker.tell(batch, []), /expected a length of 1, got 0/);
  await refused(tracker.tell(batch, [[1, 2]]), /results\[0\]: expected a length of 3/);
  await refused(tracker.tell(await (await openPlant()).change({ context }), []), /not one that tracker/);
  await refused(tracker.run(simulate, { seconds: NaN }), /seconds = NaN/);
  await refused(openPlant({ population: 2.5 }), /population = 2.5/);
  await refused(client.open(newName(), { ...plant, variables: [dmo.real("a", 2, 1)] }), /lower bound/);
  await refused(client.open("a/b", plant), /must not hold/);
  assert.throws(() => batch.select([1]), dmo.InvalidArgument);
  assert.equal((await tracker.status()).revision, 1);
});
