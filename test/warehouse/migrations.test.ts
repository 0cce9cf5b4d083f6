import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { MIGRATIONS as CONTROL_MIGRATIONS } from "../../src/control/migrations.js";
import { mssqlDialect } from "../../src/db/mssql/dialect.js";
import { postgresDialect } from "../../src/db/postgres/dialect.js";
import { sqliteDialect } from "../../src/db/sqlite/dialect.js";
import { MIGRATIONS } from "../../src/warehouse/migrations.js";
import { VERSIONS, WRITTEN_TABLES } from "../../src/warehouse/own-tables.js";
import { openArea } from "../../src/warehouse/target.js";
import { describeTargets, serverConfig } from "../support/targets.js";

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 12);
const server = serverConfig("postgres://localhost/any");
const traits = { keyCollation: " COLLATE Latin1_General_100_BIN2", isBabelfish: false };

// These digests are of the statements of version 0.1.0. Add to them; never change one.
test.each([
  ["SQLite", sqliteDialect("ods"), "54f6b67a8d53 ca6c49bce1e8 9a566cd2c545"],
  ["PostgreSQL", postgresDialect(server), "73e50199911f 7d2dd08bae71 1e5ab3f1cbb4"],
  ["SQL Server", mssqlDialect(server, traits), "9a74bdc3afe3 7d2dd08bae71 bad062b2068f"],
])("the target's released migrations are unchanged on %s", (_, dialect, digests) => {
  const released = [...MIGRATIONS.ods.slice(0, 2), ...MIGRATIONS.imp.slice(0, 1)];
  const scripts = released.map((migration) => migration(dialect).map((statement) => statement.sql));
  expect(scripts.map((script) => digest(script.join(";"))).join(" ")).toBe(digests);
});

test("the released migrations of control.db are unchanged", () => {
  expect(CONTROL_MIGRATIONS.slice(0, 6).map(digest).join(" ")).toBe(
    "a8f7dbe38c91 b5765ae14490 95dc19b6ae49 09fe96ce6701 2cff492d2ce2 a3d219bbbb78",
  );
});

describeTargets("the migrations", (target) => {
  test("make the tables that the code writes to", async () => {
    const { config } = await target.fresh();
    for (const area of ["ods", "imp"] as const) {
      const { db } = await openArea(config, area);
      try {
        for (const { table, columns } of [VERSIONS[area], ...WRITTEN_TABLES].filter((own) => own.table.area === area))
          expect(await db.columnsOf(table)).toEqual(
            columns.map((c) => ({ name: c.name, type: db.dialect.columnType(c) })),
          );
      } finally {
        await db.close();
      }
    }
  });
});
