import { existsSync, readdirSync } from "node:fs";
import fc from "fast-check";
import { strToU8, zipSync } from "fflate";
import { expect, test, vi } from "vitest";
import { openContent } from "../../../src/format/bytes/content.js";
import { createSpillBuffer } from "../../../src/format/workbook/spill-buffer.js";
import { DEFAULT_LIMITS } from "../../../src/spec/limits.js";
import { read, save, sha256 } from "../reading.js";
import { book, rendered, textOf } from "./support.js";

const shared = (index: number) => `<c t="s"><v>${index}</v></c>`;
const LONG = `<t>${"woof".repeat(8000)}</t>`;

test("a sheet may have all of Excel's rows", async () => {
  const rows = Array.from({ length: 2 ** 20 }, (_, at) => `<row><c><v>${at}</v></c></row>`).join("");
  const lines = (await textOf(book(rows, { level: 0 }))).split("\n");
  expect([lines.length, lines.at(-2)]).toEqual([2 ** 20 + 1, "1048575"]);
});

test("what a repeated string expands to counts against the limits", async () => {
  const repeating = book(
    Array.from({ length: 5000 }, () => [shared(0)]),
    { strings: [LONG] },
  );
  const { text, fault } = await rendered(repeating);
  expect(fault!.problem).toMatchObject({ code: "limit", cause: "over limits.unpackRatio" });
  expect(text.length).toBeLessThanOrEqual(200 * repeating.length);
  expect((await rendered(repeating, undefined, { fileBytes: 2 ** 20 })).fault!.message).toContain("limits.fileBytes");
});

test("a row is not built up past the limit of a record", async () => {
  const { fault } = await rendered(book(`<row r="4">${shared(0).repeat(16_000)}</row>`, { strings: [LONG] }));
  expect(fault!.problem).toMatchObject({ line: 4, cause: "over limits.recordBytes" });
});

test("XML that unpacks to too much is refused before it is read", async () => {
  const { fault } = await rendered(book(`<not XML${" ".repeat(17 * 2 ** 20)}`));
  expect(fault!.problem.cause).toBe("over limits.unpackRatio");
});

test.each([
  ['<row r="2"/><row r="1"/>', "row 1 follows row 2"],
  ['<row><c r="B1"/><c r="A1"/></row>', "A1 is out of place"],
  ['<row><c r="XFE1"/></row>', "XFE1 is out of place"],
  [`<row>${shared(5)}</row>`, "lacks the text of the cell A1"],
  ['<row><c s="9"><v>1</v></c></row>', "lacks the style of the cell A1"],
  ["<row><c></row>", "xl/sheet.xml is not valid XML"],
  ["<row>".repeat(300), "nested too deeply"],
])("damage is named: %#", async (rows, words) => {
  const { fault } = await rendered(book(rows));
  expect(fault!.problem).toMatchObject({ code: "encoding", message: expect.stringContaining(words) });
});

test("a changed byte in a string is caught, even if the sheet needs only the first of them", async () => {
  const strings = ["<t>Rex</t>", ...Array<string>(9).fill(LONG)];
  const stored = book([[shared(0)]], { strings, level: 0 });
  stored.write("T", stored.indexOf("Rex"));
  expect((await rendered(stored)).fault!.message).toContain("checksum");
});

test("no changed or missing byte gives a crash, or other text without a fault", async () => {
  const whole = book(
    [
      ["ID", shared(0)],
      [1, '<c s="1"><v>39995</v></c>'],
    ],
    { strings: ["<t>BORN</t>"], formats: [14] },
  );
  for (let at = 4; at < whole.length; at += 3) {
    expect((await rendered(whole.subarray(0, at))).fault).not.toBeNull();
    const changed = Buffer.from(whole);
    changed[at]! ^= 0x11;
    const { text, fault } = await rendered(changed);
    if (!fault) expect([at, text]).toEqual([at, "ID,BORN\n1,2009-07-01\n"]);
  }
});

test.runIf(existsSync("/proc/self/fd"))(
  "closing early, with strings and rows half read, leaves no file open",
  async () => {
    const strings = Array.from({ length: 60_000 }, (_, at) => `<t>${sha256(String(at))}</t>`);
    const path = save(
      "long",
      book(
        strings.map((_, at) => [shared(at)]),
        { strings },
      ),
    );
    const open = () => readdirSync("/proc/self/fd").length;
    const before = open();
    for (let round = 0; round < 3; round++) await (await openContent(path, DEFAULT_LIMITS)).close();
    await vi.waitFor(() => expect(open()).toBeLessThanOrEqual(before));
  },
);

test("bytes that were spilled to disk read back the same, between appends too", () => {
  const step = fc.tuple(fc.integer({ min: 0, max: 9000 }), fc.nat(), fc.nat(9000));
  fc.assert(
    fc.property(fc.array(step, { minLength: 10, maxLength: 30 }), (steps) => {
      const spill = createSpillBuffer(8192);
      let model = Buffer.alloc(0);
      for (const [size, place, length] of steps) {
        const bytes = Buffer.alloc(size, sha256(String(place)).slice(3));
        spill.append(bytes);
        model = Buffer.concat([model, bytes]);
        const start = place % (model.length + 1);
        const end = Math.min(start + length, model.length);
        expect(spill.read(start, end).equals(model.subarray(start, end))).toBe(true);
      }
      spill.close();
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("a zip in Deflate64 is named, and is not waited for", async () => {
  const zip = Buffer.from(zipSync({ "a.txt": strToU8("PET|20090701|0\nID|NAME\n") }));
  zip.writeUInt16LE(9, zip.indexOf("PK\x01\x02") + 10);
  expect(await read(zip)).toMatchObject({ message: expect.stringContaining("Deflate64"), cutShort: null });
});
