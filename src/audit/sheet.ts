// Cells and sheets that Excel shows as they were given. Text is always stored as text, so none can be a formula.
import type { Cell, Sheet } from "write-excel-file/node";
import { excerpt } from "../format/text/fields.js";
import { EXCEL_CELL_CHARACTERS } from "../format/workbook/cell-address.js";
import { DOUBLE_DIGITS } from "../values/column-type.js";
import { visible } from "../values/visible.js";

/** `exact` is a number's digits. */
export type SheetCell = string | number | { exact: string } | null;

/** In a number format, room before the next column. */
const GAP = "_W";
const [NARROWEST, WIDEST] = [8, 100];

function textCell(text: string): Cell {
  // Excel reads _x0041_ as A, unless its underscore is written in that way too.
  const safe = visible(text)
    .replace(/[\ufdd0-\ufdef\ufffe\uffff]/g, "\ufffd")
    .replace(/_(?=x[\da-f]{4}_)/gi, "_x005F_");
  // With the text format, editing the cell does not make a formula of it either.
  return { type: String, format: "@", value: excerpt(safe, EXCEL_CELL_CHARACTERS - 1) };
}

function cellOf(cell: SheetCell): Cell {
  if (cell === null || cell === "") return null;
  if (typeof cell === "string") return textCell(cell);
  if (typeof cell === "number") return { type: Number, format: `0${GAP}`, value: cell };
  const { exact } = cell;
  if (exact.replace(/\D/g, "").length > DOUBLE_DIGITS)
    return { type: String, format: "@", value: exact, align: "right" };
  const decimals = exact.split(".")[1]?.length ?? 0;
  return { type: Number, format: `#,##0${decimals > 0 ? "." : ""}${"0".repeat(decimals)}${GAP}`, value: Number(exact) };
}

const isNumber = (cell: SheetCell | undefined) => typeof (cell ?? "") !== "string";

function widthOf(cell: SheetCell | undefined): number {
  return cell && typeof cell === "object" ? cell.exact.length * 1.3 : String(cell ?? "").length;
}

/** Rows for which `isWrong` is true are marked in red. */
export function sheetOf(
  name: string,
  headings: string[],
  rows: SheetCell[][],
  isWrong?: (row: SheetCell[]) => boolean,
): Sheet<Buffer> {
  const width = (at: number) => rows.reduce((most, row) => Math.max(most, widthOf(row[at])), headings[at]!.length);
  const marked = (cell: Cell): Cell => ({ ...(cell as object), textColor: "#9C0006", backgroundColor: "#FFC7CE" });
  return {
    sheet: name,
    stickyRowsCount: 1,
    orientation: "landscape",
    columns: headings.map((_, at) => ({ width: Math.min(WIDEST, Math.max(NARROWEST, 1.1 * width(at) + 2)) })),
    data: [
      headings.map((value, at): Cell => ({
        value,
        fontWeight: "bold",
        backgroundColor: "#E7E6E6",
        align: isNumber(rows[0]?.[at]) ? "right" : "left",
      })),
      ...rows.map((row) => (isWrong?.(row) ? row.map(cellOf).map(marked) : row.map(cellOf))),
    ],
  };
}
