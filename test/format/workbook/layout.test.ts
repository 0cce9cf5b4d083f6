import { describe, expect, test } from "vitest";
import { openHead, withContent } from "../../../src/format/bytes/content.js";
import { DEFAULT_LIMITS } from "../../../src/spec/limits.js";
import { petSpec, save } from "../reading.js";
import { book, relationships, rowsXml, sheetXml, textOf } from "./support.js";

const COLUMNS = "{ ID: text, NAME: text, HOME: text }";
const spec = petSpec("", COLUMNS);
const NAMES = ["ID", "NAME", "HOME"];

describe("finding the sheet", () => {
  const three = book([["secret"]], {
    parts: {
      "xl/workbook.xml": `<workbook><sheets><sheet name="Old" state="veryHidden" r:id="r0"/>
        <sheet name="Chart" r:id="r1"/><sheet name="R&amp;D" r:id="r2"/></sheets></workbook>`,
      "xl/_rels/workbook.xml.rels": relationships(
        ["worksheet", "sheet.xml"],
        ["chartsheet", "chart.xml"],
        ["worksheet", "new.xml"],
      ),
      "xl/new.xml": sheetXml(rowsXml([["shown"]])),
    },
  });

  test("it is the first visible one that has cells, unless the spec names another", async () => {
    expect(await textOf(three)).toBe("shown\n");
    expect(await textOf(three, petSpec("sheet: R&D"))).toBe("shown\n");
    expect(await textOf(three, petSpec("sheet: Old"))).toBe("secret\n");
  });

  test("parts are found through their relationships, in any letter case, and may be UTF-16", async () => {
    const parts = {
      "xl/workbook.xml": null,
      "_rels/.rels": relationships(["officeDocument", "/Book/main.xml"]),
      "book/Main.xml": '<workbook><sheets><sheet name="a" rel:id="r0"/></sheets></workbook>',
      "book/_rels/main.xml.rels": relationships(["worksheet", "../XL/Sheet.xml"], ["sharedStrings", "my%20text.xml"]),
      "book/my text.xml": Buffer.from("\ufeff<sst><si><t>Zoë</t></si></sst>", "utf16le"),
    };
    expect(await textOf(book([['<c t="s"><v>0</v></c>']], { parts }))).toBe("Zoë\n");
  });

  test("another office document is not taken for one", async () => {
    const parts = {
      "xl/workbook.xml": null,
      "[Content_Types].xml": "<Types/>",
      "_rels/.rels": relationships(["officeDocument", "word/document.xml"]),
    };
    await expect(textOf(book([], { parts }))).rejects.toThrow("not an .xlsx workbook");
  });
});

describe("rows and columns", () => {
  test("a row or a cell with no address follows the one before", async () => {
    const rows = '<row><c><v>1</v></c><c/><c><v>3</v></c></row><row/><row><c r="B3"><v>5</v></c><c><v>6</v></c></row>';
    expect(await textOf(book(rows))).toBe("1,,3\n\n,5,6\n");
  });

  test("empty columns and the empty rows at the end are left out", async () => {
    const blank = '<c t="s"><v>0</v></c>';
    const rows = [[], [blank, "a", null, "b"], [null, 1, '<c s="1"/>', null, blank], [blank]];
    expect(await textOf(book(rows, { strings: ["<t> </t>"] }))).toBe("\na,b\n1,\n");
  });

  test("without names, empty columns are a margin only if the spec's columns fit to their right", async () => {
    const unnamed = petSpec("header: false", COLUMNS);
    expect(await textOf(book([[null, null, 1, null, "x"]]), unnamed)).toBe("1,,x\n");
    expect(await textOf(book([[null, "Rex", "x"]]), unnamed)).toBe(",Rex,x\n");
    expect(await textOf(book([[1]]), unnamed)).toBe("1,,\n");
  });
});

describe("merged cells", () => {
  test("give their value to each record and column that they span", async () => {
    const rows = [NAMES, [1, "Rex", "Oslo"], [2], [3, "none"], [4], [5, "Mia"]];
    expect(await textOf(book(rows, { merged: ["B4:C5", "C2:C3"] }), spec)).toBe(
      "ID,NAME,HOME\n1,Rex,Oslo\n2,,Oslo\n3,none,none\n4,none,none\n5,Mia,\n",
    );
  });

  test("that are only layout change nothing", async () => {
    const rows = [
      ["All pets"],
      ["ID", "NAME", null, "HOME"],
      [1, "Rex", null, "Oslo"],
      [],
      ["Cats"],
      [2, "Mia"],
      ["Total", null, null, 2],
    ];
    const merged = ["A1:D1", "B2:C2", "A3:A4", "B3:C4", "D3:D4", "A5:D5", "B6:C6", "A7:C7"];
    const totalled = petSpec('manifest: { trailer: "Total,,{count}" }', COLUMNS);
    expect(await textOf(book(rows, { merged }), totalled)).toBe(await textOf(book(rows), totalled));
  });

  test("complete a heading of two rows", async () => {
    const rows = [
      ["ID", "About"],
      [null, "NAME", "HOME"],
      [1, "Rex", "Oslo"],
    ];
    expect(await textOf(book(rows, { merged: ["A1:A2", "B1:C1"] }), spec)).toBe(
      "ID,About,\nID,NAME,HOME\n1,Rex,Oslo\n",
    );
  });
});

describe("a long sheet", () => {
  const body = Array.from({ length: 30_000 }, (_, id) => [null, id, `Zoë ${id} `.repeat(4) + id]);
  const lines = body.map(([, id, name]) => `${id},${name}\n`);

  test("is read whole", async () => expect(await textOf(book(body))).toBe(lines.join("")));

  test.each([
    ["with an address", '<c r="A30001"><v>9</v></c>'],
    ["with none", "<c><v>9</v></c>"],
    ["with a prefix", "<x:c t='n' r='A30001'><x:v>9</x:v></x:c>"],
  ])("keeps a column whose only cell is its last, %s", async (_, cell) => {
    const text = await textOf(book(`${rowsXml(body)}<row r="30001">${cell}</row>`));
    expect(text).toBe(`${lines.map((line) => `,${line}`).join("")}9,,\n`);
  });

  test("has its merges applied from the top", async () => {
    const text = await textOf(book([[null, 0, "Rex"], [null, 1], ...body], { merged: ["C1:C2"] }));
    expect(text).toBe(`0,Rex\n1,Rex\n${lines.join("")}`);
  });

  test("gives its head without being read to its end", async () => {
    const path = save("long", book(`${rowsXml([...body, ...body])}<c><not XML`));
    const seen = await withContent(openHead(path, DEFAULT_LIMITS), async ({ head, fault }) => [
      head.toString().startsWith(lines.slice(0, 99).join("")),
      fault(),
    ]);
    expect(seen).toEqual([true, null]);
  });
});
