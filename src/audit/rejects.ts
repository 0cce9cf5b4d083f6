// A loaded file's rejected rows, as a file to mend and send again.
import type { FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import { dataFilesOf } from "../format/delivery/records.js";
import { notePathOf } from "../format/erased/note.js";
import { rowWriterFor } from "../format/escaped/write.js";
import { deliver, type Output } from "../format/output.js";
import { cutLine, isFixedWidth } from "../format/text/fixed-width.js";
import { groupColumns, withoutGroups } from "../format/text/groups.js";
import { hasLineKinds } from "../format/text/line-kinds.js";
import type { Home } from "../home/home.js";
import { withReader } from "../intake/home-target.js";
import { readSettingsOf } from "../intake/reading.js";
import { isUtf8Name } from "../spec/encodings.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { loadOfFile, specOfLoad } from "../warehouse/loads.js";
import { archivedExtract } from "./archived.js";
import {
  rejectsInArchive,
  rejectsInTable,
  valuesOf,
  type Rejected,
  type Rejects,
  type RejectsFormat,
  type RejectsLayout,
} from "./read-rejects.js";

const LINE_FEED = Buffer.from("\n");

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
        ? rejectsInTable(db, load, spec, findingsOf(home, record.id).columns)
        : rejectsInArchive(db, load, found, read, format);
    await deliver(out, format === "xlsx" ? asWorkbook(rejects, spec, record) : asText(rejects, spec));
    return { count: load.counts.rejected, mode: spec.mode };
  });
}

function namesRow(spec: EntitySpec, { names, delimiter, fixedWidth, hasGroups }: RejectsLayout): Buffer {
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

/** The cells of the groups' columns come first, since a record may have too many fields or too few. */
function cellsOf({ bytes, groups }: Rejected, spec: EntitySpec, layout: RejectsLayout): string[] {
  const grouped = (groups ? groupColumns(spec) : []).map((column) => {
    const { name, field } = column.group!;
    const { text } = groups![name]!;
    return field === undefined
      ? cutLine(text, [column])[0]!
      : (valuesOf(Buffer.from(text), spec, layout)[field - 1] ?? "");
  });
  return [...grouped, ...valuesOf(bytes, withoutGroups(spec), layout)];
}

/** The sheet is named and headed as the spec expects, so that the mended workbook can be sent. */
async function* asWorkbook(rejects: Rejects, spec: EntitySpec, { id }: FileRecord): AsyncGenerator<Buffer> {
  const { TooLargeForSheet, textWorkbook } = await import("../format/workbook/write.js");
  // Stamped, a workbook is delimited text, which a fixed-width entity takes only under its column names.
  const header = spec.header || isFixedWidth(spec) || hasLineKinds(spec);
  async function* rows(): AsyncGenerator<string[][]> {
    let layout: RejectsLayout;
    for await (const next of rejects) {
      if (Array.isArray(next)) yield next.map((record) => cellsOf(record, spec, layout));
      else {
        layout = next;
        const grouped = layout.hasGroups ? groupColumns(spec).map(({ name }) => name) : [];
        if (header) yield [[...grouped, ...layout.names]];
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
