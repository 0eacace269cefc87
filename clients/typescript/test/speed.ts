/** The TypeScript side of benchmarks/speed/typescript.py. It reads a job from each line, and prints its times. */

import { createInterface } from "node:readline";

import { connect, defineProblem, minimize, real, type Batch } from "dmo-client";

const client = await connect(process.argv[2], { timeout: Number(process.argv[3]) });
const names = (prefix: string, length: number) => Array.from({ length }, (_, index) => `${prefix}${index}`);

for await (const line of createInterface(process.stdin)) {
  const { size, settings, count, byName } = JSON.parse(line);
  const problem = defineProblem({
    variables: names("x", size.variables).map((name) => real(name, 0, 1)),
    objectives: names("f", size.objectives).map(minimize),
  });
  const evaluate = (batch: Batch<typeof problem>) => {
    if (byName) batch.records();
    return batch.x.map((row) => {
      let squares = 0;
      for (let column = 0; column < row.length; column++) squares += row[column]! ** 2;
      return problem.objectives.map((_, corner) => squares - 2 * row[corner % row.length]!);
    });
  };
  const trackers = [];
  for (const name of names("typescript-", count)) trackers.push(await client.open(name, problem, settings));

  const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
  await Promise.all(
    trackers.map(async (tracker) => {
      let batch = await tracker.change();
      for (let left = size.generations; left; left--) batch = await tracker.tell(batch, evaluate(batch));
    }),
  );
  const [wall, { user, system }] = [performance.now() - started, process.cpuUsage(cpuBefore)];

  for (const { name } of trackers) await client.delete(name);
  console.log(JSON.stringify([(user + system) / 1000, wall]));
}
