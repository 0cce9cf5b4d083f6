import { readFileSync } from "node:fs";
import { strFromU8, unzipSync } from "fflate";
import readWorkbook from "read-excel-file/node";
import { expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { homeOn, type AuditHome } from "./support.js";

const ITEM = `entity: ITEM
mode: snapshot
key: [ID]
due: never
maxRejects: 100%
columns: { NOTE: text, ID: integer, QTY: integer }
`;

async function report(home: AuditHome) {
  expect(home.gateway("report", "-o", "audit.xlsx").status).toBe(0);
  const sheets = await readWorkbook(home.path("audit.xlsx"));
  return Object.fromEntries(
    sheets.map(({ sheet, data: [names, ...rows] }) => [
      sheet,
      rows.map((row) => Object.fromEntries(names!.map((name, at) => [name, row[at]]))),
    ]),
  );
}

describeTargets("report", (target) => {
  test("holds loads, counts, the reconciliation and rejects, and no formula", async () => {
    const home = await homeOn(target, { ITEM });
    expect((await report(home)).Summary![0]).toMatchObject({ Entity: "ITEM", Reconciliation: "not run" });
    const good = "a|1|9007199254740993";
    home.load(
      [
        "ITEM",
        "2026-01-01",
        "NOTE|ID|QTY",
        good,
        good,
        "b|2|2",
        "=1+1|3|x",
        "@bell\x07<&>|4|x",
        `${"😀".repeat(20_000)}|5|x`,
      ],
      ["ITEM", "2026-01-02", "NOTE|ID|QTY", good],
    );
    await home.byHand("update ods.item_history set note = '=2+2' where id = 2");
    home.gateway("reconcile");

    const { Summary, Loads, Counts, Reconciliation, Differences, Rejects } = await report(home);
    expect(Summary![0]).toMatchObject({
      "Loads in force": 2,
      "Rejected rows": 3,
      Reconciliation: "differs",
      "Loads since": 0,
    });
    expect(Loads).toMatchObject([
      { Date: "2026-01-01", Received: 6, Inserted: 2, Duplicates: 1, Rejected: 3 },
      { Deleted: 1 },
    ]);
    expect(Counts).toMatchObject([
      { "In the file": 6, "In import": 2, "ODS before": 0, "ODS after": 2, Result: "agrees" },
      { "ODS before": 2, "ODS after": 1, Result: "agrees" },
    ]);
    expect(Reconciliation).toContainEqual(
      expect.objectContaining({ Table: "current", Measure: "sum of QTY", Archive: "9007199254740993" }),
    );
    expect(Differences).toMatchObject([{ Key: "ID 2", Column: "NOTE", Archive: "b", "In the table": "=2+2" }]);
    expect(Rejects!.map((row) => row.Record)).toEqual(["=1+1|3|x", "@bell<U+0007><&>|4|x", `${"😀".repeat(16_383)}…`]);
    for (const part of Object.values(unzipSync(readFileSync(home.path("audit.xlsx")))))
      expect(strFromU8(part)).not.toMatch(/<f[ >]/);

    await home.byHand("update ods.gateway_loads set imported = 7 where deleted = 1");
    expect((await report(home)).Counts![1]!.Result).toBe("differs");
  });
});

test("a sheet that would be too long is cut, and the workbook says so", async () => {
  const home = await homeOn(null, { ITEM });
  home.load(["ITEM", "2026-01-01", "NOTE|ID|QTY", ...Array.from({ length: 20_001 }, (_, id) => `|${id}|x`)]);
  const { Summary, Rejects } = await report(home);
  expect(Rejects).toHaveLength(20_000);
  expect(Summary!.at(-1)!.Entity).toContain("Only the newest 20,000");
});
