// Reads a delivery as one run of records, whether it is one file or many parts, and holds each file to its checksum.
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { PartLines } from "../../values/part-lines.js";
import { problem, type Problem } from "../../values/problem.js";
import { number } from "../../values/words.js";
import { blankedRecords } from "../erased/blank-records.js";
import { notePathOf } from "../erased/note.js";
import { openCopy } from "../erased/read-copy.js";
import type { Ending, Extract, Header, ReadSettings, RecordBatch, Records } from "../extract.js";
import { mendedRecords } from "../mend/records.js";
import { openRecords } from "../records.js";
import { checksumProblem } from "./checksum.js";
import { inOrderOf } from "./field-order.js";

export interface DeliveryRecords extends Records {
  /** The parts that have been opened so far. Empty for a single file. */
  parts: PartLines[];
}

/** Its data files, each to be read under the delivery's spec and approvals. */
export function dataFilesOf({ parts, ...whole }: Extract): Extract[] {
  return parts?.map(({ file, manifest, checksum }) => ({ ...whole, file, manifest, checksum })) ?? [whole];
}

export const bytesOf = (extract: Extract): number =>
  dataFilesOf(extract).reduce((sum, { file }) => sum + statSync(file.path).size, 0);

export async function openDelivery(extract: Extract, settings: ReadSettings): Promise<DeliveryRecords> {
  return extract.parts ? openParts(extract, settings) : { ...(await openFile(extract, settings)), parts: [] };
}

/** Every check of the whole delivery, without its rows. */
export async function surveyDelivery(extract: Extract, settings: ReadSettings) {
  const records = await openDelivery(extract, settings);
  return { ...(await records.finish()), header: records.header };
}

async function openFile(extract: Extract, settings: ReadSettings): Promise<Records> {
  const note = notePathOf(extract.file);
  const proved = await (note === undefined ? openProved(extract, settings) : openCopy(extract, note, settings));
  return blankedRecords(mendedRecords(proved, extract), extract);
}

async function openProved(extract: Extract, settings: ReadSettings): Promise<Records> {
  const { file, checksum, spec } = extract;
  if (!checksum && !file.mend?.copy) return openRecords(extract, settings);
  // A checksum, or the admin who made a copy, stands for the hash that a spec may require, and for a sign of any cut.
  const proved = { ...extract, spec: { ...spec, hash: "optional" as const }, lastEndedInLineBreak: false };
  const records = await openRecords(proved, settings);
  if (file.mend?.copy) return records;
  async function finish(): Promise<Ending> {
    const ending = await records.finish();
    const found = await checksumProblem(file, checksum!, settings.limits);
    if (!found) return { ...ending, cutShort: null };
    return { ...ending, problems: [found, ...ending.problems], cutShort: "it does not match its checksum" };
  }
  return { ...records, finish };
}

async function openParts(extract: Extract, settings: ReadSettings): Promise<DeliveryRecords> {
  const files = dataFilesOf(extract);
  const parts: PartLines[] = [];
  const endings: Ending[] = [];
  let current = await openFile(files[0]!, settings);
  const { header } = current;
  let wanted = true;

  async function* read(): AsyncGenerator<RecordBatch> {
    let lastLine = 0;
    for (const part of files) {
      if (parts.length > 0) current = await openFile(part, settings);
      const linesBefore = lastLine;
      parts.push({ file: part.file.name, linesBefore });
      const unfit = header && current.header ? columnsOnlyIn(current.header, header, extract) : [];
      const isSound = unfit.length === 0 && endings.every(({ problems }) => problems.length === 0);
      if (wanted && isSound && header && current.header) {
        const reorder = inOrderOf(header, current.header);
        for await (const batch of current.batches) {
          const moved = numberedOn(batch, linesBefore);
          lastLine = Math.max(lastLine, moved.lines.at(-1) ?? 0, moved.malformed.at(-1)?.line ?? 0);
          yield reorder(moved);
          if (!wanted) break;
        }
      }
      const ending = await current.finish();
      const problems = [...ending.problems, ...unfit].map((each) => ({ ...each, file: part.file.name }));
      endings.push({ ...ending, problems });
    }
  }
  const batches = read();

  async function finish(): Promise<Ending> {
    wanted = false;
    while (!(await batches.next()).done);
    return endingOfAll(extract, endings, settings);
  }

  let finished: Promise<Ending> | undefined;
  return {
    header,
    parts,
    batches: { [Symbol.asyncIterator]: () => ({ next: () => batches.next() }) },
    finish: () => (finished ??= finish().finally(() => current.close())),
    close: () => current.close(),
    progress: () => Math.min((endings.length + current.progress()) / files.length, 1),
  };
}

function numberedOn(batch: RecordBatch, linesBefore: number): RecordBatch {
  const moved = (lines: Int32Array) => lines.map((line) => line + linesBefore);
  const { written, erased } = batch;
  return {
    ...batch,
    lines: moved(batch.lines),
    malformed: batch.malformed.map((each) => ({ ...each, line: each.line! + linesBefore })),
    ...(written && { written: { ...written, lines: moved(written.lines) } }),
    ...(erased && { erased: { ...erased, lines: erased.lines.map((line) => line + linesBefore) } }),
  };
}

/** Every part is read by the first one's settings, of which a file with types drops some. */
function spellingIn({ columns }: Header, spec: EntitySpec, at: number): string {
  const { format, strip, decimalMark, impliedDecimals, nulls = spec.nulls } = (columns ?? spec.columns)[at]!;
  return JSON.stringify([format, strip, decimalMark === ",", !!impliedDecimals, nulls]);
}

/** A column with `since` may be lacking from a file, but not from only some of its parts. */
function columnsOnlyIn(own: Header, first: Header, { spec, parts }: Extract): Problem[] {
  return spec.columns.flatMap(({ name }, at) => {
    if (spellingIn(own, spec, at) !== spellingIn(first, spec, at)) {
      const message = `Only one of this part and ${parts![0]!.file.name} has ${name} as text. Have all parts sent with the same types.`;
      return problem("columns-mismatch", message, { line: own.line, column: name, cause: "parts differ" });
    }
    if (own.fieldOf[at]! < 0 === first.fieldOf[at]! < 0) return [];
    const message = `Only one of this part and ${parts![0]!.file.name} has the column ${name}. Have all parts sent with the same columns.`;
    return problem("columns-mismatch", message, { line: own.line, column: name, cause: "parts differ" });
  });
}

function endingOfAll(extract: Extract, endings: Ending[], { limits }: ReadSettings): Ending {
  const digestOf = (digests: string[]) => createHash("sha256").update(digests.join()).digest("hex");
  const records = endings.reduce((sum, ending) => sum + ending.records, 0);
  const ofParts = endings.flatMap(({ problems }) => problems).slice(0, limits.problems);
  const isRendered = endings.some(({ fileDigest }) => fileDigest !== null);
  return {
    records,
    bodyDigest: digestOf(endings.map(({ bodyDigest }) => bodyDigest)),
    fileDigest: isRendered ? digestOf(endings.map(({ fileDigest, bodyDigest }) => fileDigest ?? bodyDigest)) : null,
    endsInLineBreak: endings.every(({ endsInLineBreak }) => endsInLineBreak),
    problems: ofParts.length > 0 ? ofParts : [...wrongCount(extract, records), ...repeatedParts(extract, endings)],
    cutShort: null,
  };
}

function wrongCount({ manifest: { count }, parts }: Extract, records: number): Problem[] {
  if (count === null || count === records) return [];
  const finding = `The marker says that there are ${number(count)} records, but the ${parts!.length} parts hold ${number(records)}.`;
  return [problem("count-mismatch", `${finding} A part is missing or extra: ask for all of them again.`)];
}

/** One part sent under two numbers hides that another is missing. */
function repeatedParts({ parts, waived, hasLoadedBefore }: Extract, endings: Ending[]): Problem[] {
  if (hasLoadedBefore || waived?.includes("repeat-body")) return [];
  const seen = new Map<string, string>();
  return endings.flatMap(({ bodyDigest, records }, at) => {
    const [file, other] = [parts![at]!.file.name, seen.get(bodyDigest)];
    if (records > 0) seen.set(bodyDigest, file);
    if (other === undefined) return [];
    const message = `This part is byte for byte ${other}. Have the right one sent. If the two really are alike, approve the delivery.`;
    return problem("repeat-body", message, { file, cause: "a part came twice" });
  });
}
