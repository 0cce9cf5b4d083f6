import { gzipSync } from "node:zlib";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { petSpec, read, sha256 } from "./reading.js";

const BODY = "ID|NAME\n1|Zoë €\n";
const FILE = `PET|20090701|1|${sha256(BODY)}\n${BODY}`;
const READ = { rows: [["1", "Zoë €"]], problems: [], malformed: [], cutShort: null };
const containing = (words: string) => expect.stringContaining(words);

describe("encodings", () => {
  const encoded = (encoding: string, mark = "") => {
    const body = iconv.encode(BODY, encoding);
    return Buffer.concat([iconv.encode(`${mark}PET|20090701|1|${sha256(body)}\r\n`, encoding), body]);
  };

  test.each(["windows-1252", "iso-8859-15", "gb18030", "utf-16le", "utf-16be"])(
    "%s is read as stated",
    async (name) => {
      expect(await read(encoded(name), { spec: petSpec(`encoding: ${name}`) })).toMatchObject(READ);
    },
  );

  test.each(["utf-8", "utf-16le", "utf-16be", "utf-32le"])("the mark of %s overrides the spec", async (name) => {
    expect(await read(encoded(name, "\ufeff"), { spec: petSpec("encoding: windows-1252") })).toMatchObject(READ);
  });

  test.each(["utf-8", "utf-16le"])("a manifest may be put above a %s file and its mark", async (name) => {
    const body = iconv.encode("\ufeff1|Zoë €\n", name);
    const file = Buffer.concat([Buffer.from(`PET|20090701|1|${sha256(body)}\n`), body]);
    expect(await read(file, { spec: petSpec("header: false") })).toMatchObject(READ);
  });

  test("bytes that the encoding does not allow are a problem, and a true U+FFFD is not", async () => {
    const top = "PET|20090701|2\nID|NAME\n";
    const codePage = await read(Buffer.from(`${top}1|\x81\n2|b\n`, "latin1"), {
      spec: petSpec("encoding: windows-1252"),
    });
    expect(codePage.malformed).toMatchObject([
      { code: "encoding", line: 3, message: containing("windows-1252 does not") },
    ]);
    const wide = await read(Buffer.from(`\ufeff${top}1|\ud800\n2|\ufffd\n`, "utf16le"));
    expect(wide).toMatchObject({ malformed: [{ code: "encoding", line: 3 }], rows: [["2", "\ufffd"]] });
    const big = await read(Buffer.from(`\ufeff${top}1|\udc00\n2|😎\n`, "utf16le").swap16());
    expect(big).toMatchObject({ malformed: [{ code: "encoding", line: 3 }], rows: [["2", "😎"]] });
    const halved = await read(Buffer.from(`\ufeff${top}1|a\n2|bc`, "utf16le").subarray(0, -1));
    expect(halved.malformed).toMatchObject([{ code: "encoding", line: 4 }]);
  });

  test("a file in another encoding than the spec's names the setting", async () => {
    expect(await read(FILE, { spec: petSpec("encoding: utf-16le") })).toMatchObject({ codes: ["encoding"] });
    const names = await read(Buffer.from("PET|20090701|0\nID|M\xc9NA\n", "latin1"), {
      spec: petSpec("", "{ ID: text, MÉNA: text }"),
    });
    expect(names).toMatchObject({ codes: ["encoding"], message: containing("encoding: windows-1252") });
  });
});

describe("archives", () => {
  const zipped = (files: Record<string, string>) =>
    zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));

  test("gzip and zip are known by their first bytes, and hashed unpacked", async () => {
    expect(await read(gzipSync(FILE))).toMatchObject(READ);
    expect(await read(Buffer.concat([gzipSync(FILE.slice(0, 30)), gzipSync(FILE.slice(30))]))).toMatchObject(READ);
    expect(await read(zipped({ "out/a.txt": FILE, "__MACOSX/._a.txt": "x" }))).toMatchObject(READ);
  });

  test("one cut at any place is a problem, and may still be arriving", async () => {
    for (const whole of [gzipSync(FILE), zipped({ "a.txt": FILE })]) {
      for (let size = 1; size < whole.length; size += 3) {
        const { problems, cutShort } = await read(whole.subarray(0, size));
        expect([size, problems.length > 0, cutShort !== null]).toEqual([size, true, true]);
      }
    }
  });

  test("one cut inside its manifest blames the cut alone", async () => {
    expect((await read(gzipSync(FILE, { level: 0 }).subarray(0, 45))).codes).toEqual(["encoding"]);
  });

  test("a zip's checksum is checked", async () => {
    const stored = Buffer.from(zipSync({ "a.txt": strToU8(`PET|20090701|1\n${BODY}`) }, { level: 0 }));
    stored.write("X", stored.indexOf("Zo"));
    expect((await read(stored)).message).toContain("checksum");
  });

  test("a zip holds one data file, whose name may pick the spec", async () => {
    expect((await read(zipped({ "a.txt": FILE, "b.txt": FILE }))).message).toContain("2 files (a.txt, b.txt)");
    const spec = petSpec('manifest: { name: "pets{date}.txt" }');
    expect((await read(zipped({ "pets20090701.txt": BODY }), { spec, name: "x.zip" })).rows).toEqual(READ.rows);
  });

  test("one that unpacks to too much is over a limit", async () => {
    const text = `PET|20090701|1\nID|NAME\n${"1|x\n".repeat(500_000)}`;
    for (const packed of [gzipSync(text), zipped({ "a.txt": text })]) {
      expect(await read(packed)).toMatchObject({ message: containing("limits.unpackRatio"), cutShort: null });
    }
  });
});

describe("workbooks", () => {
  const day = (iso: string) => ({ value: new Date(`${iso}Z`), type: Date, format: "dd/mm/yyyy hh:mm:ss" });
  const workbook = (sheets: Record<string, unknown[][]>): Promise<Buffer> =>
    writeExcelFile(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data })) as never).toBuffer();
  const edited = (book: Buffer, edit: (xml: string) => string) => {
    const parts = unzipSync(book);
    parts["xl/worksheets/sheet1.xml"] = strToU8(edit(strFromU8(parts["xl/worksheets/sheet1.xml"]!)));
    return zipSync(parts);
  };
  const withCell = async (cell: string) =>
    edited(
      await workbook({
        Pets: [
          ["PET", 20090701, 1],
          ["ID", "NAME"],
          ["1", "x"],
        ],
      }),
      (xml) => xml.replace(/<c r="B3".*?<\/c>/, cell),
    );

  test("a named sheet is read below its titles, with a row's number as its line", async () => {
    const columns =
      "{ ID: text, BORN: { type: date, format: dd.MM.yyyy }, SEEN: timestamp, KG: { type: decimal, scale: 3 }, TAME: boolean }";
    const spec = petSpec('sheet: Pets\ndecimalMark: ","\nmanifest: { name: "pets{date}.xlsx" }', columns);
    const book = await workbook({
      Notes: [["Read me"]],
      Pets: [
        [null, "Our pets,\nall of them"],
        [],
        [null, "ID", "BORN", "SEEN", "KG", "TAME"],
        [null, 'a,"b"\nc', day("1980-02-29T00:00"), day("2009-07-01T10:20:07"), 1.234, true],
        [],
        [null, "007", null, day("2009-07-01T00:00"), 0.1 + 0.2, false],
      ],
    });
    expect(await read(book, { spec, name: "pets20090701.xlsx" })).toMatchObject({
      problems: [],
      lines: [4, 6],
      rows: [
        ['a,"b"\nc', "29.02.1980", "2009-07-01 10:20:07", "1,234", "TRUE"],
        ["007", "", "2009-07-01 00:00:00", "0,3", "FALSE"],
      ],
    });
    const renamed = await read(await workbook({ Sheet1: [["ID"]] }), { spec, name: "pets20090701.xlsx" });
    expect(renamed.message).toContain('no sheet "Pets", only Sheet1');
  });

  test("a manifest may be a row of the named sheet", async () => {
    const book = await workbook({
      Notes: [["Read me"]],
      Pets: [
        ["PET", day("2009-07-01T00:00"), 1],
        ["ID", "NAME"],
        [1, "Zoë €"],
      ],
    });
    expect((await read(book)).message).toContain('"sheet"');
    expect(await read(book, { spec: petSpec("sheet: Pets") })).toMatchObject(READ);
  });

  test.each([
    ['<c r="B3"><v>9007199254740993</v></c>', "9007199254740993"],
    ['<c r="B3"><v>99999999999999.99</v></c>', "99999999999999.99"],
    ['<c r="B3"><v>71.099999999999994</v></c>', "71.1"],
    ['<c r="B3"><v>1.5E-7</v></c>', "0.00000015"],
    ['<c r="B3" t="e"><f>NA()</f><v>#N/A</v></c>', "#N/A"],
  ])("the cell %s is %s", async (cell, text) => {
    expect((await read(await withCell(cell))).rows).toEqual([["1", text]]);
  });

  test.each([
    ['<c r="B3"><f>1+1</f><v></v></c>', {}, "no saved result"],
    ['</row><row r="99999999999">', {}, "cannot be read"],
    ["<c", {}, "cannot be read"],
    ["", { workbookBytes: 1000 }, "limits.workbookBytes"],
  ])("%s is refused", async (cell, limits, words) => {
    expect((await read(await withCell(cell), { limits })).message).toContain(words);
  });

  test("a stray value far from the table is a bad record at its own line", async () => {
    const stray = await withCell('</row><row r="500000"><c r="XFD500000"><v>1</v></c>');
    expect((await read(stray)).malformed).toMatchObject([{ code: "row-shape", line: 500_000 }]);
  });
});

describe("fixed width", () => {
  const columns = "{ NAME: { type: text, width: 5 }, KG: { type: integer, width: 3 }, NOTE: { type: text, width: 4 } }";

  test("fields are cut by characters, and hold separators and quotes as they are", async () => {
    const file = 'PET|20090701|5\nZoë😎 012"a|b\r\n\nRex    7\nMia   1\nTom  001longer\n       3x\n';
    expect(await read(file, { spec: petSpec("header: false", columns) })).toMatchObject({
      problems: [],
      rows: [
        ["Zoë😎", "012", '"a|b'],
        ["Rex", "7", ""],
        ["", "3", "x"],
      ],
      lines: [2, 4, 7],
      malformed: [
        { code: "row-shape", line: 5, message: containing("within KG") },
        { code: "row-shape", line: 6, message: containing("extraColumns: ignore") },
      ],
    });
  });

  test("a line of names is checked, so that a record is never skipped as one", async () => {
    const spec = petSpec("", columns);
    expect((await read("PET|20090701|1\nNAME KG NOTE\nRex    7\n", { spec })).rows).toEqual([["Rex", "7", ""]]);
    expect((await read("PET|20090701|1\nRex    7\n", { spec })).message).toContain("header: false");
  });

  test("the entity's own export is read as well", async () => {
    const spec = petSpec("header: false", columns);
    expect((await read("PET|20090701|1\nNAME|KG|NOTE\nRex|7|\n", { spec })).rows).toEqual([["Rex", "7", ""]]);
  });
});
