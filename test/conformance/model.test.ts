import fc from "fast-check";
import { expect, test } from "vitest";
import { listFiles } from "../../src/operations/files.js";
import { openHome } from "../../src/operations/home.js";
import { load } from "../../src/operations/run.js";
import { thresholds } from "../../src/values/thresholds.js";
import { makeHome } from "../support/home.js";
import { propertyRuns } from "../support/property.js";
import { describeTargets } from "../support/targets.js";
import { lowerThresholds } from "../support/thresholds.js";
import { clashingScenarios, mend, type Mend, mendedScenarios } from "./mend.js";
import { type Arrivals, type Entity, loadsOf, pass, type Placed } from "./model.js";
import { dateOf, extractOf, type Scenario, scenarios, specOf } from "./scenarios.js";
import { holdSnapshot, select, type Select } from "./support.js";

const sorted = (rows: unknown[][]) => rows.map((row) => JSON.stringify(row.map((cell) => cell?.toString()))).sort();

function expectedTables(entity: Entity, arrivals: Arrivals) {
  const tables = { history: [], current: [], imported: [], loads: [], rejects: [] } as Record<string, unknown[][]>;
  for (const source of entity.sources ?? [null]) {
    const loads = loadsOf(entity, arrivals, source);
    const cells = ({ row, line }: Placed, day: number) => [source, row.code, row.name, row.amount, dateOf(day), line];
    for (const { file, counts, rejectedLines } of loads) {
      tables.loads.push([source, dateOf(file.day), file.name, ...Object.values(counts)]);
      tables.rejects.push(...rejectedLines.map((line) => [file.name, line]));
    }
    const last = loads.at(-1);
    for (const version of last?.versions ?? []) {
      tables.history.push([...cells(version, version.from), dateOf(version.from), dateOf(version.to)]);
      if (version.to === null) tables.current.push(cells(version, version.from));
    }
    tables.imported.push(...(last?.imported.map((placed) => cells(placed, placed.from)) ?? []));
  }
  return Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, sorted(rows)]));
}

async function actualTables(read: Select, name: string, { mode, sources }: Entity) {
  const cells = `${sources ? "t._source" : "null"} AS s, t.code, t.name, cast(round(t.amount * 100, 0) AS bigint) AS cents, l."date", t._line`;
  const of = (table: string) => `FROM ${table} AS t LEFT JOIN ods.gateway_loads AS l ON l.id = t._load_id`;
  const statements = {
    history:
      mode === "append"
        ? `SELECT ${cells}, t._date, null AS ended ${of(`ods.${name}`)}`
        : `SELECT ${cells}, t._valid_from, t._valid_to ${of(`ods.${name}_history`)}`,
    current: `SELECT ${cells} ${of(`ods.${name}`)}`,
    imported: `SELECT ${cells} ${of(`imp.${name}`)}`,
    loads: `SELECT source, "date", "file", received, inserted, updated, unchanged, duplicates, rejected, deleted
      FROM ods.gateway_loads WHERE lower(entity) = '${name}' AND status = 'loaded'`,
    rejects: `SELECT DISTINCT l."file", r.line FROM ods.gateway_rejects AS r JOIN ods.gateway_loads AS l ON l.id = r.load_id
      WHERE lower(l.entity) = '${name}' AND l.status = 'loaded'`,
  };
  const results = await read(...Object.values(statements));
  return Object.fromEntries(Object.keys(statements).map((table, i) => [table, sorted(results[i])]));
}

describeTargets("the model", (target) => {
  /** Returns every status, count and repair that the scenarios met. */
  async function holdsFor(
    drawn: fc.Arbitrary<Scenario & { mends?: Mend[][] }>,
    runsOn: [sqlite: number, server: number],
  ) {
    const server = target.name === "sqlite" ? undefined : await target.fresh();
    const seen = new Set<string>();
    let runs = 0;

    // On a server, each scenario is an entity of its own in one database.
    async function check(scenario: Scenario & { mends?: Mend[][] }): Promise<void> {
      const { entity, waves, mends } = structuredClone(scenario);
      const name = `thing${++runs}`;
      const spec = JSON.parse(specOf(name, scenario));
      const folder = makeHome({ "spec/thing.yaml": JSON.stringify(spec), "gateway.yaml": server?.yaml ?? "" });
      const home = openHome(folder.dir);
      const { config } = server ?? (await target.fresh(folder.dir));
      const arrivals: Arrivals = [];

      const expected = () => expectedTables(entity, arrivals);
      let hasTables = false;
      let mayAlterTables = false;

      /** Makes one change, and holds the gateway to the model before it and after it. */
      async function step<Result>(change: () => Promise<Result>): Promise<Result> {
        const before = expected();
        const earlier = hasTables ? await holdSnapshot(config, (read) => actualTables(read, name, entity)) : null;
        // A reader would hold up the altering of a table, or see it empty.
        if (mayAlterTables) await earlier?.release();
        const result = await change();
        if (earlier && !mayAlterTables) expect(await earlier.read(), "to an older snapshot").toEqual(before);
        await earlier?.release();

        const statuses = [...listFiles(home)].flat().map(({ file, status }) => `${file} ${status}`);
        expect(statuses).toEqual(arrivals.map(({ file, status }) => `${file.name} ${status}`));
        expect(await actualTables((...statements) => select(config, ...statements), name, entity)).toEqual(expected());
        for (const { status } of arrivals) seen.add(status);
        hasTables = true;
        return result;
      }
      function editSpec(edit: (columns: Record<string, any>) => void): void {
        edit(spec.columns);
        folder.write("spec/thing.yaml", JSON.stringify(spec));
      }
      const world = { home, name, entity, arrivals, editSpec };
      // A rebuild would also hide what a step had left wrong for the next, so only some scenarios have one after each.
      async function thenRebuild(): Promise<void> {
        if (runs % 3 !== 0) return;
        await step(() => mend(world, { kind: "rebuild", pick: 0, day: 0 }));
        mayAlterTables = false;
      }

      for (const [i, files] of waves.entries()) {
        const paths = files.map((file) => folder.write(`sent/${file.name}`, extractOf(name, file)));
        await step(async () => {
          expect(await load(home, paths, { onFile() {} })).toEqual([]);
          pass(entity, arrivals, files);
        });
        await thenRebuild();
        for (const next of mends?.[i] ?? []) {
          mayAlterTables ||= next.kind === "widen" || next.kind === "narrow";
          const met = await step(() => mend(world, next));
          if (met) seen.add(met === true ? next.kind : met);
          if (next.kind === "narrow" || next.kind === "rebuild") mayAlterTables = false;
          if (met) await thenRebuild();
        }
      }
      const counts = (entity.sources ?? [null]).flatMap((source) =>
        loadsOf(entity, arrivals, source).map((load) => load.counts),
      );
      for (const [kind, count] of counts.flatMap(Object.entries)) if (count > 0) seen.add(kind);
    }

    await fc.assert(fc.asyncProperty(drawn, check), { ...propertyRuns(runsOn[server ? 1 : 0]), endOnFailure: true });
    return [...seen].sort();
  }

  test("any files, in any order of arrival, give its statuses, counts and tables", async () => {
    const everything =
      "deleted duplicate duplicates held inserted loaded quarantined received rejected replaced unchanged updated";
    expect((await holdsFor(scenarios, [40, 12])).join(" ")).toBe(everything);
  });

  const repairs = ["rewind", "replace", "retry", "discard", "skip", "rebuild", "widen", "narrow", "rewound"];

  test("so do any repairs, skips and spec changes among them", async () => {
    expect(await holdsFor(mendedScenarios, [15, 6])).toEqual(expect.arrayContaining(repairs));
  });

  test.each(["on", "off"])("and so they do when every file is a large one, with the record cache %s", async (cache) => {
    lowerThresholds();
    if (cache === "off") thresholds.cachedRows = -1;
    expect(await holdsFor(mendedScenarios, [15, 6])).toEqual(expect.arrayContaining(repairs));
  });

  test("a replacement that a later file cannot follow is refused, or forced", async () => {
    expect(await holdsFor(clashingScenarios, [8, 8])).toEqual(expect.arrayContaining(["replace", "refused", "forced"]));
  });
});
