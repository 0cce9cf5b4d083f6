// Lines that are not records among those that are, and records among the titles.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stampFile } from "../../src/format/write.js";
import { folder, petSpec, read, save, sha256 } from "./reading.js";

const COLUMNS = "{ ID: text, NAME: text, FEE: { type: decimal, scale: 2, strip: $ } }";
const byName = (trailer = "", columns = COLUMNS, settings = "") =>
  petSpec(`manifest: { name: "{date}.csv", ${trailer} }\n${settings}`, columns);
const uncounted = (content: string, spec = byName(), known = {}) =>
  read(content, { spec, name: "20090701.csv", known });
const containing = (words: string) => expect.stringContaining(words);

const NAMES = "ID,NAME,FEE\n";
const [REX, MIA] = ["a,Rex,1.50\n", "b,Mia,2.25\n"];
const CLEAN = {
  rows: [
    ["a", "Rex", "1.50"],
    ["b", "Mia", "2.25"],
  ],
  problems: [],
  malformed: [],
};
const FIXED = "{ ID: { type: text, width: 3 }, NAME: { type: text, width: 5 }, FEE: { type: integer, width: 4 } }";

describe("above the column names", () => {
  test("a record is a problem, unless a count shows that none is missing", async () => {
    const body = `Pets\nA,Tom,3.00\nB,,$4\n${NAMES}${REX}${MIA}`;
    expect((await uncounted(body)).problems).toMatchObject([
      { code: "row-shape", line: 2, fields: ["A", "Tom", "3.00"], message: containing("names on line 4") },
      { code: "row-shape", line: 3 },
    ]);
    expect(await uncounted(`PET|20090701|2\n${body}`)).toMatchObject(CLEAN);
    expect(await uncounted(`${body}2 rows\n`, byName('trailer: "{count} rows"'))).toMatchObject(CLEAN);
    expect(await uncounted(body, byName(), { hasLoadedBefore: true })).toMatchObject(CLEAN);
  });

  test.each(["Pets", "Pets,,", "Run on,2009-07-01", "Pet,Pet,Money", "a,b,1,d", "sep=,"])(
    "%j is a title",
    async (title) => expect(await uncounted(`${title}\n${NAMES}${REX}${MIA}`)).toMatchObject(CLEAN),
  );

  test.each(["pattern: '[a-z]'", "values: [a, b]"])("a line that breaks %s is a title", async (rule) => {
    const spec = byName("", `{ ID: { type: text, ${rule} }, NAME: text }`);
    expect((await uncounted("Branch,North\nID,NAME\na,Rex\n", spec)).codes).toEqual([]);
    expect((await uncounted("b,North\nID,NAME\na,Rex\n", spec)).codes).toEqual(["row-shape"]);
  });

  test("a fixed-width record is told from a title too", async () => {
    const below = "ID NAME  FEE\nb  Mia     2\n";
    expect((await uncounted(`A  Tom     3\n${below}`, byName("", FIXED))).codes).toEqual(["row-shape"]);
    expect((await uncounted(`All our pets\nPets\n${below}`, byName("", FIXED))).codes).toEqual([]);
  });
});

describe("a repeated column-name row, and a rule of dashes", () => {
  test.each([
    `${NAMES}${REX}${NAMES}${MIA}`,
    `${NAMES}${REX}"ID", NAME ,"FEE",\n${MIA}ID,NAME,FEE`,
    `${NAMES}${REX}\ufeff"ID","NAME","FEE"\r\n${MIA}`,
    `${NAMES}--,----,---\n${REX}\n${NAMES}--,----,---\n${MIA}`,
    " ID | NAME | FEE\n----+------+-----\n a | Rex | 1.50\n b | Mia | 2.25\n",
  ])("are skipped in %j", async (body) => {
    expect(await uncounted(body)).toMatchObject({ ...CLEAN, ending: { records: 2 } });
    for (const spec of [byName(), undefined]) {
      const heading = { entity: "PET", source: null, date: "2009-07-01" };
      await stampFile(save("plain", body), join(folder, "stamped"), heading, { spec });
      expect(await uncounted(readFileSync(join(folder, "stamped"), "utf8"))).toMatchObject(CLEAN);
    }
  });

  test("are skipped in fixed-width records", async () => {
    const page = "ID NAME  FEE\n-- ---- ----\n";
    const { rows, malformed } = await uncounted(`${page}a  Rex     1\n\f${page}b  Mia     2\n`, byName("", FIXED));
    expect([rows.map(([id]) => id), malformed]).toEqual([["a", "b"], []]);
  });

  test.each(["-,-,-", "--,Rex,-", "--,,", "id,name,fee", "ID,NAME,FEES", "ID,NAME,FEE 2", `${REX}--,--,--`])(
    "%j stays a record",
    async (lines) => {
      const { rows } = await uncounted(`${NAMES}${lines}\n`);
      expect(rows.map((row) => row.join())).toEqual(lines.split("\n"));
    },
  );

  test("a value that equals the only name stays", async () => {
    expect((await uncounted("ID\nID\n", byName("", "{ ID: text }"))).rows).toEqual([["ID"]]);
  });

  test("may not be in the count, except that of a file that has loaded", async () => {
    const body = `${NAMES}${REX}${NAMES}${MIA}`;
    expect((await uncounted(`PET|20090701|3\n${body}`)).problems).toMatchObject([
      { code: "count-mismatch", message: containing("includes line 4: a repeated column-name row") },
    ]);
    for (const spec of [byName(), byName("trailer: END")]) {
      for (const count of [2, 3]) {
        expect(await uncounted(`PET|20090701|${count}\n${body}`, spec, { hasLoadedBefore: true })).toMatchObject({
          ...CLEAN,
          bodyDigest: sha256(body),
          ending: { records: 2 },
        });
      }
    }
    const short = await uncounted(`PET|20090701|4\n${body}`, byName(), { hasLoadedBefore: true });
    expect(short.codes).toEqual(["count-mismatch"]);
  });

  test("files that are joined end to end give the rows of each, wherever a read ends", async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(fc.nat(30_000), { minLength: 2, maxLength: 4 }), async (sizes) => {
        const { rows, problems } = await uncounted(
          sizes.map((size) => `${NAMES}--,--,--\n${REX.repeat(size)}`).join(""),
        );
        expect([rows.length, problems]).toEqual([sizes.reduce((sum, size) => sum + size), []]);
      }),
      { seed: 1, numRuns: 8 },
    );
  });
});

describe("a last row of totals", () => {
  test.each([
    ["Total,,3.75", "Total,,{sum:FEE}"],
    [',"Grand Total:",$3.75', ",Grand Total:,${sum:FEE}"],
    ["Total of 2 pets,2,3.75", "Total of *,*,{sum:FEE}"],
    ["Summe,,3.75", "Summe,,{sum:FEE}"],
  ])("%s is a problem, and the trailer that it names mends that", async (last, trailer) => {
    const file = `${NAMES}${REX}${MIA}${last}\n`;
    expect((await uncounted(file)).problems).toMatchObject([
      { code: "row-shape", line: 4, message: containing(`trailer: "${trailer}"`) },
    ]);
    const spec = byName();
    spec.manifest!.trailer = [trailer];
    expect(await uncounted(file, spec)).toMatchObject(CLEAN);
  });

  test.each([
    ["rounded for show", `${NAMES}${"a,Rex,33.33\n".repeat(3)}Total,,100.00\n`, COLUMNS],
    ["with separators in it", `${NAMES}a,Rex,999.00\nb,Mia,2.00\nTotal,,"1,001.00"\n`, COLUMNS],
    ["of fixed width", "ID NAME  FEE\na  Rex     1\nb  Mia     2\n   Total   3\n", FIXED],
    ["of text", `${NAMES}${REX}${MIA}Total,,3.75\n`, "{ ID: text, NAME: text, FEE: text }"],
  ])("%s gets a trailer that fits", async (_, file, columns) => {
    const [trailer] = /trailer: ".*?"/.exec((await uncounted(file, byName("", columns))).message!)!;
    const { problems, rows } = await uncounted(file, byName(trailer, columns));
    expect([problems, rows.length]).toEqual([[], file.split("\n").length - 3]);
  });

  test("is found above a trailer that gives no count", async () => {
    const { message } = await uncounted(`${NAMES}${REX}${MIA}Total,,3.75\nEND\n`, byName("trailer: END"));
    expect(message).toContain('trailer: ["Total,,{sum:FEE}","END"]');
  });

  test.each([
    ["another amount", `${NAMES}${REX}${MIA}c,Total,4.00\n`],
    ["no label", `${NAMES}${REX}${MIA}c,Totally,3.75\n`],
    ["a row number that is a sum", `${NAMES}1,BP,1.00\n2,Shell,5.00\n3,Total,9.00\n`],
    ["zeros", `${NAMES}a,BP,0\nb,Total,0\n`],
    ["a count", `PET|20090701|3\n${NAMES}${REX}${MIA}c,Total,3.75\n`],
  ])("with %s is a record", async (_, file) => expect((await uncounted(file)).problems).toEqual([]));

  test("stays in a file that has loaded", async () => {
    const file = `${NAMES}${REX}${MIA}Total,,3.75\n`;
    const { problems, rows } = await uncounted(file, byName(), { hasLoadedBefore: true });
    expect([problems, rows.length]).toEqual([[], 3]);
  });
});

test.each([
  [`A,Tom,3.00\n${NAMES}${REX}`, "Line 1: This line reads as a record"],
  [`${NAMES}${REX}${MIA}Total,,3.75\n`, 'trailer: "Total,,{sum:FEE}"'],
])("stamp does not vouch for %j", async (body, words) => {
  const heading = { entity: "PET", source: null, date: "2009-07-01" };
  const spec = petSpec("hash: required", COLUMNS);
  await expect(stampFile(save("plain", body), join(folder, "stamped"), heading, { spec })).rejects.toThrow(words);
});

describe("a separator at the end of the records alone", () => {
  test.each([
    [`${NAMES}a,Rex,1.50,\nb,Mia,2.25, \n`, ""],
    [`${NAMES}--,----,---\na,Rex,1.50,\n${NAMES}b,Mia,2.25,`, ""],
    [`${NAMES}a,Rex,1.50,\nb,Mia,2.25,\nEND,2,\n`, 'trailer: "END,{count}"'],
  ])("changes nothing in %j", async (file, trailer) => {
    expect(await uncounted(file, byName(trailer))).toMatchObject(CLEAN);
  });

  test("is a field too many where another record lacks it, since a value may have held it", async () => {
    const { malformed, rows } = await uncounted(`${NAMES}a,Rex, Jr,\nc,Tom, Jr,\n${MIA}`);
    expect([malformed.map(({ line }) => line), rows.length]).toEqual([[2, 3], 1]);
  });

  test("hides no short or long record far into the file", async () => {
    const { malformed, rows } = await uncounted(`${NAMES}${"a,Rex,1.50,\n".repeat(150_000)}b,Mia,\nc,Tom,Jr,1\n`);
    expect([malformed.map(({ cause }) => cause), rows.length]).toEqual([
      ["too few fields", "too many fields"],
      150_000,
    ]);
  });
});
