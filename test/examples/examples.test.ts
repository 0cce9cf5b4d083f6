import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { homeOn } from "../audit/support.js";
import { describeTargets, type Target } from "../support/targets.js";

const EXAMPLES = join(import.meta.dirname, "../../examples");

/** A copy of an example, with its extracts loaded. */
async function loaded(target: Target, name: string) {
  const home = await homeOn(target, {});
  for (const folder of ["spec", "extracts"])
    cpSync(join(EXAMPLES, name, folder), home.path(folder), { recursive: true });
  const files = home.list("extracts");
  expect(home.gateway("load", ...files)).toMatchObject({ status: 0, json: files.map(() => ({ status: "loaded" })) });
  return home;
}

describeTargets("the examples", (target) => {
  test("booking", async () => {
    const home = await loaded(target, "booking");
    expect(home.rows("select booking_no, account_id, dealer_id, amount_local from ods.booking order by 1")).toEqual([
      [1, 1, null, 250],
      [2, 2, 2, 1.73],
      [3, 3, 1, -430],
      [4, null, null, -86],
    ]);
    expect(home.rows('select "line", "level", message from ods.gateway_rejects order by 1')).toEqual([
      [6, "warn", 'ACCOUNT has no row with ACCOUNT_NO "999999" as of 2026-03-03.'],
      [7, "reject", expect.stringContaining("withdrawal-takes")],
      [8, "reject", expect.stringContaining("deal-has-dealer")],
      [9, "reject", expect.stringContaining('CURRENCY "CHF"')],
    ]);
    expect(home.gateway("reconcile")).toMatchObject({ status: 0, stderr: "" });
  });

  test("tax", async () => {
    const home = await loaded(target, "tax");
    expect(home.query(readFileSync(join(EXAMPLES, "tax/exceptions.sql"), "utf8"))).toMatchObject([
      { site: "DEL01", record: "B-101,1,15,400.00,60.00" },
      { site: "MUM02", record: "B-103,1,0,300.00,-2.01" },
    ]);
    expect(
      home.rows("select _source, count(*) as n, sum(total) as total from ods.tax group by _source order by 1"),
    ).toEqual([
      ["BLR03", 2, 179],
      ["DEL01", 2, 190],
      ["MUM02", 2, 62],
    ]);
  });

  test("nacha", async () => {
    const home = await loaded(target, "nacha");
    const entries = "select batch_no, description, effective_on, debit, credit from ods.ach_entry order by trace_no";
    expect(home.rows(entries)).toEqual([
      [1, "PAYROLL", "2026-03-04", 0, 1842.5],
      [1, "PAYROLL", "2026-03-04", 0, 2100.75],
      [1, "PAYROLL", "2026-03-04", 0, 975.1],
      [2, "FREIGHT", "2026-03-03", 12500, 0],
      [2, "FREIGHT", "2026-03-03", 430.2, 0],
    ]);
    expect(home.gateway("reconcile")).toMatchObject({ status: 0, stderr: "" });

    const nextDay = readFileSync(home.path("extracts/payments.ach"), "utf8").replace("260302", "260303");
    const changes: [string | RegExp, string, object][] = [
      ["0000184250", "0000184350", { code: "hash-mismatch", column: "CREDIT" }],
      [/^632/m, "637", { code: "hash-mismatch", column: "DEBIT" }],
      [/^705.*\n/m, "", { code: "count-mismatch" }],
      [/^9000.*\n/ms, "", { code: "count-mismatch" }],
    ];
    for (const [from, to, problem] of changes) {
      const { json } = home.gateway("load", home.write("sent/changed.ach", nextDay.replace(from, to)));
      expect(json[0].status).toBe("quarantined");
      expect(json[0].problems[0]).toMatchObject(problem);
    }
    expect(home.rows(entries)).toHaveLength(5);
  });

  test("securities", async () => {
    const home = await loaded(target, "securities");
    const sent = (date: string) => {
      expect(home.gateway("jobs", "run", "MASTER", "--date", date)).toMatchObject({ status: 0 });
      return readFileSync(home.path(`outbox/securities-${date}.txt`), "utf8")
        .trimEnd()
        .split("\n")
        .slice(1);
    };
    const names = "ISIN|NAME|KIND|ISSUER_CODE|MATURES_ON|SECURITY_ID|CHANGE_TYPE";
    expect(sent("20260302")).toEqual([
      names,
      "XX0000000011|Example Rail ordinary|SHARE|RAIL||1|I",
      "XX0000000022|Example City 4% 2040|BOND|CITY|2040-06-30|2|I",
      "XX0000000033|Example Holdings common|SHARE|HOLD||3|I",
    ]);
    expect(sent("20260303")).toEqual([
      names,
      "XX0000000022|EX CITY 4 40|BOND|CITY|2040-06-30|2|U",
      "XX0000000033|Example Holdings common|SHARE|HOLD||3|D",
      "XX0000000044|Example Rail 3% 2035|BOND|RAIL|2035-01-15|4|I",
    ]);
    expect(home.rows("select column_name, code from ods.gateway_rejects order by 1")).toEqual([
      ["ISSUER_CODE", "no-parent"],
      ["MATURES_ON", "bad-value"],
    ]);
  });
});
