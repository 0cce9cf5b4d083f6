import { appendFileSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { homeOn } from "../audit/support.js";
import { describeTargets, type Target } from "../support/targets.js";

const EXAMPLES = join(import.meta.dirname, "../../examples");

async function copyOf(target: Target, name: string) {
  const home = await homeOn(target, {});
  for (const folder of ["spec", "extracts"])
    cpSync(join(EXAMPLES, name, folder), home.path(folder), { recursive: true });
  return home;
}

/** A copy of an example, with its extracts loaded. */
async function loaded(target: Target, name: string) {
  const home = await copyOf(target, name);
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

  test("hourly events", async () => {
    const home = await loaded(target, "hourly-events");
    home.gateway("export", "DOOR_EVENT", "--changes", "-o", "morning.txt");
    const late = home.gateway("load", join(EXAMPLES, "hourly-events/late/doors-2026030209.csv"));
    expect(late.json).toMatchObject([{ id: 3, status: "quarantined", problems: [{ code: "date-passed" }] }]);
    expect(home.gateway("replace", "3", "--yes")).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("morning.txt"),
    });
    expect(home.rows("select event_id from ods.door_event order by _load_id, _line").flat()).toEqual([
      101, 102, 103, 104, 105,
    ]);
    expect(home.gateway("reconcile")).toMatchObject({ status: 0, stderr: "" });
  });

  test("parts", async () => {
    const home = await copyOf(target, "parts");
    expect(home.gateway("load", "extracts/dt=2026-03-02", "extracts/dt=2026-03-03").json).toMatchObject([
      { status: "loaded", counts: { received: 5, inserted: 5 } },
      { status: "loaded", counts: { received: 6, inserted: 1, updated: 2, unchanged: 3 } },
    ]);
    expect(home.gateway("history", "STOCK", "A-200").json).toMatchObject([
      { file: "dt=2026-03-02/part-00000-c000.csv", line: 3 },
      { file: "dt=2026-03-03/part-00001-c000.csv", line: 2 },
    ]);
    expect(home.gateway("reconcile")).toMatchObject({ status: 0, stderr: "" });
  });

  test("timetable", async () => {
    const home = await copyOf(target, "timetable");
    expect(home.gateway("load", "extracts/timetable-20260302.zip").json.map(({ status }) => status)).toEqual(
      Array(3).fill("loaded"),
    );
    const { json } = home.gateway("load", join(EXAMPLES, "timetable/bad/timetable-20260309.zip"));
    expect(json.map(({ status }) => status)).toEqual(Array(3).fill("quarantined"));
    expect(json.at(-1)).toMatchObject({
      entity: "STOP_TIME",
      problems: [{ code: "no-parent", line: 5, value: "PARK" }],
    });
    expect(home.rows("select stop_name from ods.stop order by 1").flat()).toEqual(["Old Mill", "The Quay"]);
    expect(home.gateway("reconcile")).toMatchObject({ status: 0, stderr: "" });
  });

  test("mt940", async () => {
    const home = await copyOf(target, "mt940");
    cpSync(join(EXAMPLES, "mt940/mt940.mjs"), home.path("mt940.mjs"));
    appendFileSync(home.path("gateway.yaml"), `\n${readFileSync(join(EXAMPLES, "mt940/gateway.yaml"), "utf8")}`);
    expect(home.gateway("load", ...home.list("extracts")).json).toMatchObject([{ status: "loaded" }]);
    expect(home.rows("select details from ods.bank_entry where amount < 0 order by entry")).toEqual([
      ["Example Supplies, invoice 1041"],
      [null],
    ]);
    const statement = readFileSync(home.path("extracts/statement-20260302.sta"), "latin1");
    for (const changed of [statement.replace("D125,50", "D126,50"), statement.split(":62F:")[0]!]) {
      const { problems } = home.gateway("check", home.write("statement-20260303.sta", changed)).json[0];
      expect(problems).toMatchObject([{ code: "convert-failed", message: expect.stringContaining("closing balance") }]);
    }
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
