// Draws repairs, skips and spec changes, and makes each both in the model and through the gateway.
import fc from "fast-check";
import { expect } from "vitest";
import { showFile } from "../../src/operations/files.js";
import type { Home } from "../../src/operations/home.js";
import { decide } from "../../src/operations/repairs/decisions.js";
import { skip } from "../../src/operations/repairs/skips.js";
import { repair } from "../../src/operations/repairs/previewed.js";
import { run } from "../../src/operations/run.js";
import * as model from "./model-repairs.js";
import { type Arrivals, type Entity, loadsOf } from "./model.js";
import { bodyOf, dateOf, type Scenario, scenarios } from "./scenarios.js";

const KINDS = ["rewind", "replace", "retry", "approve", "discard", "skip", "rebuild", "widen", "narrow"] as const;

/** `pick` chooses among the files or feeds that the kind applies to at that moment. */
export interface Mend {
  kind: (typeof KINDS)[number];
  pick: number;
  day: number;
}

const mends = fc.record({
  kind: fc.constantFrom(...KINDS, "replace", "replace", "retry", "approve"),
  pick: fc.nat(9),
  day: fc.nat(5),
});

/** Repairs come after any pass. Here, no keyless file repeats another day's body. */
export const mendedScenarios: fc.Arbitrary<Scenario & { mends: Mend[][] }> = scenarios.chain((scenario) => {
  const dated = (file: Scenario["waves"][0][0]) => ({ ...file, body: file.body.replace(/U$/gm, `U${file.day}`) });
  const waves = scenario.entity.keyed ? scenario.waves : scenario.waves.map((files) => files.map(dated));
  const after = waves.map((_, i) => fc.array(mends, { maxLength: i + 1 < waves.length ? 2 : 8, size: "max" }));
  return fc.tuple(...after).map((drawn) => ({ ...scenario, waves, mends: drawn }));
});

/** Each day appends one key. Corrections then bring some of the later keys early, with other values. */
export const clashingScenarios: typeof mendedScenarios = fc
  .array(fc.record({ day: fc.integer({ min: 1, max: 2 }), clashes: fc.subarray(["2", "3", "9"]), mend: mends }), {
    minLength: 1,
    maxLength: 2,
  })
  .map((corrections) => {
    function fileOf(name: string, day: number, codes: string[]) {
      const rows = codes.map((code) => ({ code, name, amount: 150, deletes: false }));
      return { name, source: null, day, rows, body: bodyOf(rows, false) };
    }
    const days = [1, 2, 3, 4].map((day) => fileOf(`day${day}.txt`, day, [String(day)]));
    return {
      entity: { mode: "append", keyed: true, sources: null, duplicates: "refuse", maxRejects: 0, import: "all" },
      precision: 15,
      waves: [days, ...corrections.map(({ day, clashes }, i) => [fileOf(`fix${i}.txt`, day, clashes)])],
      mends: [[], ...corrections.map(({ mend }) => [{ ...mend, kind: "replace" }])],
    };
  });

export interface World {
  home: Home;
  name: string;
  entity: Entity;
  arrivals: Arrivals;
  editSpec(edit: (columns: Record<string, any>) => void): void;
}

const BY = { who: "model", reason: "drawn" };
const QUIET = { onFile() {}, onNote() {} };

/** False if there was nothing for it to apply to. A string says what was met in place of the repair itself. */
export async function mend(world: World, { kind, pick, day }: Mend): Promise<boolean | string> {
  const { home, name, entity, arrivals } = world;
  const oneOf = <T>(choices: T[]): T | undefined => choices[pick % choices.length];
  const withStatus = (...statuses: string[]) => arrivals.filter(({ status }) => statuses.includes(status));
  const idOf = (arrival: Arrivals[number]) => arrivals.indexOf(arrival) + 1;
  const source = oneOf<string | null>(entity.sources ?? [null])!;
  const feed = source ? `${name}@${source}` : name;
  const lastDay = loadsOf(entity, arrivals, source).at(-1)?.file.day ?? 0;
  const done = async (faults: Promise<unknown[]>) => (expect(await faults).toEqual([]), true);

  switch (kind) {
    case "rewind":
      if (day >= lastDay) return false;
      model.rewind(entity, arrivals, source, day);
      return done(repair(home, { action: "rewind", feed, date: day ? dateOf(day)! : "2024-02-29" }, BY, QUIET));
    case "skip":
      if (lastDay >= 5) return false;
      day = Math.max(day, lastDay + 1);
      model.skip(entity, arrivals, source, day);
      return done(skip(home, feed, dateOf(day)!, BY, QUIET));
    case "replace": {
      const late = withStatus("quarantined", "replaced", "rewound", "discarded");
      const arrival = oneOf(late.filter((each) => model.isPassed(entity, arrivals, each)));
      if (!arrival) return false;
      const force = day % 2 === 0;
      const replacing = repair(home, { action: "replace", id: idOf(arrival), force }, BY, QUIET);
      const refusal = model.replace(entity, arrivals, arrival, force);
      if (refusal === null) return (await done(replacing)) && (arrivals.some(({ again }) => again) ? "forced" : true);
      await expect(replacing).rejects.toThrow(refusal);
      return refusal !== "is waiting for" && "refused";
    }
    case "retry": {
      const chosen = withStatus("quarantined", "rewound", "discarded").filter((_, i) => (i + pick) % 4 > 0);
      model.retry(entity, arrivals, chosen);
      return chosen.length > 0 && done(decide(home, "retry", { ids: chosen.map(idOf) }, BY, QUIET));
    }
    case "approve":
    case "discard": {
      const deletesAll = (arrival: Arrivals[number]) =>
        showFile(home, idOf(arrival)).view.problems.some(({ code }) => code === "mass-delete");
      const arrival = oneOf(
        kind === "approve"
          ? withStatus("quarantined").filter(deletesAll)
          : withStatus("quarantined", "held", "rewound"),
      );
      if (!arrival) return false;
      model[kind](entity, arrivals, arrival);
      return done(decide(home, kind, { ids: [idOf(arrival)] }, BY, QUIET));
    }
    case "widen":
      world.editSpec((columns) => {
        const { precision, scale } = columns.AMOUNT;
        if (precision < 36) Object.assign(columns.AMOUNT, { precision: precision + 2, scale: scale + 1, min: 0 });
        columns[`LATER_${pick}`] = { type: "integer", since: "2025-01-01" };
      });
      return done(run(home, QUIET));
    case "narrow":
    case "rebuild":
      if (kind === "narrow") world.editSpec((columns) => (columns.NAME = { type: "text", length: 20 - day }));
      model.rebuild(entity, arrivals);
      return done(repair(home, { action: "rebuild", entity: name }, BY, QUIET));
  }
}
