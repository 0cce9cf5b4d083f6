import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { petSpec, read, type ReadOptions } from "../reading.js";

function readXml(text: string | Uint8Array, path = "pets/pet", columns?: string, options: ReadOptions = {}) {
  const settings = `format: xml\nrecords: { path: "${path}" }\nmanifest: { name: "pets-{date:yyyyMMdd}*" }`;
  return read(text, { spec: petSpec(settings, columns), name: "pets-20261201.xml", ...options });
}

const pets = (inner: string) => `<pets>${inner}</pets>`;

describe("values", () => {
  test("are children or attributes, whatever their prefixes", async () => {
    const text = `\n<?xml version="1.0"?>\n<!-- pets -->\n<a:pets xmlns:a="urn:a" xmlns="urn:b">
      <a:pet id="1"><a:Name>
        Rex &amp; caf&#233; &#x1F600;<!-- no -->!
      </a:Name></a:pet>
      <pet
        a:id="2" xsi:type="cat"><name> <![CDATA[ <Tom> ]]> </name></pet><pet id="3"><name xsi:nil="true"/></pet>
      <pet xml:space="preserve"><name> Bo </name></pet>
    </a:pets>`;
    expect(await readXml(text)).toMatchObject({
      rows: [
        ["1", "Rex & café 😀!"],
        ["2", " <Tom> "],
        ["3", ""],
        ["", " Bo "],
      ],
      lines: [5, 8, 9, 10],
      problems: [],
      cutShort: null,
    });
  });

  test("are refused where two attributes differ only by their prefixes, unless one has none", async () => {
    const { rows, malformed } = await readXml(pets('<pet a:id="1" b:id="2"/>\n<pet id="3" b:id="4"/>'));
    expect(rows).toEqual([["3", ""]]);
    expect(malformed).toMatchObject([{ line: 1, column: "ID", message: expect.stringContaining("by a prefix") }]);
  });

  test("come from above a record, and never from an earlier parent", async () => {
    const text = `<g:Envelope><g:subject>Rates</g:subject><Cube>
      <Cube time="2026-12-01"><Cube currency="USD" rate="1.1"/><Cube currency="JPY" rate="160"/></Cube>
      <Cube><Cube currency="USD" rate="1.2"/></Cube></Cube></g:Envelope>`;
    const columns = `{ DAY: { type: text, path: ../@time }, CURRENCY: text, RATE: text,
      OF: { type: text, path: ../../../subject } }`;
    expect((await readXml(text, "Envelope/Cube/Cube/Cube", columns)).rows).toEqual([
      ["2026-12-01", "USD", "1.1", "Rates"],
      ["2026-12-01", "JPY", "160", "Rates"],
      ["", "USD", "1.2", "Rates"],
    ]);
  });

  test("are chosen among repeated elements by number or by attribute", async () => {
    const columns = `{ AMT: text, CCY: { type: text, path: Amt/@Ccy }, NOTE: { type: text, path: "Notes/Note[2]" },
      TOWN: { type: text, path: "field[@name='town']" } }`;
    const pet = `<Amt Ccy="EUR">5.00</Amt><Notes><Note>a</Note><Note>b</Note></Notes>
      <field name="zip">1</field><field name="town">York</field>`;
    const { rows, problems } = await readXml(pets(`<pet>${pet}</pet>`.repeat(2)), "pets/pet", columns);
    expect({ rows, problems }).toEqual({ rows: Array(2).fill(["5.00", "EUR", "b", "York"]), problems: [] });
  });

  test("may be the record's own text", async () => {
    const columns = "{ ID: text, NAME: { type: text, path: . } }";
    expect((await readXml(pets('<pet id="1">Rex</pet>'), "/pets/pet", columns)).rows).toEqual([["1", "Rex"]]);
  });

  test.each([
    ["<name>a</name><name>b</name>", "row-shape", "name[1]"],
    ["<name>a <b>c</b></name>", "bad-value", "other elements"],
  ])("%s is rejected alone", async (inner, code, words) => {
    const { rows, malformed } = await readXml(pets(`<pet id="1"/><pet>${inner}</pet>`));
    expect(rows).toEqual([["1", ""]]);
    expect(malformed).toMatchObject([{ code, column: "NAME", message: expect.stringContaining(words) }]);
    expect(malformed[0]!.message).toMatch(/^Record 2 of pets\/pet, on line 1: /);
  });
});

test("short records pass a low limit, wherever a piece ends within one", async () => {
  const text = pets('<pet id="1"><name>Rex</name></pet>'.repeat(10_000));
  const { rows, problems } = await readXml(text, "pets/pet", undefined, { limits: { recordBytes: 100 } });
  expect({ rows: rows.length, problems }).toEqual({ rows: 10_000, problems: [] });
});

describe("encodings", () => {
  const declaring = (name: string) => `<?xml version="1.0" encoding="${name}"?>${pets('<pet name="Müller"/>')}`;

  test.each([
    ["ISO-8859-1", iconv.encode(declaring("ISO-8859-1"), "latin1")],
    ["UTF-16 with a mark", iconv.encode(`\ufeff${declaring("UTF-16")}`, "utf-16be")],
    ["UTF-16 without one", iconv.encode(declaring("UTF-16"), "utf-16le")],
    ["UTF-8 that is declared as UTF-16", Buffer.from(declaring("utf-16"))],
    ["a mark over a declaration", Buffer.from(`\ufeff${declaring("ISO-8859-1")}`)],
  ])("%s", async (_, bytes) => expect(await readXml(bytes)).toMatchObject({ rows: [["", "Müller"]], problems: [] }));

  test.each([
    [Buffer.from(declaring("ISO-8859-1")), '"Müller" would load as "MÃ¼ller"'],
    [Buffer.from(declaring("UTF-8"), "latin1"), "bytes that utf-8 does not allow"],
    [Buffer.from(declaring("klingon")), "not known"],
  ])("a wrong declaration is refused: %#", async (bytes, words) => {
    expect(await readXml(bytes)).toMatchObject({ codes: ["encoding"], message: expect.stringContaining(words) });
  });
});

describe("a file that does not load", () => {
  test.each([
    [`<!DOCTYPE pets [<!ENTITY a "Rex">]>${pets("<pet><name>&a;</name></pet>")}`, "row-shape", "No entity"],
    [pets("<pet><name>R & D</name></pet><pet><name>&amp;</name></pet>"), "row-shape", "&amp;"],
    [pets("<pet><name>R & D</name></pet>"), "row-shape", "&amp;"],
    [pets("<pet><name>Rex</pet>"), "row-shape", "not valid XML"],
    [pets("") + pets(""), "row-shape", "only one root"],
    [pets('<pet id="1" colour="red"/>'), "columns-mismatch", 'attribute "@colour"'],
    [pets('<cat id="1"/><cat id="2"/>'), "columns-mismatch", 'path: "pets/cat"'],
    [pets('<head/><cat id="1" name="Tom"/>'), "columns-mismatch", 'pets has "head", "cat"'],
    ["<Error><Code>Denied</Code></Error>", "columns-mismatch", 'Its top has "Error"'],
    [pets("Error in parameters"), "columns-mismatch", "no records at pets/pet"],
    [pets("<error>Wrong date</error>"), "columns-mismatch", 'pets has "error"'],
    [pets("<a>".repeat(300)), "limit", "256 levels"],
    [pets(`<!--${"x".repeat(2 ** 21)}-->`), "limit", "limits.recordBytes"],
    [pets(`<pet>${"<a/>".repeat(2 ** 19)}</pet>`), "limit", "The record is longer"],
    ['{"error":1}', "columns-mismatch", "The file is JSON"],
  ])("%#", async (text, code, words) => {
    expect(await readXml(text)).toMatchObject({
      codes: [code],
      message: expect.stringContaining(words),
      cutShort: null,
    });
  });

  test.each(["<pets/>", pets("<count>0</count>"), `<!DOCTYPE pets SYSTEM "pets.dtd">${pets("\n")}`])(
    "%s has no records, and does load",
    async (text) => expect(await readXml(text)).toMatchObject({ rows: [], problems: [], cutShort: null }),
  );

  test("wherever it is cut, it may still be arriving", async () => {
    const inner = '<!-- a --><pet id="1"><name>é&amp;<![CDATA[😀]]></name></pet>';
    const bytes = Buffer.from(`<?xml version="1.0"?>\n${pets(inner)}`);
    for (let end = 0; end < bytes.length; end++) {
      const { problems, cutShort } = await readXml(bytes.subarray(0, end));
      expect([problems.length, typeof cutShort], `at ${end}`).toEqual([1, "string"]);
    }
  });
});

test.each([
  ["format: xml", undefined, "needs the path of its records"],
  ["records: { path: a }", undefined, "only for JSON and XML"],
  ["format: xml\nrecords: { path: a//b }", undefined, "must be a path"],
  ["format: xml\nrecords: { path: a/b }", "{ A: { type: text, path: ../../@x } }", "above the top"],
  ["format: xml\nrecords: { path: a }", '{ A: { type: text, path: "b[1]/c" }, B: { type: text, path: b/d } }', "b[1]"],
  ["format: json", "{ A: { type: text, path: a..b } }", "address.city"],
  ["format: json", "{ A: { type: text, field: 2 } }", "not by a place"],
  ["format: json\nheader: false", undefined, "not for format: json"],
])("the spec with %j %s is refused", (settings, columns, words) => {
  expect(() => petSpec(settings, columns)).toThrow(words);
});
