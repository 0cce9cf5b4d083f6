// A home with some of everything in its target, and a way to see a whole target that owes nothing to `move`.
import { join } from "node:path";
import { raw } from "sql-template-tag";
import { inject, vi } from "vitest";
import { connect } from "../../src/db/connect.js";
import type { Cell, Database, ServerConfig, TargetConfig } from "../../src/db/database.js";
import { move, type CopyListener } from "../../src/operations/move/move.js";
import { load } from "../../src/operations/run.js";
import { BOOKING, bookings, BY, day, FX, makeRig, named, rates, type Rig, type Sent } from "../repair/support.js";
import type { FreshTarget, Target } from "../support/targets.js";

/** For a suite whose own target is the one that is moved to. */
export const SQLITE: Target = {
  name: "sqlite",
  fresh: async (home) => ({ yaml: "", config: { engine: "sqlite", folder: `${home}/data` } }),
};

const KEY_FILE = join(inject("scratch"), `move-key-${process.pid}`);

const SALE = `entity: SALE
mode: delta
key: [CODE]
id: SALE_ID
sources: [A, B]
sequence: any
due: never
maxRejects: 1
columns:
  CODE: text
  NOTE: text
  BIG: integer
  WIDE: { type: decimal, precision: 30, scale: 10 }
  RATIO: float
  AT: timestamp
  OPENS: time
  DAY: date
  PAID: boolean
`;
const LOG = "entity: LOG\nmode: append\ncalendar: any\ndue: never\ncolumns: { TEXT: text }\n";

const SPECS = { fx: FX, booking: BOOKING, sale: SALE, log: LOG };
export const ENTITY_TABLES = ["fx_history", "booking", "sale_history", "log"].map((name) => `ods.${name}`);
export const IMPORT_TABLES = Object.keys(SPECS).map((name) => `imp.${name}`);

const sales = (source: string, n: number, number: number, ...rows: string[]): Sent => [
  `${source}${n}-${number}`,
  `SALE@${source}`,
  `${day(n)}#${number}`,
  ["CODE|NOTE|BIG|WIDE|RATIO|AT|OPENS|DAY|PAID", ...rows],
];

/** Ids, sources, lookups, rejects, several files a date, skips and an earlier `replace`, with values of every type. */
export async function livedIn(target: Target, shared?: FreshTarget): Promise<Rig> {
  const rig = await makeRig(target, SPECS, shared);
  // A password in a server's URL becomes a credential, which this process must read with the same key as the commands.
  vi.stubEnv("GATEWAY_KEY_FILE", KEY_FILE);
  rig.env.GATEWAY_KEY_FILE = KEY_FILE;
  const extremes = `ż😀|" a\\b%41 ""c""\n"|-9223372036854775808|-12345678901234567890.0123456789|1e-300|2009-07-01 23:59:59.000001|00:00:00.5|0001-01-01|false`;
  await rig.send(
    ...[1, 2, 3].flatMap((n) => [rates(n), bookings(n)]),
    sales("A", 1, 1, "x||||||||", "X|capital|9007199254740993|0.1|-0.1|2009-07-01 00:00:00|10:00|9999-12-31|true"),
    sales("A", 1, 2, "x|changed|||||||", "bad|\0|one||||||"),
    sales("B", 1, 1, "x|other|||||||"),
    ["log1", "LOG", 1, ["TEXT", "same", "same"]],
  );
  await rig.send(named("fix", rates(2, "EUR|9", "USD|3", "GBP|5")));
  await rig.replace("fix");
  await rig.skip("FX", day(4));
  // Its value has a line break, which the count of lines in a stamp would include.
  const path = rig.write("../extremes.txt", `SALE@B|${day(1)}#2|1|\n${sales("B", 1, 2, extremes)[3].join("\n")}\n`);
  await load(rig.open(), [path], { onFile() {} });
  return rig;
}

/** Files that only load rightly if the ids, the baseline, the skip and the load ids have all come along. */
export const LATER: Sent[] = [
  rates(5, "GBP|6", "EUR|4.3", "USD|3", "CHF|2"),
  bookings(4),
  sales("A", 2, 1, "x|changed|||||||", "new||||||||"),
  ["log2", "LOG", 2, ["TEXT", "more"]],
];

export const argumentsFor = ({ config }: FreshTarget) => {
  const { url, distributed } = config as ServerConfig;
  return ["move", "--to", url, ...(distributed ? ["--distributed"] : [])];
};

/** In the test's own process. Returns how many rows of each table it copied. */
export async function moveRig(rig: Rig, { config }: FreshTarget, onRows?: CopyListener["onRows"]) {
  const { url, distributed } = config as ServerConfig;
  const copied: Record<string, number> = {};
  await move(rig.open(), { to: url, distributed }, BY, {
    onRows,
    onTable: (each) => (copied[each.table] = each.copied),
  });
  return copied;
}

/** By the database's own catalog. */
export async function tablesIn(db: Database, { engine }: TargetConfig): Promise<string[]> {
  const listing =
    engine === "sqlite"
      ? "select schema as area, name from pragma_table_list where type = 'table' and name not like 'sqlite%'"
      : "select TABLE_SCHEMA as area, TABLE_NAME as name from INFORMATION_SCHEMA.TABLES where TABLE_TYPE = 'BASE TABLE'";
  const rows = await db.query(raw(listing));
  return rows.flatMap(({ area, name }) => (area === "ods" || area === "imp" ? `${area}.${name}` : [])).sort();
}

/** `1.50`, `1.5`, `true` and `1` are how engines differ. */
const plainly = (cell: Cell) =>
  cell && (/^-?[\d :-]+\.\d+$/.test(cell) ? cell.replace(/\.?0+$/, "") : ({ true: "1", false: "0" }[cell] ?? cell));

/** Every cell of every table, but for the target's own identity. */
export async function dump(config: TargetConfig): Promise<Record<string, string[]>> {
  const db = await connect(config, "read");
  try {
    const tables: Record<string, string[]> = {};
    for (const table of (await tablesIn(db, config)).filter((name) => !name.endsWith(".gateway_target"))) {
      const rows = await db.query(raw(`select * from ${table}`));
      const cellsOf = (row: Record<string, Cell>) =>
        Object.keys(row)
          .filter((name) => name !== "_row" && !name.endsWith("_exact"))
          .sort()
          .map((name) => [name, plainly(row[`${name}_exact`] ?? row[name]!)]);
      tables[table] = rows.map((row) => JSON.stringify(cellsOf(row))).sort();
    }
    return tables;
  } finally {
    await db.close();
  }
}
