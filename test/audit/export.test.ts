import { mkdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Exported } from "../../src/audit/export.js";
import { staleExports } from "../../src/control/exports.js";
import { openHome } from "../../src/home/home.js";
import { exportFeeds } from "../../src/operations/export.js";
import { describeTargets } from "../support/targets.js";
import { homeOn, type AuditHome } from "./support.js";

const CUSTOMER = "entity: CUSTOMER\nmode: snapshot\nkey: [ID]\ndue: never\ncolumns: { ID: integer, NAME: text }\n";
const RECEIVER = `entity: CUSTOMER
mode: delta
key: [ID]
due: never
deleteWhen: CHANGE_TYPE = 'D'
columns: { ID: integer, NAME: text, CHANGE_TYPE: text }
`;

/** The lines of an export, without its hash. */
function exported(home: AuditHome, ...args: string[]): string[] {
  const { status, stdout, stderr } = home.exec(["export", ...args]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout
    .replace(/\|[\da-f]{16}\n/, "\n")
    .trimEnd()
    .split("\n");
}

async function loadBack(home: AuditHome, entity: string, spec: string): Promise<AuditHome> {
  expect(home.gateway("export", entity, "-o", "out.txt")).toMatchObject({ status: 0, stderr: "" });
  const other = await homeOn(null, { spec });
  expect(other.gateway("load", home.path("out.txt")).json).toMatchObject([{ status: "loaded", problems: [] }]);
  return other;
}

describeTargets("export", (target) => {
  test("loads back to the same rows, through formats, marks, maps, junk, nulls, derived columns and ids", async () => {
    const spec = `entity: ITEM
mode: snapshot
key: [CODE]
id: ITEM_ID
due: never
delimiter: ";"
decimalMark: ","
encoding: windows-1252
nulls: [NA]
columns:
  CODE: text
  Full Name: text
  GRADE: { type: integer, map: { 1: 2, 2: 3 } }
  COUNTRY: { type: text, map: { NAM: NA, "-": null } }
  PRICE: { type: decimal, scale: 3, strip: $ }
  WIDE: { type: decimal, scale: 2, precision: 38 }
  BIG: integer
  DAY: { type: date, format: dd/MM/yyyy }
  AT: { type: timestamp, format: "M/d/yyyy h:mm:ss.SSS a" }
  OK: boolean
derive:
  TWICE: { type: decimal, scale: 3, from: PRICE * 2 }
`;
    const home = await homeOn(target, { spec });
    home.load([
      "ITEM",
      "2026-01-01",
      "CODE;Full Name;GRADE;COUNTRY;PRICE;WIDE;BIG;DAY;AT;OK",
      '007;" a;b ""c""\nd ";1;NAM;$1.234,5;123456789012345678901234567890123456,78;9223372036854775807;03/04/2009;1/2/2026 1:05:00.250 PM;y',
      "a;NA;2;-;1,000;-0,5;-1;;;0",
    ]);
    const other = await loadBack(home, "item", spec);
    expect(readFileSync(home.path("out.txt"), "utf8")).toContain("OK;TWICE;ITEM_ID\n");
    const versions = (of: AuditHome) => ["007", "a"].map((key) => of.gateway("history", "item", key).json[0].values);
    expect(versions(other)).toEqual(versions(home));
    expect(versions(other)[0]).toMatchObject({
      GRADE: "2",
      COUNTRY: "NA",
      PRICE: "1234.500",
      DAY: "2009-04-03",
      AT: "2026-01-02 13:05:00.250000",
    });
  });

  test("gives any date's rows, and changes that miss no load", async () => {
    const home = await homeOn(target, { CUSTOMER });
    const receiver = await homeOn(null, { RECEIVER });
    mkdirSync(home.path("outbox"));
    const send = () => {
      const [{ file, from, date }] = home.gateway("export", "customer", "--changes", "-o", "outbox").json;
      expect(receiver.gateway("load", file).json).toMatchObject([{ status: "loaded" }]);
      const current = "select id, name from ods.customer order by id";
      expect(receiver.rows(current)).toEqual(home.rows(current));
      return [from, date];
    };
    home.load(["CUSTOMER", "2026-01-01", "ID|NAME", "1|a", "2|b", "3|c", "10|j"]);
    expect(send()).toEqual(["2026-01-01", "2026-01-01"]);
    home.load(
      ["CUSTOMER", "2026-01-02", "ID|NAME", "1|a", "2|B", "4|d", "5|e"],
      ["CUSTOMER", "2026-01-03", "ID|NAME", "1|a", "2|B", "3|C", "5|e"],
    );
    expect(exported(home, "customer", "--changes")).toEqual([
      "CUSTOMER|20260103|2",
      "ID|NAME|CHANGE_TYPE",
      "3|C|I",
      "4|d|D",
    ]);
    expect(send()).toEqual(["2026-01-02", "2026-01-03"]);
    expect(exported(home, "customer", "--since", "20260101").slice(2)).toEqual(["2|B|U", "3|C|U", "5|e|I", "10|j|D"]);
    expect(exported(home, "customer", "--as-of", "2026-01-01")).toEqual([
      "CUSTOMER|20260101|4",
      "ID|NAME",
      "1|a",
      "2|b",
      "3|c",
      "10|j",
    ]);
    expect(exported(home, "customer", "--as-of", "2026-02-01")[0]).toBe("CUSTOMER|20260103|4");

    const stale = staleExports(openHome(home.dir), { entity: "CUSTOMER", source: null }, "2026-01-02");
    expect(stale.map(({ date, file }) => [date, file])).toContainEqual([
      "2026-01-03",
      home.path("outbox/CUSTOMER-20260103.txt"),
    ]);
    expect(stale.map(({ date }) => date)).not.toContain("2026-01-01");
  });

  test("writes a file for each source, and marks deletions as the spec itself does", async () => {
    const spec =
      "entity: SALE\nmode: delta\nkey: [NO]\nsources: [A, B, C]\ndue: never\ndeleteWhen: OP in ('X', 'D')\ncolumns: { NO: text, OP: text }\n";
    const home = await homeOn(target, { spec });
    home.load(
      ["SALE@A", "2026-01-01", "NO|OP", "1|N", "2|N"],
      ["SALE@B", "2026-01-01", "NO|OP", "1|N"],
      ["SALE@A", "2026-01-02", "NO|OP", "1|D"],
    );
    expect(exported(home, "sale@a", "--changes")).toEqual(["SALE@A|20260102|1", "NO|OP", "1|X"]);
    expect(home.gateway("export", "sale", "-o", "sale.txt").json).toMatchObject([
      { file: home.path("sale-A.txt"), date: "2026-01-02", count: 1 },
      { file: home.path("sale-B.txt"), date: "2026-01-01", count: 1 },
    ]);
    expect(home.exec(["export", "sale"])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining("SALE@A"),
    });
  });
});

test("an export loads back whatever form the sender's files have", async () => {
  const forms = {
    no_names: ["header: false\ncolumns: { A: text, B: integer }", "|3\nx,1\nx,1\n,2\n"],
    one_unnamed: ["header: false\ncolumns: { A: text }", "|2\nA\ny\n"],
    one_and_derived: ["header: false\ncolumns: { A: text }\nderive: { B: { type: text, from: upper(A) } }", "|1\nx\n"],
    fixed: ["header: false\ncolumns: { A: { type: text, width: 3 }, B: { type: integer, width: 2 } }", "|1\nx|y 1\n"],
    trailer: ['manifest: { name: "t{date:yyyyMMdd}", trailer: "{count}" }\ncolumns: { A: text }', "|1\nA\nx\n1\n"],
    no_quotes: ["quote: none\ncolumns: { A: text, B: integer }", '|1\nA,B\n"x|y,1\n'],
    all_null: ["nulls: [NA]\ncolumns: { A: text, B: integer }", "|1\nA|B\nNA|NA\n"],
    zoned: [
      'columns: { A: { type: timestamp, zone: UTC, format: "yyyy-MM-dd HH:mm XXX" } }',
      "|1\nA\n2026-01-01 10:00 +03:00\n",
    ],
    padded: ["columns: { A: { type: integer, pattern: '\\d{5}' } }", "|1\nA\n00012\n"],
  };
  const names = Object.keys(forms);
  const specs = Object.fromEntries(
    Object.entries(forms).map(([name, [settings]]) => [name, `entity: ${name}\nmode: append\n${settings}\n`]),
  );
  const [home, other] = [await homeOn(null, specs), await homeOn(null, specs)];
  const sent = Object.entries(forms).map(([name, [, text]]) => home.write(`${name}.txt`, `${name}|20260101${text}`));
  expect(home.gateway("load", ...sent).json).toMatchObject(names.map(() => ({ status: "loaded" })));
  const files = [];
  for (const feed of names) {
    const [{ file, notes }] = (await exportFeeds(openHome(home.dir), { feed, out: home.dir })) as [Exported];
    expect(notes).toEqual([]);
    files.push(file!);
  }
  expect(other.gateway("load", ...files).json).toMatchObject(names.map(() => ({ status: "loaded" })));
  const all = names.map((name) => `select '${name}' as form, a from ods.${name}`).join(" union all ");
  expect(other.rows(all)).toEqual(home.rows(all));
});

test("says what will not load back, and refuses what it cannot export", async () => {
  const home = await homeOn(null, { CUSTOMER });
  const refusal = (...args: string[]) => {
    const { status, stderr } = home.exec(["export", ...args]);
    return `${status} ${stderr}`;
  };
  expect(refusal("customer")).toMatch(/^2 .*has loaded nothing yet/);
  home.load(["CUSTOMER", "2026-01-01", "ID|NAME", "1|", "2|b"]);
  expect(refusal("custmer")).toMatch(/^2 .*Did you mean CUSTOMER/);
  expect(refusal("customer", "--as-of", "2025-12-31")).toMatch(/^2 .*no load on or before/);
  expect(refusal("customer", "--as-of", "1/2/26")).toMatch(/^2 .*"1\/2\/26" is not one date/);
  expect(refusal("customer", "-o", "nowhere/x.txt")).toMatch(/^2 .*no folder nowhere/);
  home.write("spec/CUSTOMER.yaml", CUSTOMER.replace("NAME: text", "NAME: { type: text, required: true }"));
  expect(refusal("customer")).toMatch(/^0 .*NAME: .* 1 value/);
});
