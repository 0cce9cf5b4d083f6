import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { CHUNK_BYTES } from "../../src/format/bytes/content.js";
import { identify } from "../../src/format/identify.js";
import { matchesByteHash, openRecords, survey } from "../../src/format/records.js";
import { SECRET, petSpec, read, save, settingsWith, sha256, specsOf } from "./reading.js";

const BODY = "ID|NAME\n1|Rex\n2|Mia\n";
const ROWS = [
  ["1", "Rex"],
  ["2", "Mia"],
];
const pets = (body: string, count = 2, hash = "") => `PET|20090701|${count}|${hash}\n${body}`;
const containing = (words: string) => expect.stringContaining(words);

test.each([
  ["CRLF", "ID|NAME\r\n1|Rex\r\n2|Mia\r\n"],
  ["CR and mixed line ends", "ID|NAME\r1|Rex\r\n2|Mia\r"],
  ["no final line break", "ID|NAME\n1|Rex\n2|Mia"],
  ["a final Ctrl-Z", "ID|NAME\n1|Rex\n2|Mia\x1a"],
  ["blank and separator-only lines", "\n|\nID|NAME\n \n1|Rex\n | | \n2|Mia\n\n\x1a"],
  ["a separator at the end of every line", "ID;NAME;\n1;Rex;\n2;Mia; \n"],
  ["tabs, spaces and quotes", 'ID \t "NAME"\n 1\t "Rex" \n"2"\tMia \n'],
  ["other order and spelling", " name ,Id\nRex,1\nMia,2\n"],
])("%s change nothing", async (_, body) => {
  expect(await read(pets(body, 2, sha256(body)))).toMatchObject({
    rows: ROWS,
    problems: [],
    malformed: [],
    cutShort: null,
  });
});

describe("wherever a read chunk ends", () => {
  const tail = '1|é€\r\n2|Ċ😎\r\n007|"a\r\nb"\r\n7|x\x1ay\r\n';
  const expected = [
    ["1", "é€"],
    ["2", "Ċ😎"],
    ["007", "a\r\nb"],
    ["7", "x\x1ay"],
  ];

  test.each([
    ["utf8", 1],
    ["utf16le", 2],
  ] as const)("%s gives the same rows and lines", async (encoding, unit) => {
    const top = "\ufeffPET|20090701|7\r\nID|NAME\r\n";
    const size = (text: string) => Buffer.byteLength(text, encoding);
    // Past the head, a chunk ends where the file's own reads do.
    const filler = `0|${"x".repeat((2 * CHUNK_BYTES) / unit - 4)}\r\n`.repeat(2);
    for (let before = 0; before <= size(tail); before += unit) {
      const last = `0|${"x".repeat((2 * CHUNK_BYTES - size(top) - before) / unit - 4)}\r\n`;
      const { rows, lines, problems } = await read(Buffer.from(top + filler + last + tail, encoding));
      expect({ problems, rows: rows.slice(3), lines: lines.slice(3) }).toEqual({
        problems: [],
        rows: expected,
        lines: [6, 7, 8, 10],
      });
    }
  });
});

describe("hashes", () => {
  const signed = petSpec("signedBy: pets");
  const hmac = (fields: string) => `hmac:${createHmac("sha256", SECRET).update(`${fields}\n${BODY}`).digest("hex")}`;

  test("XXH64 is that of xxhsum", async () => {
    expect((await read(pets(BODY, 2, "XXH64:4371710829e7edc6"))).problems).toEqual([]);
    expect((await read(pets(BODY.replace("Rex", "Rez"), 2, "4371710829e7edc6"))).codes).toEqual(["hash-mismatch"]);
  });

  test.each([
    [BODY, BODY.replaceAll("\n", "\r\n"), "changed to CRLF"],
    [BODY.replaceAll("\n", "\r\n"), BODY, "changed to LF"],
  ])("line ends that were changed in transfer are named", async (sent, received, words) => {
    expect((await read(pets(received, 2, sha256(sent)))).message).toContain(words);
  });

  test("the digest is the body's, whatever the manifest", async () => {
    expect((await read(pets(BODY))).bodyDigest).toBe(sha256(BODY));
    expect((await read(`title\r\npet,2009-07-01,2,4371710829e7edc6\r\n${BODY}`)).bodyDigest).toBe(sha256(BODY));
  });

  test("a required hash must be there", async () => {
    expect((await read(pets(BODY), { spec: petSpec("hash: required") })).message).toContain("hash: required");
  });

  test("a signature covers the manifest's fields as they are written", async () => {
    const signature = hmac("pet|2009-07-01|2");
    expect((await read(`pet;2009-07-01;2;${signature}\r\n${BODY}`, { spec: signed })).problems).toEqual([]);
    const moved = await read(`pet|2009-07-02|2|${signature}\n${BODY}`, { spec: signed });
    expect(moved.codes).toEqual(["hash-mismatch"]);
    expect(JSON.stringify(moved.problems)).not.toContain(hmac("pet|2009-07-02|2").slice(5));
  });

  test.each(["", sha256(BODY), "sum:ID=3"])("with signedBy, the hash %j is refused", async (hash) => {
    expect((await read(pets(BODY, 2, hash), { spec: signed })).message).toContain("not signed");
  });

  test("a signature that nothing can check is refused", async () => {
    expect((await read(pets(BODY, 2, hmac("PET|20090701|2")))).message).toContain("signedBy");
  });

  test("a control total is exact, and leaves a value's faults to its row", async () => {
    const spec = petSpec("nulls: [NA]", "{ ID: text, Net Amount: { type: decimal, scale: 2, strip: $, max: 5 } }");
    const body = "ID|NET_AMOUNT\n1|90071992547409.93\n2|(0,10)\n3|$1,000.00\n4|NA\n5|0.0001\n";
    expect((await read(pets(body, 5, "sum:net amount=90071992548409.8301"), { spec })).problems).toEqual([]);
    expect((await read(pets(body, 5, "sum:NET_AMOUNT=90071992548409.83"), { spec })).problems).toMatchObject([
      { code: "hash-mismatch", column: "Net Amount", message: containing("add up to 90071992548409.8301.") },
    ]);
    expect((await read(pets(body, 5, "sum:GROSS=1"), { spec })).codes).toEqual(["manifest-invalid"]);
  });

  test("a control total that a bad value spoils names that value", async () => {
    const spec = petSpec("", "{ ID: integer, NAME: text }");
    expect((await read(pets("ID|NAME\n1|Rex\nn/a|Mia\n", 2, "sum:ID=3"), { spec })).problems).toMatchObject([
      { code: "hash-mismatch" },
      { code: "bad-value", line: 4, column: "ID", value: "n/a" },
    ]);
  });

  test("matchesByteHash holds only for a hash of the bytes", async () => {
    const matches = async (content: string) => {
      const { extract } = await identify({ path: save("a", content), name: "a" }, specsOf(petSpec()), settingsWith());
      return matchesByteHash(extract!, settingsWith());
    };
    const results = [];
    for (const hash of [sha256(BODY), sha256("x"), "", "sum:ID=3"]) results.push(await matches(pets(BODY, 2, hash)));
    expect(results).toEqual([true, false, false, false]);
  });
});

test.each([
  ["fewer records", pets(BODY, 3), true],
  ["more records", pets(BODY, 1), false],
  ["a failed hash", pets(BODY, 2, sha256("x")), true],
  ["fewer records under a true hash", pets(BODY, 3, sha256(BODY)), false],
  ["a pause inside the last value", pets(BODY.slice(0, -2)), true],
  ["a control total and no final line break", pets(BODY.slice(0, -1), 2, "sum:ID=3"), true],
  ["a pause inside the names", pets("ID|NA"), true],
  ["wrong names", pets("A|B\n1|2\n3|4\n"), false],
  ["a tail that is not written yet", pets(BODY) + "\0".repeat(3_000_000), true],
])("with %s, it is known whether a file may be cut short", async (_, content, expected) => {
  expect((await read(content)).cutShort !== null).toBe(expected);
});

describe("column names", () => {
  test("may have titles above them, which are not counted", async () => {
    expect((await read(pets(`All pets\n${BODY}`))).rows).toEqual(ROWS);
    expect((await read(pets(`All pets\n${BODY}`, 3))).message).toContain("lines above the column names");
  });

  test.each([
    ["ID|NMAE", "", "Did you mean NAME?"],
    ["ID", "", "no column NAME"],
    ["ID|NAME|AGE", "", "extraColumns: ignore"],
    ["ID|Name|name.", "extraColumns: ignore", "name the same column"],
    ["ID;NAME", 'delimiter: "|"', 'delimiter: ";"'],
    ["ID~NAME", "", 'delimiter: "~"'],
    ["1|Rex", "", "header: false"],
    ["<html><body>Bad gateway", "", "HTML page"],
  ])("%s is a mismatch that says what to do", async (names, setting, words) => {
    const { problems, rows } = await read(pets(`${names}\n`, 0), { spec: petSpec(setting) });
    expect({ problems, rows }).toMatchObject({
      problems: [{ code: "columns-mismatch", line: 2, message: containing(words) }],
      rows: [],
    });
  });

  test("aliases, ignored columns and since", async () => {
    const spec = petSpec(
      "extraColumns: ignore",
      "{ ID: { type: text, aliases: [No.] }, AGE: { type: text, since: 2009-07-02 } }",
    );
    expect((await read(pets("NOTE|no\nx|1\n", 1), { spec })).rows).toEqual([["1", null]]);
    expect((await read("PET|20090702|1\nNOTE|no\nx|1\n", { spec })).problems).toMatchObject([
      { column: "AGE", message: containing("since 2009-07-02") },
    ]);
  });

  test("may be left out, in the spec's order", async () => {
    const spec = petSpec("header: false");
    expect(await read(pets("1;Rex\n2;Mia\n"), { spec })).toMatchObject({ rows: ROWS, lines: [2, 3], problems: [] });
  });
});

describe("malformed records", () => {
  test("a line break outside quotes, which makes the count wrong, is found by its line", async () => {
    const { problems } = await read(pets("ID|NAME\n1|Rex\n2|Mia\nthe cat\n"));
    expect(problems).toMatchObject([{ code: "count-mismatch", message: containing("Line 5 has too few fields") }]);
  });

  test("a separator at the end of the records alone is named as a cause", async () => {
    const { malformed } = await read(pets("ID|NAME\n1|Rex|\n2|Mia|x\n"));
    expect(malformed.map(({ message }) => message.includes("ends in a separator"))).toEqual([true, false]);
  });

  test("are counted, named and left out", async () => {
    const { rows, malformed, problems } = await read(
      Buffer.from(pets('ID|NAME\n1|Rex|\n2\n3|"5" nail\n4|Zo\xe9\n5|a\0\n6|ok\n', 6), "latin1"),
    );
    expect({ rows, problems }).toEqual({ rows: [["6", "ok"]], problems: [] });
    expect(malformed).toMatchObject([
      { code: "row-shape", line: 3, record: "1|Rex|", fields: ["1", "Rex", ""], message: containing("3 fields") },
      { code: "row-shape", line: 4 },
      { code: "row-shape", line: 5, message: containing("quote: none") },
      { code: "encoding", line: 6, column: "NAME", message: containing("encoding: windows-1252") },
      { code: "encoding", line: 7, record: "5|a␀" },
    ]);
  });

  test("a short record is not hidden by separators at the end of every line", async () => {
    expect((await read(pets("ID|NAME|\n1|\n2|Mia|x\n"))).malformed).toMatchObject([{ line: 3 }, { line: 4 }]);
  });

  test.each([
    ["is never closed", '1|a\n2|"b\n3|c\n4|d\n'],
    ["is closed by another", '1|a\n2|"b\n3|c\n4|d"\n'],
    ["meets another's opening", '1|a\n2|"b\n3|c\n4|"d\n'],
  ])("a stray quote that %s is traced to its line", async (_, rows) => {
    const file = pets(`ID|NAME\n${rows}`, 4);
    const [first] = (await read(file)).problems;
    expect(first).toMatchObject({ code: "count-mismatch", line: 4 });
    expect(first!.message).toMatch(/opens on line 4 runs on over the next 2 lines.*quote: none/);
    expect((await read(file, { spec: petSpec("quote: none") })).rows[1]).toEqual(["2", '"b']);
  });

  test("many of them lose none of the good records between", async () => {
    const ids = Array.from({ length: 5000 }, (_, id) => String(id));
    const { rows, lines } = await read(pets(`ID|NAME\n${ids.map((id) => `x\n${id}|a\n`).join("")}`, 10_000));
    expect([rows.map(([id]) => id), lines.at(-1)]).toEqual([ids, 10_002]);
  });

  test("only as many are described as can be shown or kept", async () => {
    const { malformed } = await read(pets(`ID|NAME\n${"x\n".repeat(5000)}`, 5000));
    expect([malformed.length, malformed.filter(({ record }) => record).length]).toEqual([5000, 1000]);
  });
});

describe("trailers", () => {
  const spec = petSpec(
    'manifest: { name: "{date}.txt", trailer: ["Rows: {count}", "*total {sum:ID}"] }',
    "{ ID: integer, NAME: text }",
  );
  const readAs = (content: string) => read(content, { spec, name: "20090701.txt" });

  test("are checked, and are no records", async () => {
    expect(await readAs(`${BODY}\nRows: 002|\nGrand total 3|\n\n`)).toMatchObject({
      rows: ROWS,
      problems: [],
      malformed: [],
      cutShort: null,
    });
    expect((await readAs(`${BODY}Rows: 3\ntotal 4\n`)).codes).toEqual(["hash-mismatch", "count-mismatch"]);
  });

  test("a file without them is cut short, unless a manifest counts it exactly", async () => {
    expect(await readAs(BODY)).toMatchObject({ codes: ["count-mismatch"], cutShort: "it has no trailer yet" });
    expect(await readAs(pets(BODY))).toMatchObject({ rows: ROWS, problems: [] });
  });
});

test.each([
  ["a long record", pets(`ID|NAME\n1|${"x".repeat(99)}\n`, 1), { recordBytes: 100 }, "limits.recordBytes"],
  ["an unclosed quote", pets(`ID|NAME\n1|"x\n${"2|y\n".repeat(500_000)}`), {}, "opens on line 3"],
  [
    "many columns",
    pets(`ID|NAME|${Array.from({ length: 999 }, (_, n) => `c${n}`).join("|")}\n`, 0),
    {},
    "limits.columns",
  ],
  ["a large file", pets(BODY), { fileBytes: 20 }, "limits.fileBytes"],
])("%s is over a limit", async (_, content, limits, words) => {
  expect(await read(content, { limits })).toMatchObject({
    codes: ["limit"],
    message: containing(words),
    cutShort: null,
  });
});

test("a record of exactly the limit is read", async () => {
  expect((await read(pets(`ID|NAME\n1|${"x".repeat(2 ** 20 - 2)}\r\n`, 1))).problems).toEqual([]);
});

test("finish reads what the batches have not, and a changed manifest is noticed", async () => {
  const body = `ID|NAME\n${"1|Rex\n".repeat(300_000)}`;
  const path = save("big", pets(body, 300_000, sha256(body)));
  const { extract } = await identify({ path, name: "big" }, specsOf(petSpec()), settingsWith());
  const records = await openRecords(extract!, settingsWith());
  for await (const batch of records.batches) if (batch.lines.length > 0) break;
  expect(await records.finish()).toMatchObject({ records: 300_000, problems: [] });
  expect(records.progress()).toBe(1);

  save("big", pets(body, 300_000, sha256(body)).replace("20090701", "20090702"));
  expect((await survey(extract!, settingsWith())).problems).toMatchObject([{ code: "manifest-invalid" }]);
});
