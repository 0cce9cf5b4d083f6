import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../../src/db/connect.js";
import type { Cell, TableColumn, TargetConfig } from "../../../src/db/database.js";
import { describeTargets, serverConfig } from "../../support/targets.js";
import { startTdsPeer } from "../../support/tds-peer.js";
import { syntaxErrors } from "../../support/tsql-parser.js";
import { blocksOf, filledTable, readTable } from "../rows.js";

const PACKET_BODY = 16_000 - 8;
const TABLE = { area: "ods", name: "t" } as const;

async function open(config: TargetConfig) {
  const database = await connect(config, "ods");
  onTestFinished(() => database.close());
  return database;
}

const MIXED: TableColumn[] = [
  { name: "id", type: "integer" },
  { name: "hash", type: "binary" },
  { name: "short", type: "text", length: 9 },
  { name: "long", type: "text" },
];
/** Loads that end at each even byte around a packet's edge, and with a one-byte hash at each odd one. */
const AROUND_AN_EDGE: Cell[][][] = ["abcd", "ab"].flatMap((hash) =>
  Array.from({ length: 80 }, (_, i) => [
    ["1", null, null, null],
    ["2", hash, "ż😀", ""],
    ["3", null, "", "x".repeat(7850 + i)],
  ]),
);

const WIDE: TableColumn[] = [
  { name: "id", type: "integer" },
  ...Array.from({ length: 900 }, (_, i): TableColumn => ({ name: `day${i}`, type: "date" })),
];
const WIDE_ROWS = Array.from({ length: 25 }, (_, row) =>
  WIDE.map((_, i) => (i === 0 ? String(row) : `${2000 + row}-03-${10 + (i % 19)}`)),
);

test("a bulk load's closing token is never split between two packets", async () => {
  const peer = await startTdsPeer();
  const database = await open(serverConfig(peer.url));
  for (const rows of AROUND_AN_EDGE) {
    await database.bulkInsert({ table: TABLE, columns: MIXED, blocks: blocksOf(database, MIXED, rows), loadId: 1 });
  }
  const inLastPacket = peer.bulkLoads.map(({ length }) => length % PACKET_BODY);
  expect(inLastPacket).toEqual(expect.arrayContaining([PACKET_BODY - 1, 0, 13, 14]));
  expect(inLastPacket.filter((bytes) => bytes > 0 && bytes < 13)).toEqual([]);
});

test("no staged row can pass 8,060 bytes, however many columns there are", async () => {
  const peer = await startTdsPeer();
  const database = await open(serverConfig(peer.url));
  await database.bulkInsert({ table: TABLE, columns: WIDE, blocks: blocksOf(database, WIDE, WIDE_ROWS), loadId: 1 });
  const widths = peer.statements
    .filter((text) => text.startsWith("CREATE TABLE"))
    .map((text) => text.split(",").length);
  expect(widths.reduce((sum, width) => sum + width)).toBeGreaterThan(WIDE.length);
  // A pointer to the value and its offset, a bit for NULL, and the row's header.
  expect(Math.max(...widths) * (24 + 2 + 1 / 8) + 8).toBeLessThan(8060);
  const own = peer.statements.filter((text) => !text.startsWith("insert bulk"));
  if (syntaxErrors) expect(own.flatMap(syntaxErrors)).toEqual([]);
});

describeTargets(
  "a bulk insert",
  (target) => {
    async function openFresh() {
      const database = await open((await target.fresh()).config);
      for (const statement of database.dialect.createAreas) await database.execute(statement);
      return database;
    }

    test("may end anywhere in a packet", async () => {
      const database = await openFresh();
      for (const rows of AROUND_AN_EDGE) {
        expect(await readTable(database, await filledTable(database, MIXED, rows), MIXED)).toEqual(rows);
      }
    });

    test("keeps together the cells of a row that is staged in several tables", async () => {
      const database = await openFresh();
      expect(await readTable(database, await filledTable(database, WIDE, WIDE_ROWS), WIDE)).toEqual(WIDE_ROWS);
    });
  },
  ["mssql"],
);
