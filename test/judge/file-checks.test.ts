import { expect, test } from "vitest";
import { makeHome, stamped } from "../support/home.js";
import { describeTargets } from "../support/targets.js";

const specWith = (check: string, more = "") => `entity: ENTRY
mode: snapshot
key: [ID]
due: never
${more}
columns:
  ID: integer
  BOOK: text
  DEBIT: { type: decimal, scale: 2 }
  CREDIT: { type: decimal, precision: 30, scale: 3 }
  RATE: float
  BOOKED: date
derive:
  NET: { type: decimal, scale: 3, from: "coalesce(DEBIT, 0) - coalesce(CREDIT, 0)" }
checks:
  whole: ${check}
`;
const BALANCED = '{ assert: "sum(DEBIT) = sum(CREDIT)" }';
const NAMES = "ID|BOOK|DEBIT|CREDIT|RATE|BOOKED";
const ROWS = ["1|A|0.10||0.5|2024-01-05", "2|A|0.20||0.25|2024-01-03", "3|B||0.3||2024-01-04"];

function checked(spec: string, rows = ROWS) {
  const home = makeHome({ "spec/entry.yaml": spec, "file.txt": stamped("ENTRY", "2024-01-05", [NAMES, ...rows]) });
  return home.gateway("check", "file.txt");
}

test.each([
  ["sum(DEBIT) = sum(CREDIT) and sum(NET) = 0", null],
  ["count(*) = 3 and count(DEBIT) = 2 and sum(RATE) = 0.75", null],
  ["max(BOOKED) - min(BOOKED) = 2 and max(BOOK) = 'B'", null],
  ["sum(case when BOOK = 'A' then DEBIT * 10 end) / count(*) = 1", null],
  ["COUNT( * ) > 3", "COUNT( * ) is 3."],
  ["min(BOOKED) > '2024-01-03' or sum(abs(NET)) < 0.6", 'min(BOOKED) is "2024-01-03", sum(abs(NET)) is 0.600.'],
  ["sum(1 / (ID - 2)) > 0", "The expression divides by zero."],
])("%s", (assert, found) => {
  const [file] = checked(specWith(`{ assert: "${assert}" }`)).json;
  expect(file.problems).toMatchObject(found ? [{ code: "check-failed", message: expect.stringContaining(found) }] : []);
  expect(file.status).toBe(found ? "invalid" : "valid");
});

test("a when chooses the rows or, with an aggregate, the files", () => {
  const statusWhen = (when: string) => checked(specWith(`{ when: "${when}", assert: "count(*) = 2" }`)).json[0].status;
  expect(["BOOK = 'A'", "BOOK = 'B'", "count(*) > 5", "count(*) < 5"].map(statusWhen)).toEqual([
    "valid",
    "invalid",
    "valid",
    "invalid",
  ]);
});

test("an empty column sums to 0, and rows that would not load do not count", () => {
  expect(checked(specWith(BALANCED), ROWS.slice(0, 2)).json[0].problems[0].message).toContain("sum(CREDIT) is 0.000");
  expect(checked(specWith(BALANCED), [...ROWS, ROWS[0]!]).json[0].status).toBe("valid");
  const rejected = checked(specWith(BALANCED, "maxRejects: 100%"), [...ROWS.slice(1), "1|A|0.10|||never"]).json[0];
  expect([rejected.status, rejected.problems.map(({ code }: any) => code)]).toEqual([
    "invalid",
    ["check-failed", "bad-value"],
  ]);
});

test("a failed check does not make rows that refer to each other look like orphans", () => {
  const spec = specWith(BALANCED).replace("BOOK: text", "BOOK: { type: integer, references: ENTRY }");
  expect(checked(spec, ["1|2|1.00|||", "2|1|1.00|||"]).json[0].problems).toMatchObject([{ code: "check-failed" }]);
});

test.each([
  ['{ assert: "DEBIT < sum(CREDIT)" }', "has no one row's DEBIT"],
  ['{ assert: "sum(max(DEBIT)) > 0" }', "not within another such function"],
  ['{ when: "count(*) > 0", assert: "DEBIT > 0" }', "only in a check whose assert is of the whole file"],
  ['{ assert: "sum(BOOK) > 0" }', "Expected a number here"],
  ['{ assert: "min(DEBIT, CREDIT) > 0" }', "Write min(value)"],
  ['{ assert: "sum(DEBT) > 0" }', "Did you mean DEBIT?"],
])("a spec with %s is refused", (check, message) => {
  expect(checked(specWith(check))).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

describeTargets("a check of the whole file", (target) => {
  test("takes in unchanged rows, stops the file or warns, and stands in a rebuild", async () => {
    const home = makeHome({ "spec/entry.yaml": specWith(BALANCED) });
    home.write("gateway.yaml", (await target.fresh(home.dir)).yaml);
    // Enough rows for unchanged records to be remembered.
    const many = Array.from({ length: 21_000 }, (_, at) => `${10 + at}|C|1.00|1.000||`);
    const load = (date: string, rows: string[]) => (
      home.drop(date, "ENTRY", date, [NAMES, ...many, ...rows]),
      home.gateway("run").json[0]
    );
    expect(load("2024-01-05", ROWS).status).toBe("loaded");
    const unbalanced = load("2024-01-06", ROWS.slice(1));
    expect(unbalanced).toMatchObject({ status: "quarantined", problems: [{ code: "check-failed", line: null }] });
    expect(unbalanced.problems[0].message).toBe(
      "The check whole of the whole file fails (sum(DEBIT) = sum(CREDIT)): sum(DEBIT) is 21000.20, sum(CREDIT) is 21000.300.",
    );

    home.write("spec/entry.yaml", specWith(BALANCED.replace(" }", ", level: warn }")));
    expect(home.gateway("retry", String(unbalanced.id)).json).toMatchObject([
      { status: "loaded", problems: [{ level: "warn" }] },
    ]);
    expect([home.gateway("rebuild", "ENTRY", "--yes").status, home.gateway("reconcile").status]).toEqual([0, 0]);
  });
});
