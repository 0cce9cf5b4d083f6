import { mkdtempSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { type StampOptions, stampFile, writeExtract } from "../../src/format/write.js";
import { UsageError } from "../../src/values/errors.js";
import { SECRET, folder, petSpec, read, save, sha256 } from "./reading.js";

const PET = { entity: "PET", source: null, date: "2009-07-01" };

async function stamped(content: string | Uint8Array, options?: StampOptions): Promise<Buffer> {
  await stampFile(save("plain", content), join(folder, "stamped"), PET, options);
  return readFileSync(join(folder, "stamped"));
}

test("a stamp leaves the body's bytes alone", async () => {
  const body = 'ID;NAME\r\n1;"a\r\nb"\r\n\r\n;\r\n2;c';
  expect(String(await stamped(body, { hash: "sha256" }))).toBe(`PET|20090701|2|${sha256(body)}\r\n${body}`);
});

test.each([
  ["a byte-order mark", Buffer.from("\ufeffID,NAME\n1,Ċ\n")],
  ["UTF-16", Buffer.from("\ufeffID\tNAME\r\n1\tĊ\r\n", "utf16le")],
  ["gzip", gzipSync("ID,NAME\n1,Ċ\n")],
  ["a spreadsheet's separator hint", "sep=;\nID;NAME\n1;Ċ\n"],
])("a file with %s is stamped without a spec", async (_, content) => {
  expect(await read(await stamped(content))).toMatchObject({ problems: [], rows: [["1", "Ċ"]], cutShort: null });
});

test("with a spec, titles and trailers are not counted, and the stamp can be signed", async () => {
  const spec = petSpec(
    'quote: none\nsignedBy: pets\nmanifest: { name: "p*", sidecar: "{name}.ctl", trailer: "END {count}" }',
  );
  const file = await stamped('All pets\n\nID|NAME\n1|"a\n2|b\nEND 2\n', { spec, signingKey: SECRET });
  expect(await read(file, { spec })).toMatchObject({ problems: [], manifest: { count: 2 }, lines: [5, 6] });
});

test("without a spec, a lone value above a table is a title, and a lone column is a column", async () => {
  expect(String(await stamped("All pets,,\n\nA,B,C\n1,2,3\n"))).toMatch(/^PET\|20090701\|1\|/);
  expect(String(await stamped("NAME\nRex, Sir\nMia, Lady\n"))).toMatch(/^PET\|20090701\|2\|/);
});

test.each([
  "encoding: windows-1252",
  "encoding: utf-16le",
  "delimiter: '~'\nquote: \"'\"",
  "quote: none",
  "header: false",
])("rows written for a spec with %j come back the same", async (settings) => {
  const spec = petSpec(settings);
  const rows = [['"Zoë"', "'~😎"]];
  await writeExtract(join(folder, "rows"), PET, ["ID", "NAME"], Readable.from([rows]), { spec });
  expect(await read(readFileSync(join(folder, "rows")), { spec })).toMatchObject({ problems: [], rows });
});

test("a row that looks like a manifest is a row", async () => {
  expect(String(await stamped("A|B|C\nPET|20090701|5\n"))).toMatch(/^PET\|20090701\|1\|/);
});

test.each([
  ["PET|20090630|1\nID|NAME\n1|a\n", "has a manifest already"],
  ["", "empty"],
  ['ID|NAME\n1|"a\n2|b\n', "opens on line 2"],
  ["<!doctype html>\n<p>Bad gateway\n", "HTML page"],
  [gzipSync("ID|NAME\n1|a\n").subarray(0, 20), "cut short"],
])("stamping is refused where the count would be a lie (%#)", async (content, words) => {
  const error = await stamped(content).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(words);
});

test("a file can be stamped in place", async () => {
  const path = save("same", "ID|NAME\n1|a\n");
  await stampFile(path, path, PET);
  expect((await read(readFileSync(path))).rows).toEqual([["1", "a"]]);
});

test("rows go to a stream, which stays open", async () => {
  const out = new PassThrough();
  const manifest = { ...PET, source: "DEL01", from: "2009-06-01" };
  const rows = Readable.from([[["1", " a"]], [[null, null]]]);
  expect(await writeExtract(out, manifest, ["ID", "NAME"], rows, { hash: "sha256" })).toEqual({ count: 2 });
  const body = 'ID|NAME\n1|" a"\n""|\n';
  expect(await text(out.end("more"))).toBe(`PET@DEL01|20090601..20090701|2|${sha256(body)}\n${body}more`);
});

test("until it is whole a file has a name that inboxes leave alone, and a failure leaves nothing", async () => {
  const outbox = mkdtempSync(join(folder, "outbox"));
  let meanwhile: string[] = [];
  async function* rows() {
    yield [["1", "a"]];
    meanwhile = readdirSync(outbox);
    throw new Error("connection lost");
  }
  await expect(writeExtract(join(outbox, "pets.txt"), PET, ["ID", "NAME"], rows())).rejects.toThrow("connection lost");
  expect(meanwhile).toEqual([expect.stringMatching(/^\..*\.tmp$/)]);
  expect(readdirSync(outbox)).toEqual([]);
});
