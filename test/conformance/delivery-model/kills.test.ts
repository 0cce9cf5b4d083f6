// Kills the real command before its lasting steps, while it takes, joins, splits, loads, files away and repairs
// deliveries. The model must hold after each. GATEWAY_TEST_EVERY_KILL=1 leaves no step out.
import { expect, test } from "vitest";
import { describeTargets } from "../../support/targets.js";
import type { Entity } from "../model.js";
import { deciding, repairing, RUN } from "./commands.js";
import { change, replace, rewind } from "./model-repairs.js";
import { type Delivery, type Part, pass, ROLES, type Setup } from "./model.js";
import { filesOf, filesOfPart } from "./spelling.js";
import { makeWorld, type World } from "./world.js";

const IS_EVERY_KILL = !!process.env.GATEWAY_TEST_EVERY_KILL;
const LASTING = /^(rename|copyFile|link|writeFile|rm|commit) /;

const entity = (mode: Entity["mode"]): Entity => ({
  ...{ mode, keyed: mode !== "append", sources: null },
  ...{ duplicates: "refuse", maxRejects: 0, import: "all" },
});
const SETUPS: Record<string, Setup> = {
  "zips in parts, with checksums": {
    ...{ sequence: "daily", packing: "counted", hasChecksum: true, bundle: "zip" },
    ...{ parent: entity("snapshot"), child: entity("append") },
  },
  "folders of shared lines": {
    ...{ sequence: "running", packing: "folder", hasChecksum: false, bundle: "lines" },
    ...{ parent: entity("delta"), child: entity("snapshot") },
  },
};

function partOf(number: number, name: string, amount: number | "bad" = 100): Part {
  const row = { code: `k${number}`, amount: 100, deletes: false };
  return { number, rows: { parent: [{ ...row, name }], child: [{ ...row, name: null, amount, stamp: name.length }] } };
}

const deliveryOf = (number: number, ...parts: Part[]): Delivery => ({ feed: "parent", day: 1, number, parts });

async function tell(world: World): Promise<void> {
  const { model, names, give } = world;
  const { setup, arrivals } = model;
  const first = deliveryOf(1, partOf(1, "a"), partOf(2, "a"));
  const bad = deliveryOf(2, partOf(1, "bb"), partOf(2, "bb", "bad"));
  async function sendPart(delivery: Delivery, part: Part): Promise<void> {
    world.drop(filesOfPart(setup, delivery, part), {});
    pass(model, [{ ...delivery, parts: [delivery.parts[0], part] }]);
    await give(RUN);
  }
  async function exportChanges(): Promise<void> {
    for (const role of ROLES) await world.receivers[role].takeChanges();
  }

  world.drop({ ...filesOf(setup, bad), ...filesOf(setup, first) }, {});
  pass(model, [first, bad]);
  await give(RUN);
  await exportChanges();
  await sendPart(bad, partOf(2, "ccc"));
  await exportChanges();
  await sendPart(first, partOf(2, "dddd"));
  expect(replace(model, arrivals[3], false)).toBe("replace");
  await give(repairing({ action: "replace", id: world.idOf(arrivals[3], "child") }));
  rewind(model, "parent", first);
  await give(repairing({ action: "rewind", feed: names.child, date: "2024-03-01#1" }));
  await exportChanges();
  change(model, [arrivals[2]], { status: "held" });
  await give(deciding("retry", [world.idOf(arrivals[2], "parent")]));
  await exportChanges();
  expect(arrivals.map(({ status }) => status)).toEqual(["replaced", "replaced", "loaded", "loaded"]);
}

describeTargets("deliveries, after a kill", (target) => {
  // The short form shares the setups out between SQLite and the servers.
  const names = Object.keys(SETUPS).filter((_, at) => IS_EVERY_KILL || at === +(target.name !== "sqlite"));

  test.for(names)("%s", { timeout: 86_400_000 }, async (name, { annotate }) => {
    const server = target.name === "sqlite" ? undefined : await target.fresh();
    /** Kills the commands of one story, in turn, before these steps. */
    async function tellWith(points: (number | undefined)[]): Promise<World> {
      const world = await makeWorld(target, server, SETUPS[name], () => points.shift() ?? null);
      await tell(world).catch((error) => Promise.reject(world.explained(error)));
      return world;
    }
    const { steps } = await tellWith(Array(9).fill(Number.MAX_SAFE_INTEGER));
    const points = steps.map((all) => all.flatMap((step, at) => (LASTING.test(step) ? at + 1 : [])));
    const rounds = IS_EVERY_KILL ? Math.max(...points.map(({ length }) => length)) : 2;

    let kills = 0;
    for (let round = 0; round < rounds; round++) {
      const placeIn = (own: number[]) => (IS_EVERY_KILL ? round : Math.floor(((round + 1) * own.length) / 3));
      kills += (await tellWith(points.map((own) => own[placeIn(own)]))).kills.length;
    }
    // The last steps depend on timing, and may not come.
    expect(kills).toBeGreaterThan(0.8 * (IS_EVERY_KILL ? points.flat().length : rounds * points.length));
    await annotate(`${kills} kills, of ${points.flat().length} steps`);
  });
});
