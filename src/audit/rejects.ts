// A loaded file's rejected rows, as a file to mend and send again.
import sql from "sql-template-tag";
import type { FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import type { Database } from "../db/database.js";
import { openContent } from "../format/bytes/content.js";
import type { Extract, ReadSettings } from "../format/extract.js";
import { deliver, type Output } from "../format/output.js";
import { openingOf } from "../format/proof/byte-hash.js";
import { rowWriter } from "../format/row-text.js";
import { openBody } from "../format/text/body.js";
import { DELIMITERS, endOf, splitLine, startOf } from "../format/text/fields.js";
import type { Home } from "../home/home.js";
import { withReader } from "../intake/home-target.js";
import { readSettingsOf } from "../intake/reading.js";
import { Fate, fateOf, setFate, type Fates } from "../judge/diff/fates.js";
import { isUtf8Name } from "../spec/encodings.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { rejectedLines } from "../warehouse/lines.js";
import { loadOfFile, specOfLoad, type Load } from "../warehouse/loads.js";
import { REJECTS } from "../warehouse/own-tables.js";
import { archivedExtract } from "./archived.js";

const LINE_FEED = Buffer.from("\n");

/** The file is UTF-8 and has no manifest, which mending would spoil. */
export function writeRejects(
  home: Home,
  record: FileRecord,
  out: Output,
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
    async function* whole(): AsyncGenerator<Buffer> {
      // The mark overrides the spec's encoding when the file comes back.
      if (!isUtf8Name(spec.encoding)) yield Buffer.from("\ufeff");
      yield* "why" in found
        ? fromTable(db!, load!, spec, findingsOf(home, record.id).columns)
        : fromArchive(db!, load!, found, read);
    }
    await deliver(out, whole());
    return { count: load.counts.rejected, mode: spec.mode };
  });
}

function namesRow(spec: EntitySpec, names: string[], delimiter: string, isFixedWidth: boolean): Buffer {
  if (!isFixedWidth) return Buffer.from(rowWriter(delimiter, spec.quote)(names));
  return Buffer.from(spec.header ? `${spec.columns.map((column) => column.sqlName.toUpperCase()).join(" ")}\n` : "");
}

/** The archive has every byte of a record, even of one that is malformed or not valid text. */
async function* fromArchive(db: Database, load: Load, extract: Extract, read: ReadSettings): AsyncGenerator<Buffer> {
  const rejected: Fates = { halves: new Uint8Array(0) };
  for await (const lines of rejectedLines(db, load.id))
    for (const line of lines) setFate(rejected, line, Fate.contradicted);
  const { spec, file } = extract;
  const { limits } = read;
  const content = await openContent(file.path, limits, spec);
  try {
    const { layout, pieces } = await openBody(content, {
      ...(await openingOf(content, extract, read)),
      spec,
      date: load.date,
      limits,
    });
    const { names, delimiter } = layout.header!;
    const padding = Array<string>(Math.max(0, layout.paddedWidth - names.length)).fill("");
    yield namesRow(spec, [...names, ...padding], delimiter, layout.fixedWidth ?? false);
    for await (const piece of pieces) {
      const records = [];
      for (let at = 0; at < piece.count; at++) {
        if (fateOf(rejected, piece.lines[at]!) !== Fate.dropped)
          records.push(piece.bytes.subarray(startOf(piece, at), endOf(piece, at)), LINE_FEED);
      }
      yield Buffer.concat(records);
    }
  } finally {
    await content.close();
  }
}

/** Once the file has been pruned, the rejects table still has its records. */
async function* fromTable(
  db: Database,
  load: Load,
  spec: EntitySpec,
  columns: string[] | null,
): AsyncGenerator<Buffer> {
  const names = columns ?? spec.columns.map(({ name }) => name);
  const statement = sql`select "line", record from ${db.dialect.table(REJECTS.table)}
    where load_id = ${load.id} and "level" = 'reject' order by "line"`;
  let last: string | null | undefined;
  for await (const { rows } of db.stream(statement)) {
    const fields = (delimiter: string) => splitLine(rows[0]?.[1] ?? "", delimiter).length;
    const delimiter = spec.delimiter ?? DELIMITERS.toSorted((a, b) => fields(b) - fields(a))[0]!;
    if (last === undefined) yield namesRow(spec, names, delimiter, false);
    const records = rows.filter(([line]) => line !== last && (last = line));
    yield Buffer.from(records.map(([, record]) => `${record}\n`).join(""));
  }
}
