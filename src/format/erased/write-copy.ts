// Writes one data file's records as a plain extract, with its note.
import { createHash } from "node:crypto";
import { appendFileSync, createReadStream, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { digestOfFile, syncFile, syncFolder } from "../../system/disk.js";
import type { Extract, RecordBatch, Records } from "../extract.js";
import { formatManifest } from "../manifest.js";
import { deliver, withSpool } from "../output.js";
import { rowWriter } from "../row-text.js";
import { fieldText } from "../text/fields.js";
import { namingOf, noteNames, readNote, SEPARATOR, type ListedBatch, type Note } from "./note.js";

export interface CopyOptions {
  folder: string;
  /** Within that folder. */
  name: string;
  isUnmatched: boolean;
  /** It has been proved before, whatever today's keys and limits say of it. */
  isProved: boolean;
}

const writeRow = rowWriter(SEPARATOR);

/** `records` are those of `extract`, and have a header. Returns the note's digest, which covers the copy too. */
export async function writeCopy(records: Records, extract: Extract, options: CopyOptions): Promise<string> {
  const { folder, name, isUnmatched, isProved } = options;
  const [path, notePath, listPath] = [name, ...noteNames(name)].map((each) => join(folder, each)) as [
    string,
    string,
    string,
  ];
  for (const each of [path, notePath]) mkdirSync(dirname(each), { recursive: true });
  const { names, line, fieldOf, columns } = records.header!;
  const namesRow = Buffer.from(writeRow(names));
  const hash = createHash("sha256").update(namesRow);
  let count = 0;

  async function* body(): AsyncGenerator<Buffer> {
    yield namesRow;
    writeFileSync(listPath, "");
    for await (const batch of records.batches) {
      const bytes = rowsOf(batch);
      const steps = Array.from(batch.lines, (each, at) => each - (batch.lines[at - 1] ?? 0));
      const listed: ListedBatch = { bytes: bytes.length, steps, malformed: batch.malformed };
      appendFileSync(listPath, `${JSON.stringify(listed)}\n`);
      count += steps.length;
      hash.update(bytes);
      yield bytes;
    }
  }
  async function* whole(spool: string): AsyncGenerator<Buffer> {
    yield Buffer.from(`${[...formatManifest(extract.manifest, count), hash.copy().digest("hex")].join("|")}\n`);
    yield* createReadStream(spool);
  }
  await withSpool(path, body(), (spool) => deliver(path, whole(spool)));

  const ending = await records.finish();
  const { spec } = extract;
  // A number that arrival gives is in the home's record, and may yet change.
  const { isByArrival, sequence, ...stated } = extract.manifest;
  const note: Note = {
    manifest: isByArrival ? stated : { ...stated, sequence },
    header: { names, line },
    member: records.member,
    fields: Object.fromEntries(spec.columns.map((column, at) => [namingOf(column), fieldOf[at]!])),
    settings:
      columns && Object.fromEntries(columns.map((read, at) => [read.sqlName, changes(spec.columns[at]!, read)])),
    isUnmatched,
    ending: { ...ending, cutShort: null, ...(isProved && { problems: [] }) },
    namesBytes: namesRow.length,
    bodyDigest: hash.digest("hex"),
    batchesDigest: await digestOfFile(listPath),
  };
  writeFileSync(notePath, JSON.stringify(note));
  await Promise.all([syncFile(notePath), syncFile(listPath), syncFolder(dirname(notePath))]);
  return readNote(notePath).digest;
}

function rowsOf(batch: RecordBatch): Buffer {
  const fields = new Array<string>(batch.width);
  let text = "";
  for (let record = 0; record < batch.lines.length; record++) {
    for (let field = 0; field < fields.length; field++) fields[field] = fieldText(batch, record, field);
    text += writeRow(fields);
  }
  return Buffer.from(text);
}

function changes(stated: ColumnSpec, read: ColumnSpec): Record<string, unknown> {
  const settings = Object.keys({ ...stated, ...read }) as (keyof ColumnSpec)[];
  return Object.fromEntries(
    settings.filter((name) => !isDeepStrictEqual(stated[name], read[name])).map((name) => [name, read[name] ?? null]),
  );
}
