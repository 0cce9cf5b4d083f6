// Reads one sheet of an Excel workbook. The library holds it all in memory, so its size is checked first.
import { buffer } from "node:stream/consumers";
import { zipSync } from "fflate";
import { SheetNotFoundError, readSheet } from "read-excel-file/node";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { messageOf } from "../../values/errors.js";
import { problem } from "../../values/problem.js";
import { excerpt } from "../text/fields.js";
import { Unreadable, overLimit, sizeText } from "../unreadable.js";
import { type Cell, sheetText } from "./sheet-text.js";
import type { Zip } from "./zip.js";

const EXCEL_ROWS = 2 ** 20;
/** Stands for a formula's missing result. It starts with a private-use character, so no cell holds it by chance. */
const UNCALCULATED = "\ue000uncalculated";
const ROW = /<(?:\w+:)?row\s[^<>]*?\br=["']([^"'<>]*)/g;
const FILLED_CELL = /<(?:\w+:)?c\s[^<>]*?\br=["']([^"'<>\d]*)([^"'<>]*)["'][^<>]*?(?<!\/)>/g;
const ERROR_CELL = /(<(?:\w+:)?c\s[^<>]*?\bt=["'])e(["'])/g;
const BARE_FORMULA = /<c (r="\w+")(?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:\/>|>[^<]*<\/f>)(?:<v ?\/>|<v><\/v>)?<\/c>/g;

/** The library fills in every cell up to the last row and column, so one far-off value can cost more than all others. */
function checkExtent(xml: string, limits: Limits): void {
  let rows = 0;
  let columns = 0;
  for (const [, row] of xml.matchAll(ROW)) rows = Math.max(rows, Number(row));
  let filledRows = 0;
  for (const [, letters, row] of xml.matchAll(FILLED_CELL)) {
    const column = [...letters!].reduce((sum, letter) => 26 * sum + Math.abs(letter.charCodeAt(0) - 64), 0);
    columns = Math.max(columns, column);
    filledRows = Math.max(filledRows, Number(row));
  }
  if (!(Math.max(rows, filledRows) <= EXCEL_ROWS)) throw new Error("it has more rows than Excel allows");
  if (filledRows * columns > limits.workbookBytes / 4) {
    const finding = `A sheet has values as far as row ${filledRows} and column ${columns}. Clear the stray ones, or send it as CSV.`;
    throw overLimit(finding, "workbookBytes");
  }
}

/** The library would read both an error such as #N/A and a formula that has no result as an empty cell. */
function withTelltales(xml: string): string {
  const telltale = Buffer.from(UNCALCULATED).toString("latin1");
  return xml.replace(ERROR_CELL, "$1str$2").replace(BARE_FORMULA, `<c $1 t="str"><v>${telltale}</v></c>`);
}

/** The workbook's XML, packed again as it was checked: the library's own unpacking trusts any stated size. */
async function checkedCopy(zip: Zip, limits: Limits): Promise<Buffer> {
  const entries = zip.entries.filter(({ fileName }) => /\.(xml|rels)$/.test(fileName));
  if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > limits.workbookBytes) {
    const finding = `The workbook unpacks to more than ${sizeText(limits.workbookBytes)}. Data of this size is better sent as CSV.`;
    throw overLimit(finding, "workbookBytes");
  }
  const parts: Record<string, Uint8Array> = {};
  for (const entry of entries) {
    const xml = (await buffer(zip.read(entry))).toString("latin1");
    checkExtent(xml, limits);
    parts[entry.fileName] = Buffer.from(withTelltales(xml), "latin1");
  }
  const packed = zipSync(parts, { level: 0 });
  return Buffer.from(packed.buffer, packed.byteOffset, packed.length);
}

async function readRows(zip: Zip, spec: EntitySpec | undefined, limits: Limits): Promise<Cell[][]> {
  try {
    const options = { parseNumber: (digits: string) => ({ digits }) };
    return (await readSheet(await checkedCopy(zip, limits), spec?.sheet ?? 1, options)) as Cell[][];
  } catch (error) {
    if (error instanceof Unreadable || (error instanceof Error && "syscall" in error)) throw error;
    if (error instanceof SheetNotFoundError && spec?.sheet !== undefined) {
      const message = `The workbook has no sheet "${spec.sheet}", only ${excerpt((error as { sheets?: string[] }).sheets!.join(", "))}. Rename the sheet, or correct "sheet" in ${spec.file}.`;
      throw new Unreadable(problem("columns-mismatch", message, { cause: "no such sheet" }));
    }
    const message = `The workbook cannot be read (${excerpt(messageOf(error))}). Open it in Excel and save it again.`;
    throw new Unreadable(problem("encoding", message, { cause: "damaged workbook" }));
  }
}

/** The spec's sheet, else the first, as delimited UTF-8 with a record for each row. */
export async function* workbookText(zip: Zip, spec: EntitySpec | undefined, limits: Limits): AsyncGenerator<Buffer> {
  const rows = await readRows(zip, spec, limits);
  const row = rows.findIndex((cells) => cells.includes(UNCALCULATED));
  if (row >= 0) {
    const message = "A formula in this row has no saved result. Open the workbook in Excel and save it again.";
    throw new Unreadable(problem("bad-value", message, { line: row + 1, cause: "formula without a result" }));
  }
  yield* sheetText(rows, spec);
}
