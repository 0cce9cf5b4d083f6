import { expect, test } from "vitest";
import { specOf, specsOf } from "./home.js";

const specWith = (...columns: string[]) =>
  `entity: A\nmode: append\ncolumns:\n${columns.map((column) => `  ${column}\n`).join("")}`;

test.each([
  [specWith("A: { type: text, field: 2 }", "B: { type: text, field: 2 }"), "B and A both take field 2"],
  [
    specWith("A: { type: text, field: 2 }", "C: { type: text, field: 1 }", "B: text") + "header: false",
    "B and A both take field 2",
  ],
  [specWith("A: { type: text, field: 1, width: 3 }"), "fixed-width records have no fields"],
  [specWith("A: { type: date, pivot: 1930, format: dd/MM/yyyy }"), "pivot is for two-digit years"],
  [specWith("A: { type: date, pivot: 30, format: dd/MM/yy }"), "pivot"],
  [specWith("A: { type: integer, impliedDecimals: true }"), "impliedDecimals is only for decimal"],
  [specWith("A: { type: date, extraDigits: cut }"), "extraDigits is only for decimal, time, timestamp"],
  [`${specWith("A: float")}key: [A]`, "too inexact for a key"],
  [specWith("A: { type: time, zone: UTC }"), "zone is only for date, timestamp"],
])("%j is refused", (text, message) => {
  expect(specsOf({ "a.yaml": text }).broken).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test("a spec as it is recorded has no setting that was not written", () => {
  const recorded = JSON.stringify(
    specOf(specWith("A: { type: decimal, scale: 2 }", "B: { type: timestamp, format: ddMMyy }")),
  );
  expect(recorded).not.toMatch(/pivot|impliedDecimals|extraDigits|field/);
});

test("a rule's value is read plainly, unless it is spelt as only the files do", () => {
  const { columns } = specOf(
    specWith(
      'A: { type: decimal, scale: 2, impliedDecimals: true, min: 10, max: "0009950" }',
      "B: { type: timestamp, format: epoch, min: -86400, max: 2030-01-01 }",
      'C: { type: time, format: HHmm, min: "0830", max: "17:00" }',
      "D: { type: float, min: -90, max: 1e3 }",
    ),
  );
  expect(columns).toMatchObject([
    { min: "10.00", max: "99.50" },
    { min: "1969-12-31 00:00:00", max: "2030-01-01 00:00:00" },
    { min: "08:30:00", max: "17:00:00" },
    { min: "-90", max: "1000" },
  ]);
});
