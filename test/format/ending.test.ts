// What only the whole of a file shows: a cut last value, the wrong encoding, and far too many records.
import { gzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { CHUNK_BYTES } from "../../src/format/bytes/content.js";
import { isWaivable } from "../../src/values/problem.js";
import { petSpec, read, sha256 } from "./reading.js";

const pets = (body: string, count = 1, hash = "") => `PET|20090701|${count}|${hash}\n${body}`;
const containing = (words: string) => expect.stringContaining(words);
const workbook = (rows: string[][]) => writeExcelFile(rows.map((row) => row.map((value) => ({ value })))).toBuffer();

describe("a last line with no line break", () => {
  const known = { lastEndedInLineBreak: true };
  const FIXED = petSpec("header: false", "{ ID: { type: text, width: 2 }, NAME: { type: text, width: 3 } }");
  const CUT = "ID|NAME\n1|Re";

  test.each([
    [CUT, undefined],
    ["ID|NAME\n1|", undefined],
    ['ID|NAME\n"1"|Re', undefined],
    ['ID|NAME\n1|"Re', undefined],
    ["ID|NAME|\n1|Re", undefined],
    ["1 Re", FIXED],
  ])("%j may be cut", async (body, spec) => {
    const { problems, ending } = await read(pets(body), { known, spec });
    expect(problems).toMatchObject([{ code: "maybe-cut", line: body.split("\n").length + 1 }]);
    expect([isWaivable(problems[0]!), ending!.endsInLineBreak]).toEqual([true, false]);
  });

  test("may be cut in a file with no count", async () => {
    const spec = petSpec('manifest: { name: "{date}" }');
    expect((await read(CUT, { known, spec, name: "20090701" })).codes).toEqual(["maybe-cut"]);
  });

  test.each<[string, string, object?]>([
    ["a closing quote", pets('ID|NAME\n1|"Rex" ')],
    ["a closing quote on an empty value", pets('ID|NAME\n1|""')],
    ["the separator that ends each line", pets("ID|NAME|\n1|Rex|")],
    ["a Ctrl-Z", pets(`${CUT}\x1a`)],
    ["a line break before it", pets(`${CUT}\r `)],
    ["a hash", pets(CUT, 1, sha256(CUT))],
    ["a control total", pets(CUT, 1, "sum:ID=1")],
    ["a trailer", pets(`${CUT}\nEND`), { spec: petSpec('manifest: { name: "{date}", trailer: END }') }],
    ["its full width", pets("1 Rex"), { spec: FIXED }],
    ["a feed whose last file had none", pets(CUT), { known: { lastEndedInLineBreak: false } }],
    ["a feed's first file", pets(CUT), { known: {} }],
    ["an approval", pets(CUT), { known: { ...known, waived: ["maybe-cut"] } }],
    ["an earlier load", pets(CUT), { known: { ...known, hasLoadedBefore: true } }],
  ])("is whole with %s", async (_, file, options) => {
    expect(await read(file, { known, ...options })).toMatchObject({ problems: [], rows: [["1", expect.anything()]] });
  });

  test("cannot be approved where the count is short too", async () => {
    expect((await read(pets(CUT, 2), { known })).codes).toEqual(["count-mismatch"]);
  });
});

describe("UTF-8 under a code page", () => {
  const under = (encoding: string, body: string | Buffer, known = {}) =>
    read(Buffer.concat([Buffer.from(pets("ID|NAME\n0|x\n", 2)), Buffer.from(body)]), {
      spec: petSpec(`encoding: ${encoding}`),
      known,
    });

  test.each([
    ["windows-1252", "Herr Müller", '"Müller" would load as "MÃ¼ller"'],
    ["windows-1252", "東京 5€", '"€" would load as "â‚¬"'],
    ["windows-1250", "SPÓŁKA", '"encoding: windows-1250"'],
    ["windows-1251", "Мир", '"Мир"'],
    ["shift_jis", "東京", '"東京"'],
  ])("%s: %s is a problem that can be waived", async (encoding, name, words) => {
    const { problems } = await under(encoding, `1|${name}\n`);
    expect(problems).toMatchObject([{ code: "encoding", line: 4, message: containing(words) }]);
    expect(isWaivable(problems[0]!)).toBe(true);
    for (const known of [{ waived: ["encoding"] }, { hasLoadedBefore: true }])
      expect((await under(encoding, `1|${name}\n`, known)).problems).toEqual([]);
  });

  test.each([
    ["windows-1252", "Müller"],
    ["windows-1252", "Ã¼ and ü"],
    ["windows-1250", "SPÓŁKA"],
    ["shift_jis", "東京"],
  ])("true %s loads: %s", async (encoding, name) => {
    const { rows, problems } = await under(encoding, iconv.encode(`1|${name}\n`, encoding));
    expect([rows[1], problems]).toEqual([["1", name], []]);
  });

  test("is found where a read ends within the letter", async () => {
    const before = pets("ID|NAME\n0|x\n1|", 2).length;
    const bodyStart = pets("", 2).length;
    const { codes } = await under("windows-1252", `1|${"x".repeat(CHUNK_BYTES + bodyStart - before - 1)}ü\n`);
    expect(codes).toEqual(["encoding"]);
  });

  test("is named before the column names that it garbles", async () => {
    const spec = petSpec("encoding: windows-1252", "{ ID: text, Größe: text }");
    expect((await read(pets("ID|Größe\n1|2\n"), { spec })).codes).toEqual(["encoding", "columns-mismatch"]);
  });

  test("an approval does not cover bytes that the encoding forbids", async () => {
    const { malformed } = await under("windows-1252", Buffer.from("1|\x81\n", "latin1"), { waived: ["encoding"] });
    expect(malformed.map((found) => [found.code, isWaivable(found)])).toEqual([["encoding", false]]);
  });
});

test("reading stops soon after the count is passed", async () => {
  const body = `ID|NAME\n${"1|Rex\n".repeat(2_000_000)}`;
  const file = gzipSync(pets(body, 5, sha256(body)));
  const { rows, problems, cutShort, ending } = await read(file, { limits: { unpackRatio: 10_000 } });
  expect(problems).toMatchObject([
    { code: "count-mismatch", message: containing("5 records, but the file has at least") },
  ]);
  expect([rows, cutShort]).toEqual([[], null]);
  expect(ending!.records).toBeLessThan(100_000);
});

describe("a workbook", () => {
  const rows = [
    ["ID", "NAME"],
    ["1", "Rex"],
  ];

  test("has a digest of its own bytes, and no last line", async () => {
    const file = await workbook([["PET", "20090701", "1"], ...rows]);
    const known = { lastEndedInLineBreak: true };
    expect((await read(file, { known })).ending).toMatchObject({ fileDigest: sha256(file), endsInLineBreak: null });
    expect((await read(pets("ID|NAME\n1|Rex\n"))).ending).toMatchObject({ fileDigest: null, endsInLineBreak: true });
  });

  test("that has loaded keeps the count that it was read to have then", async () => {
    const file = await workbook([["PET", "20090701", "2"], ...rows]);
    expect((await read(file)).codes).toEqual(["count-mismatch"]);
    expect((await read(file, { known: { hasLoadedBefore: true } })).codes).toEqual([]);
  });
});
