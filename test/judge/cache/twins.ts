// Two homes that get the same files: one knows records by their digests, and the other judges every one.
import { raw } from "sql-template-tag";
import { expect, vi } from "vitest";
import { connect } from "../../../src/db/connect.js";
import { KnownRecords } from "../../../src/judge/cache/known-records.js";
import { reconcile } from "../../../src/operations/audit.js";
import type { FileView } from "../../../src/operations/file-view.js";
import { openHome, type Home } from "../../../src/operations/home.js";
import { repair, type Repair } from "../../../src/operations/repairs/previewed.js";
import { load } from "../../../src/operations/run.js";
import { thresholds } from "../../../src/values/thresholds.js";
import { select } from "../../conformance/support.js";
import { makeHome, stamped } from "../../support/home.js";
import type { Target } from "../../support/targets.js";

export const dateOf = (day: number) => `2024-01-${String(day).padStart(2, "0")}`;

export const ITEM = {
  entity: "ITEM",
  mode: "snapshot",
  key: ["ID"],
  calendar: "any",
  columns: { ID: "integer", NAME: "text", AMOUNT: "integer" },
};

const TABLES = [
  "select * from ods.item_history order by _load_id, _line",
  "select * from imp.item order by _load_id, _line",
  "select * from ods.gateway_rejects order by load_id, line, column_name",
  "select id, status, received, unchanged, warned, imported, current_rows from ods.gateway_loads order by id",
];

/** Call `lowerThresholds` first. `settings` take the place of those of `ITEM`. */
export async function twins(target: Target, settings: object = {}) {
  const handOver = vi.spyOn(KnownRecords.prototype, "handOver");
  const sides = [];
  for (const cachedRows of [thresholds.cachedRows, -1]) {
    const folder = makeHome({ "spec/item.yaml": JSON.stringify({ ...ITEM, ...settings }) });
    const { yaml, config } = await target.fresh(folder.dir);
    folder.write("gateway.yaml", yaml);
    sides.push({ folder, config, cachedRows, home: openHome(folder.dir) });
  }
  type Side = (typeof sides)[number];
  let day = 0;

  /** Holds the two to the same result and tables. `known` counts the known records of each judging that was made. */
  async function onBoth<Result extends object>(act: (side: Side) => Promise<Result>) {
    const seen = [];
    handOver.mockClear();
    for (const side of sides) {
      const usual = thresholds.cachedRows;
      thresholds.cachedRows = side.cachedRows;
      const result = await act(side).finally(() => (thresholds.cachedRows = usual));
      seen.push({ result, tables: await select(side.config, ...TABLES) });
    }
    expect(seen[0]).toEqual(seen[1]);
    return { ...seen[0].result, known: (handOver.mock.contexts as KnownRecords[]).map(({ count }) => count) };
  }

  const sendFiles = (files: Record<string, string | Uint8Array>) =>
    onBoth(async ({ folder, home }) => {
      const views: FileView[] = [];
      const paths = Object.entries(files).map(([name, content]) => folder.write(`sent/${name}`, content));
      expect(await load(home, paths, { onFile: (view) => views.push(view) })).toEqual([]);
      const { id, status, counts, problems } = views.at(-1)!;
      return { id, status, counts, problems };
    });

  const inHome = (work: (home: Home) => Promise<unknown>) => onBoth(async ({ home }) => (await work(home), {}));

  return {
    sendFiles,
    /** The next day's file. `lines` starts with the column-name row. */
    send: (lines: string[], date = dateOf(++day)) => sendFiles({ [`${date}.txt`]: stamped("ITEM", date, lines) }),
    writeSpec(changed: object, name = "item") {
      for (const { folder } of sides) folder.write(`spec/${name}.yaml`, JSON.stringify({ ...ITEM, ...changed }));
    },
    async execute(statement: string) {
      for (const { config } of sides) {
        const db = await connect(config, "ods");
        await db.execute(raw(config.engine === "sqlite" ? statement.replaceAll("ods.", "") : statement));
        await db.close();
      }
    },
    repair: (request: Repair) =>
      inHome((home) => repair(home, request, { who: "test", reason: "test" }, { onFile() {}, onNote() {} })),
    reconcile: () =>
      onBoth(async ({ home }) => {
        const statuses: string[] = [];
        await reconcile(home, "ITEM", ({ status }) => void statuses.push(status));
        return { status: statuses.join() };
      }),
  };
}
