// Values that can be read, but perhaps not as they were meant, through the built command.
import { describe, expect, test } from "vitest";
import { makeHome, stamped, type TestHome } from "../support/home.js";

const specOf = (mode: string, key: string, ...columns: string[]) =>
  `entity: T\nmode: ${mode}\nkey: [${key}]\ncalendar: any\ncolumns:\n${columns.map((column) => `  ${column}\n`).join("")}`;

const load = (home: TestHome, date: string, lines: string[]) =>
  home.gateway("load", home.write(`t-${date}.txt`, stamped("T", date, lines))).json[0];

const valuesOf = (home: TestHome, column: string) =>
  home.query(`select ${column} as value from ods.t order by 1`).map(({ value }) => value);

function refusal(line: number, advice: string) {
  const problems = [{ code: "bad-value", line, message: expect.stringContaining(advice) }];
  return { status: "quarantined", problems };
}

describe("the hour that a clock change repeats", () => {
  const [FIRST, SECOND] = ["2024-11-03T01:30:00-04:00", "2024-11-03T06:30:00Z"];
  const readings = (mode: string, zone = ", zone: America/New_York") =>
    specOf(mode, "AT", `AT: { type: timestamp${zone} }`, "N: integer");

  test.each(["snapshot", "delta", "append"])(
    "cannot merge two rows of a %s file, even with duplicates: last",
    (mode) => {
      const home = makeHome({ "spec/t.yaml": `${readings(mode)}duplicates: last\n` });
      expect(load(home, "20241104", ["AT|N", `${FIRST}|1`, `${SECOND}|1`])).toMatchObject(refusal(4, "`zone: UTC`"));
      home.write("spec/t.yaml", readings(mode, ", zone: UTC"));
      home.gateway("retry", "1");
      expect(valuesOf(home, "at")).toEqual(["2024-11-03 05:30:00", "2024-11-03 06:30:00"]);
    },
  );

  test("cannot merge the rows of two files, and its advice keeps both", () => {
    // The tables are made at the first file, when the spec has no zone yet.
    const home = makeHome({ "spec/t.yaml": readings("delta", "") });
    expect(load(home, "20241103", ["AT|N", `${FIRST}|1`]).status).toBe("quarantined");
    home.write("spec/t.yaml", readings("delta"));
    expect(home.gateway("retry", "1").json[0].status).toBe("loaded");
    const lines = ["AT|N", `${SECOND}|2`, "2024-11-03T01:30:00Z|3"];
    expect(load(home, "20241104", lines)).toMatchObject(refusal(3, "clock change"));

    home.write("spec/t.yaml", readings("delta", ", zone: UTC"));
    expect(home.gateway("retry", "2").stderr).toContain("gateway rebuild T");
    home.gateway("rebuild", "T", "--yes");
    home.gateway("run");
    expect(valuesOf(home, "n")).toEqual([1, 2, 3]);
  });

  test("is no problem outside the key, without an offset, or once it is over", () => {
    const zoned = "{ type: timestamp, zone: America/New_York }";
    const home = makeHome({ "spec/t.yaml": specOf("append", "AT", `AT: ${zoned}`, `SEEN: ${zoned}`) });
    const lines = ["AT|SEEN", `2024-11-03 01:15|${SECOND}`, `2024-11-03T05:59:59Z|${FIRST}`, "2024-11-03T07:00Z|"];
    expect(load(home, "20241104", lines).counts).toMatchObject({ inserted: 3 });
  });
});

describe("a two-digit year", () => {
  const people = (more = "") =>
    specOf("snapshot", "ID", "ID: integer", `BORN: { type: date, format: dd/MM/yy${more} }`);
  const LINES = ["ID|BORN", "1|15/06/34", "2|07/05/41"];

  test.each([
    [", pivot: 1934", ["1934-06-15", "1941-05-07"]],
    [", max: +50y", ["2034-06-15", "2041-05-07"]],
  ])("over ten years ahead is refused until the column has%s", (setting, dates) => {
    const home = makeHome({ "spec/t.yaml": people() });
    expect(load(home, "20240615", LINES)).toMatchObject(refusal(4, `\`${setting.slice(2)}\``));
    home.write("spec/t.yaml", people(setting));
    home.gateway("retry", "1");
    expect(valuesOf(home, "born")).toEqual(dates);
  });
});

describe("a fixed-width amount with leading zeros and no mark", () => {
  const amounts = (more = "") =>
    `${specOf("snapshot", "ID", "ID: { type: integer, width: 2 }", `AMT: { type: decimal, scale: 2, width: 8${more} }`)}header: false\n`;
  const FILE = "T|20240101|4\n0100000000\n0200012.50\n03-0004599\n04      70\n";

  test.each([
    [true, [-45.99, 0, 0.7, 12.5]],
    [false, [-4599, 0, 12.5, 70]],
  ])("is refused until the column has impliedDecimals: %s", (implied, values) => {
    const home = makeHome({ "spec/t.yaml": amounts() });
    const [file] = home.gateway("load", home.write("t.txt", FILE)).json;
    expect(file).toMatchObject(refusal(4, "`impliedDecimals: true` to the column if it is -45.99"));
    home.write("spec/t.yaml", amounts(`, impliedDecimals: ${implied}`));
    home.gateway("retry", "1");
    expect(valuesOf(home, "amt")).toEqual(values);
  });
});

test("a value that would keep a pattern busy for years is a problem of its row", () => {
  const columns = ["A: { type: text, pattern: '(\\w+ ?)+' }", "B: { type: text, pattern: '(?! )(\\w+ ?)+' }"];
  const home = makeHome({ "spec/t.yaml": specOf("append", "", ...columns) });
  const name = "International Business Machines and Subsidiaries Holdings Corp";
  expect(load(home, "20240101", ["A|B", `${name}|${name}`, `${name}.|${name}.`]).problems).toMatchObject([
    { line: 4, column: "A", message: expect.stringContaining("is not of the pattern") },
    { line: 4, column: "B", message: expect.stringContaining("could not be checked") },
  ]);
});

test("an export loads back to the same values, however its columns are read", () => {
  const cells = {
    "ID: integer": ["1", "2"],
    "A: { type: decimal, scale: 2, impliedDecimals: true }": ["1200", "-7"],
    "B: { type: decimal, scale: 2, impliedDecimals: true, pattern: '\\d{6}' }": ["001200", "000000"],
    "C: { type: decimal, scale: 9, extraDigits: round }": ["1e-9", "0.1234567895"],
    "D: { type: date, format: ddMMyy, pivot: 1920 }": ["010125", "311219"],
    "E: { type: timestamp, format: epoch, zone: Europe/Lisbon }": ["1729992600", "-1.5"],
    "F: { type: timestamp, format: epoch-ms }": ["1700000000120", "0"],
    "G: { type: timestamp, format: dd/MM/yyyy }": ["01/02/2024 24:00", "01/02/2024 13:14:15.5"],
    "H: { type: timestamp, format: 'yyyyMMdd HH:mm:ss.SSS', extraDigits: cut }": ["20240201 01:02:03.1234567", ""],
  };
  const spec = specOf("snapshot", "ID", ...Object.keys(cells));
  const [home, other] = [makeHome({ "spec/t.yaml": spec }), makeHome({ "spec/t.yaml": spec })];
  const names = Object.keys(cells).map((column) => column.split(":")[0]);
  const rows = [0, 1].map((row) => Object.values(cells).map((values) => values[row]));
  expect(
    load(
      home,
      "20240301",
      [names, ...rows].map((fields) => fields.join("|")),
    ).status,
  ).toBe("loaded");
  const exported = home.gateway("export", "T", "-o", home.path("out.txt"));
  expect(exported.stdout + exported.stderr).not.toContain("would refuse");
  expect(other.gateway("load", home.path("out.txt")).json[0].status).toBe("loaded");
  const select = `select ${names.join()} from ods.t order by id`;
  expect(other.query(select)).toEqual(home.query(select));
});
