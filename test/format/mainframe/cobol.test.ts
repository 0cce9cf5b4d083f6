// Files that GnuCOBOL writes, through the built command.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { makeHome } from "../../support/home.js";
import { folder } from "../reading.js";

const hasCobol = spawnSync("cobc", ["--version"]).status === 0;
if (!hasCobol && process.env.CI === "true") throw new Error("GnuCOBOL is not installed. See .ci/run.");

const LENGTH = 60;
/** For each kind of record, the stretches that hold no characters. */
const NUMBERS: Record<string, number[][]> = {
  H: [],
  B: [[1, 4]],
  A: [
    [17, 22],
    [27, 42],
  ],
  T: [[3, 14]],
};

function written(...options: string[]): Buffer {
  const cwd = mkdtempSync(join(folder, "cobol-"));
  execFileSync("cobc", ["-x", "-free", "-j", ...options, join(import.meta.dirname, "accounts.cob")], { cwd });
  return readFileSync(join(cwd, "accounts.dat"));
}

/** As the same program writes it on a mainframe. */
function inEbcdic(ascii: Buffer, page: string): Buffer {
  const file = execFileSync("iconv", ["-f", "latin1", "-t", page], { input: ascii });
  for (let at = 0; at < file.length; at += LENGTH)
    for (const [from, to] of NUMBERS[ascii.toString("latin1", at, at + 1)]!)
      ascii.copy(file, at + from!, at + from!, at + to!);
  return file;
}

const specWith = (settings = "encoding: cp037") => `entity: T
mode: delta
key: [ID]
calendar: any
recordLength: ${LENGTH}
manifest:
  name: "accounts*.dat"
  header: "HDR{date:yyyyMMdd}"
  trailer: "TRL{count:4:packed}{sum:AMOUNT:7}{sum:FEE:9}"
records: { take: "A*", groups: { branch: "B*" } }
columns:
  BRANCH: { type: integer, stored: packed, group: branch, position: { start: 2, width: 3 } }
  TOWN: { type: text, group: branch, position: { start: 5, width: 10 } }
  ID: { type: integer, position: { start: 2, width: 4 } }
  NAME: { type: text, width: 12 }
  AMOUNT: { type: decimal, scale: 2, stored: packed, width: 5 }
  FEE: { type: decimal, scale: 2, stored: zoned, width: 5 }
  N: { type: integer, stored: binary, width: 2 }
  BIG: { type: decimal, precision: 18, scale: 2, stored: binary, width: 8 }
  OPENED: { type: date, stored: packed, width: 5 }
  FIRST: { type: integer, stored: zoned, width: 3 }
  APART: { type: integer, stored: zoned, width: 4 }
${settings}
`;

const ROWS = [
  "404/Leeds|York/1/Bolt, Ltd/10.35/-2.5/10/9999999999999999.99/2026-01-31/-120/-7",
  '404/Leeds|York/2/Nut "A"/-9999999.99/999.99/-9999/-0.01/1999-12-31/999/12',
  "-1/Hull/3//0/0/3365/-9999999999999999.99/2000-02-29/0/0",
];

function load(content: Buffer, spec = specWith()) {
  const home = makeHome({ "spec/t.yaml": spec });
  const [file] = home.gateway("load", home.write("accounts.dat", content)).json;
  const columns = "branch, town, id, name, amount, fee, n, big, opened, first, apart";
  const rows = () => home.query(`select ${columns} from ods.t order by id`).map((row) => Object.values(row).join("/"));
  return { home, file, rows };
}

const changed = (file: Buffer, record: number, start: number, hex: string) => {
  const copy = Buffer.from(file);
  copy.write(hex, (record - 1) * LENGTH + start - 1, "hex");
  return copy;
};

describe.skipIf(!hasCobol)("what GnuCOBOL writes", () => {
  let ascii: Buffer, overpunched: Buffer, ebcdic: Buffer;
  beforeAll(() => {
    [ascii, overpunched] = [written(), written("-fsign=EBCDIC")];
    ebcdic = inEbcdic(overpunched, "IBM037");
  }, 60_000);

  test.each<[string, () => Buffer, string]>([
    ["ASCII", () => ascii, ""],
    ["ASCII with a mainframe's signs", () => overpunched, "encoding: windows-1252"],
    ["EBCDIC", () => ebcdic, "encoding: cp037"],
    [
      "EBCDIC, packed, with a line end added",
      () => gzipSync(Buffer.concat([ebcdic, Buffer.of(10)])),
      "encoding: cp037",
    ],
  ])("%s loads, reconciles, is rebuilt, and its export loads back", (_, content, settings) => {
    const { home, file, rows } = load(content(), specWith(settings));
    expect(file).toMatchObject({ status: "loaded", date: "2026-03-02", problems: [] });
    expect(rows()).toEqual(ROWS);
    expect(home.query("select _line from ods.t order by id").map(({ _line }) => _line)).toEqual([3, 4, 6]);
    expect(home.gateway("reconcile", "T").status).toBe(0);
    expect(home.gateway("rebuild", "T", "--yes").status).toBe(0);
    expect(rows()).toEqual(ROWS);
    home.gateway("export", "T", "-o", home.path("out.txt"));
    expect(load(readFileSync(home.path("out.txt")), specWith(settings)).rows()).toEqual(ROWS);
  });

  test("spec infer finds the code page, the header, the trailer and the packed amounts", () => {
    const home = makeHome({});
    const path = home.write("accounts-20260302.dat", ebcdic);
    const { spec } = home.gateway("spec", "infer", path, "--record-length", "60", "--take", "A*").json[0];
    expect(spec).toMatch(/encoding: cp037[^]*header: "HDR[^]*stored: packed, width: 5/);
    home.write("spec/t.yaml", spec);
    expect(home.gateway("load", path).json[0]).toMatchObject({ status: "loaded", counts: { inserted: 3 } });
  });

  test("a stamped file loads", () => {
    const { home } = load(Buffer.alloc(0));
    home.gateway("stamp", home.write("plain", ebcdic), "--entity", "T", "--date", "20260302", "-o", home.path("out"));
    expect(load(readFileSync(home.path("out"))).rows()).toEqual(ROWS);
  });

  test.each<[string, () => Buffer, object, RegExp]>([
    [
      "a bad digit",
      () => changed(ebcdic, 4, 38, "01A991231F"),
      { line: 4, column: "OPENED" },
      /X'01A991231F'.*half-byte 3 is A/,
    ],
    ["a bad sign", () => changed(ebcdic, 3, 42, "14"), { line: 3, code: "bad-value" }, /last half-byte is 4/],
    ["a bad zone", () => changed(ebcdic, 6, 43, "F15BF3"), { line: 6, column: "FIRST" }, /X'F15BF3' is not a zoned/],
    [
      "a number in text",
      () => changed(ebcdic, 3, 6, "00123C"),
      { line: 3, column: "NAME" },
      /X'00123C.*stored: packed/,
    ],
    ["a number in a group's text", () => changed(ebcdic, 2, 5, "00123C"), { line: 2, code: "encoding" }, /branch line/],
    ["a changed amount", () => changed(ebcdic, 3, 18, "000001036C"), { code: "hash-mismatch" }, /total of -9999989.64/],
    ["a wrong count", () => changed(ebcdic, 7, 4, "0000004C"), { code: "count-mismatch" }, /counts 4 records/],
    ["a cut", () => ebcdic.subarray(0, 5 * LENGTH + 3), { line: 6, code: "row-shape" }, /3 bytes of 60: X'C1F0F0'/],
  ])("%s is named", (_, content, place, message) => {
    const { file } = load(content());
    expect(file).toMatchObject({ status: "quarantined" });
    expect(file.problems).toContainEqual(
      expect.objectContaining({ ...place, message: expect.stringMatching(message) }),
    );
  });

  test("a spec that names no code page is told to", () => {
    expect(load(ebcdic, specWith("")).file.problems[0].message).toContain('"encoding: cp037"');
  });

  test.each(["csv", "xlsx"])("rejected records come out as %s, and load once they are allowed", (kind) => {
    const spec = specWith("encoding: cp037\nmaxRejects: 1");
    const { home, file, rows } = load(changed(ebcdic, 4, 38, "FFFFFFFFFF"), spec);
    expect(rows()).toHaveLength(2);
    home.gateway("rejects", String(file.id), "-o", home.path(`rejects.${kind}`));
    home.write("spec/t.yaml", `${spec}nulls: ["X'FFFFFFFFFF'"]\n`);
    const stamp = ["--entity", "T", "--date", "20260303", "-o", home.path("again")];
    expect(home.gateway("stamp", home.path(`rejects.${kind}`), ...stamp).stderr).toBe("");
    expect(home.gateway("load", home.path("again")).json[0]).toMatchObject({ status: "loaded", problems: [] });
    expect(rows()[1]).toBe(ROWS[1]!.replace("1999-12-31", ""));
  });
});
