// A loaded file's rejected rows, as a file to mend and send again.
import sql from "sql-template-tag";
import type { FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import type { Database } from "../db/database.js";
import { openContent } from "../format/bytes/content.js";
import { dataFilesOf } from "../format/delivery/records.js";
import { notePathOf } from "../format/erased/note.js";
import { escapingOf } from "../format/escaped/dialect.js";
import { rowWriterFor } from "../format/escaped/write.js";
import type { Extract, ReadSettings } from "../format/extract.js";
import { formatOf } from "../format/formats.js";
import { deliver, type Output } from "../format/output.js";
import { openingOf } from "../format/proof/byte-hash.js";
import { openExtractBody } from "../format/text/extract-body.js";
import { DELIMITERS, dialectOf, endOf, splitLine, startOf, tokenFields } from "../format/text/fields.js";
import { cutLine, isFixedWidth, recordLength } from "../format/text/fixed-width.js";
import { type GroupState, groupColumns, stateFinder, withoutGroups } from "../format/text/groups.js";
import { hasLineKinds } from "../format/text/line-kinds.js";
import { type Dialect, tokenize } from "../format/text/tokenizer.js";
import type { Home } from "../home/home.js";
import { withReader } from "../intake/home-target.js";
import { readSettingsOf } from "../intake/reading.js";
import { Fate, fateOf, newFates, setFate } from "../judge/diff/fates.js";
import { isUtf8Name } from "../spec/encodings.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { sqlName } from "../spec/sql-name.js";
import { UsageError } from "../values/errors.js";
import { skipCharacters } from "../values/text.js";
import { rejectedLines } from "../warehouse/lines.js";
import { loadOfFile, specOfLoad, type Load } from "../warehouse/loads.js";
import { REJECTS } from "../warehouse/own-tables.js";
import { partsOf } from "../warehouse/parts.js";
import { archivedExtract } from "./archived.js";

const LINE_FEED = Buffer.from("\n");

export type RejectsFormat = "text" | "xlsx";

/** How the records are laid out. It comes before them. */
interface Heading {
  names: string[];
  delimiter: string;
  dialect: Dialect;
  fixedWidth: boolean;
  /** Set where the records take columns from group lines. */
  hasGroups?: boolean;
}

interface Rejected {
  bytes: Buffer;
  /** The group lines above it. */
  groups?: GroupState["lines"];
}

/** A heading, and then batches of records, each as the file has it. A batch is good until the next is asked for. */
type Rejects = AsyncGenerator<Heading | Rejected[]>;

/** Neither form has a manifest, which mending would spoil. */
export function writeRejects(
  home: Home,
  record: FileRecord,
  out: Output,
  format: RejectsFormat,
): Promise<{ count: number; mode: EntitySpec["mode"] }> {
  return withReader(home, async (db) => {
    const load = db && (await loadOfFile(db, record.key));
    if (!db || !load) {
      const advice =
        record.status === "quarantined" ? ` None of it loaded: "gateway show ${record.id}" says what to mend.` : "";
      throw new UsageError(
        `File ${record.id}, ${record.name}, is ${record.status}, so it has no rejected rows.${advice}`,
      );
    }
    const spec = (await specOfLoad(db, load))!;
    const read = readSettingsOf(home);
    const found = await archivedExtract(home, load, spec, read);
    const rejects =
      "why" in found || dataFilesOf(found).some(({ file }) => notePathOf(file))
        ? fromTable(db, load, spec, findingsOf(home, record.id).columns)
        : fromArchive(db, load, found, read, format);
    await deliver(out, format === "xlsx" ? asWorkbook(rejects, spec, record) : asText(rejects, spec));
    return { count: load.counts.rejected, mode: spec.mode };
  });
}

function namesRow(spec: EntitySpec, { names, delimiter, fixedWidth, hasGroups }: Heading): Buffer {
  if (!fixedWidth && (spec.header || !hasGroups)) return Buffer.from(rowWriterFor(delimiter, spec)(names));
  const { columns } = withoutGroups(spec);
  return Buffer.from(spec.header ? `${columns.map((column) => column.sqlName.toUpperCase()).join(" ")}\n` : "");
}

/** UTF-8, with each record exactly as it came, under its group lines. */
async function* asText(rejects: Rejects, spec: EntitySpec): AsyncGenerator<Buffer> {
  let lastGroupLine = 0;
  function linesOf({ bytes, groups = {} }: Rejected): Buffer[] {
    const above = [...new Set(Object.values(groups))].filter(({ line }) => line > lastGroupLine);
    above.sort((a, b) => a.line - b.line);
    lastGroupLine = above.at(-1)?.line ?? lastGroupLine;
    // A row may be its own group line.
    const lines = above.map(({ text }) => Buffer.from(text)).filter((line) => !line.equals(bytes));
    return [...lines, bytes].flatMap((line) => [line, LINE_FEED]);
  }

  // The mark overrides the spec's encoding when the file comes back.
  if (!isUtf8Name(spec.encoding)) yield Buffer.from("\ufeff");
  for await (const next of rejects)
    yield Array.isArray(next) ? Buffer.concat(next.flatMap(linesOf)) : namesRow(spec, next);
}

/** What lies beyond a fixed-width record's last column may be why it was rejected, so it gets a cell too. */
function valuesOf(record: Buffer, spec: EntitySpec, { dialect, fixedWidth }: Heading): string[] {
  if (fixedWidth) {
    const text = record.toString();
    return [...cutLine(text, spec.columns), text.slice(skipCharacters(text, 0, recordLength(spec))).trim()];
  }
  const tokens = tokenize(record, dialect, 1, true, 1);
  return tokens.count === 0 ? [] : tokenFields(tokens, 0, dialect.quote);
}

/** The cells of the groups' columns come first, since a record may have too many fields or too few. */
function cellsOf({ bytes, groups }: Rejected, spec: EntitySpec, heading: Heading): string[] {
  const grouped = (groups ? groupColumns(spec) : []).map((column) => {
    const { name, field } = column.group!;
    const { text } = groups![name]!;
    return field === undefined
      ? cutLine(text, [column])[0]!
      : (valuesOf(Buffer.from(text), spec, heading)[field - 1] ?? "");
  });
  return [...grouped, ...valuesOf(bytes, withoutGroups(spec), heading)];
}

/** The sheet is named and headed as the spec expects, so that the mended workbook can be sent. */
async function* asWorkbook(rejects: Rejects, spec: EntitySpec, { id }: FileRecord): AsyncGenerator<Buffer> {
  const { TooLargeForSheet, textWorkbook } = await import("../format/workbook/write.js");
  // Stamped, a workbook is delimited text, which a fixed-width entity takes only under its column names.
  const header = spec.header || isFixedWidth(spec) || hasLineKinds(spec);
  async function* rows(): AsyncGenerator<string[][]> {
    let heading: Heading;
    for await (const next of rejects) {
      if (Array.isArray(next)) yield next.map((record) => cellsOf(record, spec, heading));
      else {
        heading = next;
        const grouped = heading.hasGroups ? groupColumns(spec).map(({ name }) => name) : [];
        if (header) yield [[...grouped, ...heading.names]];
      }
    }
  }
  try {
    yield* textWorkbook(rows(), { sheetName: spec.sheet ?? "Rejects", header });
  } catch (error) {
    if (!(error instanceof TooLargeForSheet)) throw error;
    throw new UsageError(`${error.message} Write the rejected rows as text: gateway rejects ${id} -o rejects.txt`);
  }
}

/** The archive has every byte of a record, even of one that is malformed or not valid text. */
async function* fromArchive(
  db: Database,
  load: Load,
  extract: Extract,
  read: ReadSettings,
  format: RejectsFormat,
): Rejects {
  const rejected = newFates();
  for await (const lines of rejectedLines(db, load.id))
    for (const line of lines) setFate(rejected, line, Fate.contradicted);
  const parts = await partsOf(db, load);
  let first: Heading | undefined;
  for (const [at, part] of dataFilesOf(extract).entries()) {
    const [before, end] = [parts[at]?.linesBefore ?? 0, parts[at + 1]?.linesBefore ?? Infinity];
    const isWanted = (line: number) => before + line <= end && fateOf(rejected, before + line) !== Fate.dropped;
    let own: Heading;
    for await (const next of fromFile(part, isWanted, read, format)) {
      if (Array.isArray(next)) yield first ? inLayoutOf(first, own!, extract.spec, next) : next;
      else if (first) own = next;
      else yield (first = own = next);
    }
  }
}

/** A part may have its columns in another order than the first. */
function inLayoutOf(first: Heading, own: Heading, spec: EntitySpec, records: Rejected[]): Rejected[] {
  const places = first.names.map((name) => own.names.findIndex((other) => sqlName(other) === sqlName(name)));
  if (places.includes(-1) || (own.delimiter === first.delimiter && places.every((place, at) => place === at)))
    return records;
  const write = rowWriterFor(first.delimiter, spec);
  return records.map((record) => {
    const values = valuesOf(record.bytes, spec, own);
    return values.length === own.names.length
      ? { ...record, bytes: Buffer.from(write(places.map((at) => values[at]!)).slice(0, -1)) }
      : record;
  });
}

async function* fromFile(
  extract: Extract,
  isWanted: (line: number) => boolean,
  read: ReadSettings,
  format: RejectsFormat,
): Rejects {
  const { spec, file } = extract;
  const { limits } = read;
  const content = await openContent(file.path, limits, spec);
  try {
    const opening = await openingOf(content, extract, read);
    const request = { extract, opening, limits, isWanted, needsFields: format === "xlsx" };
    const copies = await formatOf(content, spec).copyRecords?.(content, request);
    if (copies?.names)
      yield {
        names: copies.names,
        delimiter: copies.delimiter ?? ",",
        dialect: dialectOf(",", '"'),
        fixedWidth: false,
      };
    for await (const records of copies?.records ?? []) yield records.map((bytes) => ({ bytes }));
    if (copies) return;
    const { layout, pieces, filter } = await openExtractBody(content, extract, opening, { limits });
    const hasGroups = filter !== null && groupColumns(spec).length > 0;
    const { names, delimiter } = layout.header!;
    const padding = Array<string>(Math.max(0, layout.paddedWidth - names.length)).fill("");
    yield {
      names: [...names, ...padding],
      delimiter,
      dialect: layout.dialect,
      fixedWidth: layout.fixedWidth ?? false,
      hasGroups,
    };
    for await (const piece of pieces) {
      const records = [];
      const stateAt = hasGroups ? stateFinder(filter.groups()) : null;
      for (let at = 0; at < piece.count; at++) {
        const line = piece.lines[at]!;
        if (!isWanted(line)) continue;
        records.push({
          bytes: piece.bytes.subarray(startOf(piece, at), endOf(piece, at)),
          groups: stateAt?.(line).lines,
        });
      }
      yield records;
    }
  } finally {
    await content.close();
  }
}

/** Once the file has been pruned or rewritten, the rejects table still has its records. */
async function* fromTable(db: Database, load: Load, spec: EntitySpec, columns: string[] | null): Rejects {
  const names = columns ?? spec.columns.map(({ name }) => name);
  const statement = sql`select "line", record from ${db.dialect.table(REJECTS.table)}
    where load_id = ${load.id} and "level" = 'reject' and record is not null order by "line"`;
  let last: string | null | undefined;
  for await (const { rows } of db.stream(statement)) {
    const fields = (delimiter: string) => splitLine(rows[0]?.[1] ?? "", delimiter).length;
    const delimiter = spec.delimiter ?? DELIMITERS.toSorted((a, b) => fields(b) - fields(a))[0]!;
    const dialect = dialectOf(delimiter, spec.quote, escapingOf(spec));
    if (last === undefined) yield { names, delimiter, dialect, fixedWidth: false };
    const records = rows.filter(([line]) => line !== last && (last = line));
    yield records.map(([, record]) => ({ bytes: Buffer.from(record ?? "") }));
  }
}
