// Reads a copy that `erase` wrote, and gives what reading its original gave.
import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { digestOfFile } from "../../system/disk.js";
import { isWaivable, problem, type Problem } from "../../values/problem.js";
import type { Ending, Extract, Header, ReadSettings, RecordBatch, Records } from "../extract.js";
import { columnProblems, matchColumns, mayLack } from "../text/columns.js";
import { dialectOf } from "../text/fields.js";
import { LF, tokenize } from "../text/tokenizer.js";
import { batchListOf, namingOf, readNote, SEPARATOR, type ListedBatch, type Note } from "./note.js";

const DIALECT = dialectOf(SEPARATOR, '"');
const LONGEST_MANIFEST = 1024;
const REWRITTEN = " Erase has since rewritten this file, so a retry cannot change that.";

export async function openCopy(extract: Extract, notePath: string, settings: ReadSettings): Promise<Records> {
  const { note, digest } = readNote(notePath);
  const listPath = batchListOf(notePath);
  const { header, problems } = headerOf(note, extract);
  // The sender's signature was of other bytes. The home's record of having written this copy stands for it.
  const isOurs = extract.spec.signedBy === undefined || !!settings.hasWrittenCopy?.(digest);
  const isListed = isOurs && existsSync(listPath) && (await digestOfFile(listPath)) === note.batchesDigest;
  const { size } = statSync(extract.file.path);
  const file = await open(extract.file.path);
  const hash = createHash("sha256");
  let position = 0;
  let wanted = problems.length === 0;

  async function take(length: number): Promise<Buffer> {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafeSlow(length), 0, length, position);
    position += bytesRead;
    return buffer.subarray(0, bytesRead);
  }

  async function* read(): AsyncGenerator<RecordBatch> {
    if (!isListed) return;
    position = (await take(LONGEST_MANIFEST)).indexOf(LF) + 1;
    hash.update(await take(note.namesBytes));
    const list = createReadStream(listPath);
    try {
      for await (const line of createInterface({ input: list })) {
        const listed = JSON.parse(line) as ListedBatch;
        const bytes = await take(listed.bytes);
        hash.update(bytes);
        const batch = wanted && batchOf(bytes, listed, header.names.length);
        if (batch) yield batch;
      }
    } finally {
      list.destroy();
    }
  }
  const batches = read();

  async function finish(): Promise<Ending> {
    wanted = false;
    while (!(await batches.next()).done);
    if (position === size && hash.digest("hex") === note.bodyDigest)
      return { ...note.ending, problems: [...problems, ...problemsNow(note, extract)] };
    const message = "Erase has rewritten this file, and it is no longer as erase left it. Put it back from a backup.";
    return { ...note.ending, bodyDigest: "", fileDigest: null, problems: [problem("hash-mismatch", message)] };
  }

  const close = () => batches.return(null).then(() => file.close());
  let finished: Promise<Ending> | undefined;
  return {
    header,
    member: note.member,
    batches: { [Symbol.asyncIterator]: () => ({ next: () => batches.next() }) },
    finish: () => (finished ??= finish().finally(close)),
    close,
    progress: () => position / size,
  };
}

/** Null if the bytes are not those that were listed, which the digest then shows. */
function batchOf(bytes: Buffer, { steps, malformed }: ListedBatch, width: number): RecordBatch | null {
  const { bounds, count, quoted } = tokenize(bytes, DIALECT, 1, true);
  if (count !== steps.length || bounds.length !== count * (width + 1)) return null;
  let line = 0;
  const lines = Int32Array.from(steps, (step) => (line += step));
  return { bytes, lines, bounds, width, quote: quoted ? DIALECT.quote : -1, malformed };
}

/** A column that the spec has gained or named otherwise since is looked for among the original's names. */
function headerOf(note: Note, { spec, manifest: { date } }: Extract): { header: Header; problems: Problem[] } {
  const { names, line } = note.header;
  const match = matchColumns(names, spec, date);
  // Of a file with types, only the columns that the spec took were decoded.
  const isKept = (field: number) => !note.settings || Object.values(note.fields).includes(field);
  const fieldOf = spec.columns.map((column, at) => {
    const matched = match.fieldOf[at]!;
    return note.fields[namingOf(column)] ?? (isKept(matched) ? matched : -1);
  });
  const missing = spec.columns.filter((column, at) => fieldOf[at]! < 0 && !mayLack(column, date));
  const unfit = note.isUnmatched ? { ...match, missing } : { ...match, missing, extra: [], twice: [] };
  const columns = note.settings && spec.columns.map((column) => withSettings(column, note.settings![column.sqlName]));
  return {
    header: { names, line, delimiter: SEPARATOR, fieldOf, ...(columns && { columns }) },
    problems: columnProblems(names, unfit, spec, line),
  };
}

function withSettings(column: ColumnSpec, settings: Record<string, unknown> = {}): ColumnSpec {
  return { ...column, ...Object.fromEntries(Object.entries(settings).map(([name, to]) => [name, to ?? undefined])) };
}

function problemsNow({ ending }: Note, { waived = [], hasLoadedBefore }: Extract): Problem[] {
  return ending.problems.flatMap((each) => {
    if (isWaivable(each)) return hasLoadedBefore || waived.includes(each.code) ? [] : each;
    return { ...each, message: each.message.replace(REWRITTEN, "") + REWRITTEN };
  });
}
