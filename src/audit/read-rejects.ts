// Finds a load's rejected records: in its archived file, or else in the rejects table.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import { openContent } from "../format/bytes/content.js";
import { dataFilesOf } from "../format/delivery/records.js";
import { escapingOf } from "../format/escaped/dialect.js";
import { rowWriterFor } from "../format/escaped/write.js";
import type { Extract, ReadSettings } from "../format/extract.js";
import { formatOf } from "../format/formats.js";
import { openingOf } from "../format/proof/byte-hash.js";
import { openExtractBody } from "../format/text/extract-body.js";
import { DELIMITERS, dialectOf, endOf, splitLine, startOf, tokenFields } from "../format/text/fields.js";
import { cutLine, recordLength } from "../format/text/fixed-width.js";
import { type GroupState, groupColumns, stateFinder } from "../format/text/groups.js";
import { type Dialect, tokenize } from "../format/text/tokenizer.js";
import { Fate, fateOf, newFates, setFate } from "../judge/diff/fates.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { sqlName } from "../spec/sql-name.js";
import { skipCharacters } from "../values/text.js";
import { rejectedLines } from "../warehouse/lines.js";
import type { Load } from "../warehouse/loads.js";
import { REJECTS } from "../warehouse/own-tables.js";
import { partsOf } from "../warehouse/parts.js";

export type RejectsFormat = "text" | "xlsx";

/** How the records are laid out. It comes before them. */
export interface RejectsLayout {
  names: string[];
  delimiter: string;
  dialect: Dialect;
  fixedWidth: boolean;
  /** Set where the records take columns from group lines. */
  hasGroups?: boolean;
}

export interface Rejected {
  bytes: Buffer;
  /** The group lines above it. */
  groups?: GroupState["lines"];
}

/** A layout, and then batches of records, each as the file has it. A batch is good until the next is asked for. */
export type Rejects = AsyncGenerator<RejectsLayout | Rejected[]>;

/** What lies beyond a fixed-width record's last column may be why it was rejected, so it gets a cell too. */
export function valuesOf(record: Buffer, spec: EntitySpec, { dialect, fixedWidth }: RejectsLayout): string[] {
  if (fixedWidth) {
    const text = record.toString();
    return [...cutLine(text, spec.columns), text.slice(skipCharacters(text, 0, recordLength(spec))).trim()];
  }
  const tokens = tokenize(record, dialect, 1, true, 1);
  return tokens.count === 0 ? [] : tokenFields(tokens, 0, dialect.quote);
}

/** The archive has every byte of a record, even of one that is malformed or not valid text. */
export async function* rejectsInArchive(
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
  let first: RejectsLayout | undefined;
  for (const [at, part] of dataFilesOf(extract).entries()) {
    const [before, end] = [parts[at]?.linesBefore ?? 0, parts[at + 1]?.linesBefore ?? Infinity];
    const isWanted = (line: number) => before + line <= end && fateOf(rejected, before + line) !== Fate.dropped;
    let own: RejectsLayout;
    for await (const next of fromFile(part, isWanted, read, format)) {
      if (Array.isArray(next)) yield first ? inLayoutOf(first, own!, extract.spec, next) : next;
      else if (first) own = next;
      else yield (first = own = next);
    }
  }
}

/** A part may have its columns in another order than the first. */
function inLayoutOf(first: RejectsLayout, own: RejectsLayout, spec: EntitySpec, records: Rejected[]): Rejected[] {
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
export async function* rejectsInTable(db: Database, load: Load, spec: EntitySpec, columns: string[] | null): Rejects {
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
