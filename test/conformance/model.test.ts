import fc from "fast-check";
import { expect, test } from "vitest";
import type { Cell, TargetConfig } from "../../src/db/database.js";
import { listFiles } from "../../src/operations/files.js";
import { openHome } from "../../src/operations/home.js";
import { load } from "../../src/operations/run.js";
import { makeHome } from "../support/home.js";
import { propertyRuns } from "../support/property.js";
import { describeTargets } from "../support/targets.js";
import { mend, type Mend, mendedScenarios } from "./mend.js";
import { type Arrivals, type Entity, loadsOf, pass, type Placed } from "./model.js";
import { dateOf, extractOf, type Scenario, scenarios, specOf } from "./scenarios.js";
import { select } from "./support.js";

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
    tables.imported.push(...(last?.imported.map((placed) => cells(placed, last.file.day)) ?? []));
  }
  return Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, sorted(rows)]));
}

async function actualTables(config: TargetConfig, name: string, { mode, sources }: Entity) {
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
  const results: Cell[][][] = await select(config, ...Object.values(statements));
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

      async function compare(): Promise<void> {
        const statuses = [...listFiles(home)].flat().map(({ file, status }) => `${file} ${status}`);
        expect(statuses).toEqual(arrivals.map(({ file, status }) => `${file.name} ${status}`));
        expect(await actualTables(config, name, entity)).toEqual(expectedTables(entity, arrivals));
        for (const { status } of arrivals) seen.add(status);
      }
      function editSpec(edit: (columns: Record<string, any>) => void): void {
        edit(spec.columns);
        folder.write("spec/thing.yaml", JSON.stringify(spec));
      }

      for (const [i, files] of waves.entries()) {
        const paths = files.map((file) => folder.write(`sent/${file.name}`, extractOf(name, file)));
        expect(await load(home, paths, { onFile() {} })).toEqual([]);
        pass(entity, arrivals, files);
        await compare();
        for (const next of mends?.[i] ?? []) {
          if (await mend({ home, name, entity, arrivals, editSpec }, next)) seen.add(next.kind);
          await compare();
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

  test("so do any repairs, skips and spec changes among them", async () => {
    const repairs = ["rewind", "replace", "retry", "discard", "skip", "rebuild", "widen", "narrow", "rewound"];
    expect(await holdsFor(mendedScenarios, [15, 6])).toEqual(expect.arrayContaining(repairs));
  });
});
