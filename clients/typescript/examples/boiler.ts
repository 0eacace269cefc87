import { connect, defineProblem, inequality, minimize, real } from "dmo-client";

const problem = defineProblem({
  variables: [real("gas", 0, 60), real("coal", 0, 60)],
  objectives: [minimize("cost"), minimize("emission")],
  constraints: [inequality("shortfall")],
  context: ["demand"],
});
const client = await connect(process.argv[2] ?? "localhost:50051");
const tracker = await client.open("boiler", problem);
for (const demand of [40, 44, 48, 52, 56]) {
  function simulate({ gas, coal }: { gas: number; coal: number }) {
    return { cost: 5 * gas + 2 * coal, emission: gas + coal ** 2 / 10, shortfall: demand - gas - coal };
  }
  await tracker.change({ context: { demand } });
  await tracker.run((batch) => batch.records().map(simulate), { evaluations: 1000 });
  console.log(demand, (await tracker.recommend()).values);
}
