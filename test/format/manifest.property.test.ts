import { Readable } from "node:stream";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { zipSync } from "fflate";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { parseDates } from "../../src/format/manifest.js";
import { StampRefusal, stampFile, writeExtract } from "../../src/format/write.js";
import { propertyRuns } from "../support/property.js";
import { folder, petSpec, read, sha256 } from "./reading.js";

const PET = { entity: "PET", source: null, date: "2009-07-01" };
const out = join(folder, "out.txt");
const textOf = (units: string[], maxLength: number) => fc.string({ unit: fc.constantFrom(...units), maxLength });

test("a manifest's date is taken exactly when the calendar has it", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 9999 }), fc.nat(13), fc.nat(32), fc.boolean(), (year, month, day, dashes) => {
      const parts = [String(year).padStart(4, "0"), String(month).padStart(2, "0"), String(day).padStart(2, "0")];
      const expected = DateTime.utc(year, month, day).toISODate();
      expect(parseDates(parts.join(dashes ? "-" : ""))?.date ?? null).toBe(expected);
    }),
    propertyRuns(2000),
  );
});

test("a manifest is found however it is spelt, and its hash starts after its whole line break", async () => {
  const spelling = fc.record({
    above: fc.array(fc.constantFrom("", "Pet,,,", "Report: pets; all", 'The "pets', " "), { maxLength: 4 }),
    mark: fc.constantFrom("", "\ufeff"),
    entity: fc.constantFrom("PET", "pet", " Pet "),
    date: fc.constantFrom("20090701", "2009-07-01", "20090601..2009-07-01"),
    delimiter: fc.constantFrom("|", ",", ";", "\t"),
    quote: fc.constantFrom("", '"'),
    padding: fc.nat(3),
    ending: fc.constantFrom("\n", "\r\n", "\r"),
    hash: fc.constantFrom(
      (hex: string) => hex,
      (hex: string) => `SHA256:${hex.toUpperCase()}`,
    ),
  });
  await fc.assert(
    fc.asyncProperty(spelling, async ({ above, mark, entity, date, delimiter, quote, padding, ending, hash }) => {
      const body = `ID|NAME${ending}1|Rex${ending}`;
      const fields = [entity, date, "1", hash(sha256(body))].map((field) => quote + field + quote);
      const manifest = fields.join(delimiter) + delimiter.repeat(padding);
      expect(await read(mark + [...above, manifest, body].join(ending))).toMatchObject({
        problems: [],
        manifest: { ...PET, count: 1, line: above.length + 1 },
        rows: [["1", "Rex"]],
        lines: [above.length + 3],
      });
    }),
    propertyRuns(50),
  );
});

test("a hashed file that is damaged in any way gives a problem or its true rows, and never an exception", async () => {
  const body = 'ID,NAME\r\n1,"Rex, ""the"" dog"\r\n2,Mia\r\n';
  const plain = Buffer.from(`PET|20090701|2|${sha256(body)}\r\n${body}`);
  const forms = fc.constantFrom(
    plain,
    gzipSync(plain),
    Buffer.from(zipSync({ "pets.txt": plain }, { mtime: "2009-07-01" })),
  );
  const edits = fc.array(fc.tuple(fc.nat(300), fc.nat(3), fc.uint8Array({ maxLength: 3 })), {
    minLength: 1,
    maxLength: 3,
  });
  await fc.assert(
    fc.asyncProperty(forms, edits, fc.option(fc.nat(300), { freq: 2 }), async (form, changes, cut) => {
      let bytes: Buffer = form;
      for (const [place, removed, added] of changes) {
        const at = place % (bytes.length + 1);
        bytes = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
      }
      const { problems, rows, manifest } = await read(bytes.subarray(0, cut ?? Infinity));
      if (problems.length > 0 || !manifest!.hash) return;
      expect(rows).toEqual([
        ["1", 'Rex, "the" dog'],
        ["2", "Mia"],
      ]);
    }),
    propertyRuns(200),
  );
});

test("whatever rows are written come back the same", async () => {
  const value = fc.option(textOf(["a", "é", "😎", " ", "\t", '"', "|", ",", ";", "\r", "\n", "\x1a", "\ufeff"], 5));
  const rows = fc.array(fc.tuple(value, value), { maxLength: 5 });
  await fc.assert(
    fc.asyncProperty(rows, fc.constantFrom("|", ",", ";", "\t"), async (written, delimiter) => {
      await writeExtract(out, PET, ["ID", "NAME"], Readable.from([written]), { delimiter });
      const expected = written.map((row) => row.map((each) => each ?? ""));
      expect(await read(readFileSync(out))).toMatchObject({ problems: [], malformed: [], rows: expected });
    }),
    propertyRuns(30),
  );
});

test("a stamp counts any body as the reader does", async () => {
  const body = textOf(["a", ",", ",", '"', " ", "\r", "\n", "\n", "\x1a", "|"], 20);
  const spec = petSpec();
  await fc.assert(
    fc.asyncProperty(body, fc.boolean(), async (text, withSpec) => {
      const input = Readable.from([Buffer.from(`ID,NAME\n${text}`)]);
      const stamped = await stampFile(input, out, PET, withSpec ? { spec } : {}).catch((error) => error);
      if (stamped instanceof StampRefusal) return void expect(stamped.message).toContain("quote: none");
      const { problems, rows, malformed } = await read(readFileSync(out));
      expect(problems).toEqual([]);
      expect(rows.length + malformed.length).toBe(stamped.count);
    }),
    propertyRuns(50),
  );
});
