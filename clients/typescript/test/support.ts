/** A small plant, and the real server that DMO_TEST_ADDRESS names. */

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import type { TestContext } from "node:test";

import { choice, connect, defineProblem, inequality, integer, maximize, minimize, real } from "dmo-client";
import type { Batch, OpenOptions, Tracker } from "dmo-client";

export const address = process.env.DMO_TEST_ADDRESS!;
if (!address) throw new Error("set DMO_TEST_ADDRESS to a running server, or run pytest tests/typescript");

export const client = await connect(address);
export const newName = () => `test-${randomUUID()}`;

export const plant = defineProblem({
  variables: [
    real("flow", 0, 50),
    real("heat", 5, 60),
    integer("pumps", 1, 6),
    choice("mode", ["eco", "boost"]),
  ],
  objectives: [minimize("cost"), maximize("output")],
  constraints: [inequality("pressure")],
  context: ["demand"],
});
export type Plant = typeof plant;

export const context = { demand: 25 };
export const SMALL = { population: 20, seed: 1, optimizer: "moead", predictor: "kalman" };

export function openPlant(options: OpenOptions = {}, through = client) {
  return through.open(newName(), plant, { ...SMALL, ...options });
}

export function simulate(batch: Batch<Plant>) {
  const { demand } = batch.context;
  return batch.records().map(({ flow, heat, pumps, mode }) => {
    const waste = 0.05 * (heat - demand) ** 2 + (pumps - 3) ** 2 + (mode === "boost" ? 1 : 0);
    return { cost: flow ** 2 + 40 * waste, output: flow - waste, pressure: flow - demand - 15 };
  });
}

export async function follow(tracker: Tracker<Plant>, changes: number) {
  for (let change = 0; change < changes; change++) {
    const batch = await tracker.change({ context: { demand: 25 + change } });
    await tracker.tell(batch, simulate(batch));
  }
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A way to the server that can lose answers and go down. */
export async function faultyLink(test: TestContext) {
  const [host, port] = address.split(":");
  const sockets = new Set<net.Socket>();
  const server = net.createServer({ noDelay: true }, (near) => {
    if (link.isDown) return void near.destroy();
    const far = net.connect({ host, port: Number(port), noDelay: true });
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => [near, far].forEach((end) => end.destroy()));
    }
    near.pipe(far);
    far.on("data", (bytes) => link.losesAnswers || near.write(bytes));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const link = {
    address: `127.0.0.1:${(server.address() as net.AddressInfo).port}`,
    isDown: false,
    losesAnswers: false,
    cut: () => sockets.forEach((socket) => socket.destroy()),
  };
  test.after(() => {
    server.close();
    link.cut();
  });
  return link;
}
