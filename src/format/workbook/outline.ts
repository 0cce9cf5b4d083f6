// A first look at a sheet, for what decides the text of its first row but may lie at its end.
import { damagedWorkbook } from "../unreadable.js";
import { EXCEL_ROWS, columnLetters, columnOf, rowOf } from "./cell-address.js";
import type { SharedStrings } from "./shared-strings.js";
import { sheetRows } from "./sheet-rows.js";
import { type Part, xmlPieces } from "./xml.js";

/** How much of a sheet's XML is its top. */
const TOP_CHARACTERS = 2 ** 20;
const MOST_MERGES = 2 * EXCEL_ROWS;

export interface Merge {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

export interface Outline {
  /** The columns that have a value anywhere. */
  used: Set<number>;
  /** From the top down. */
  merges: Merge[];
  /** Where the spec's trailers start. It is only known of a sheet that has merges. */
  trailerLine: number;
}

function mergeOf(range: string): Merge {
  const [first = "", last = first] = range.replaceAll("$", "").split(":");
  return { top: rowOf(first) || 0, bottom: rowOf(last), left: columnOf(first), right: columnOf(last) };
}

/**
 * Whether the sheet may have a merge, or a value outside the columns given. Searching its text takes a fraction of the
 * time of parsing it. Anything unusual, such as a cell with no address, counts as a yes.
 */
async function mayHoldMore(sheet: Part, used: Set<number>): Promise<boolean> {
  const known = [...used].map(columnLetters).join("|");
  const telltale = new RegExp(String.raw`<(?:[^\s<>:]+:)?(?:mergeCell\s|c(?=[\s>])(?! r="(?:${known})\d)(?![^<>]*/>))`);
  for await (const piece of xmlPieces(sheet)) if (telltale.test(piece)) return true;
  return false;
}

export async function outlineOf(
  sheet: Part,
  strings: SharedStrings,
  { trailers, topOnly }: { trailers: number; topOnly: boolean },
): Promise<Outline> {
  const used = new Set<number>();
  const merges: Merge[] = [];
  const lastLines: number[] = [];
  let inTop = true;
  for await (const { rows, merged, read } of sheetRows(sheet, strings)) {
    for (const { line, cells } of rows) {
      let isBlank = true;
      for (const { column, type, value } of cells) {
        if ((!isBlank && used.has(column)) || (type === "shared" && strings.isEmpty(Number(value)))) continue;
        used.add(column);
        isBlank = false;
      }
      if (!isBlank && lastLines.push(line) > trailers) lastLines.shift();
    }
    for (const range of merged) merges.push(mergeOf(range));
    if (merges.length > MOST_MERGES) throw damagedWorkbook(`it has more than ${MOST_MERGES} merged ranges`);
    if (inTop && read > TOP_CHARACTERS) {
      if (topOnly || !(await mayHoldMore(sheet, used))) break;
      inTop = false;
    }
  }
  return { used, merges: merges.sort((a, b) => a.top - b.top), trailerLine: lastLines[0] ?? Infinity };
}
