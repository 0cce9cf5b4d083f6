// A sheet's XML as rows of cells, with nothing worked out that a first look at the sheet does not need.
import { damagedWorkbook } from "../unreadable.js";
import { EXCEL_COLUMNS, EXCEL_ROWS, columnLetters, columnOf, rowOf } from "./cell-address.js";
import { type SharedStrings, richText } from "./shared-strings.js";
import { type Attributes, MOST_TEXT, type Part, type XmlListener, decodeEscapes, parseInSteps } from "./xml.js";

export interface SavedCell {
  column: number;
  /** `shared` has the number of a shared string, and `uncalculated` is a formula with no saved result. */
  type: "text" | "shared" | "number" | "boolean" | "iso" | "uncalculated";
  value: string;
  style: string | undefined;
}

export interface SavedRow {
  line: number;
  /** From left to right. Some may refer to a shared string that is empty. */
  cells: SavedCell[];
}

export interface RowBatch {
  rows: SavedRow[];
  /** Ranges such as B2:B4. They follow the last row. */
  merged: string[];
  /** How many characters of the sheet's XML have been read. */
  read: number;
}

const TYPES = new Map<string, SavedCell["type"]>([
  ["n", "number"],
  ["s", "shared"],
  ["b", "boolean"],
  ["d", "iso"],
  ["e", "text"],
  ["str", "text"],
  ["inlineStr", "text"],
]);

/** This is a workbook's hot loop, so a cell's state is in plain variables. */
function rowListener(rows: SavedRow[], merged: string[]): XmlListener {
  const inline = richText();
  let inData = false;
  let inValue = false;
  let hasInline = false;
  let hasFormula = false;
  let cell: ReturnType<Attributes> = {};
  let value = "";
  let cells: SavedCell[] = [];
  let rowCharacters = 0;
  let column = -1;
  let line: number | undefined;
  let lastLine = 0;

  const damagedCell = (finding: string) =>
    damagedWorkbook(`the cell ${cell.r ?? `${columnLetters(column)}${line ?? lastLine + 1}`} ${finding}`);

  function openCell(): void {
    // A row or a cell with no address follows the one before.
    const next = cell.r ? columnOf(cell.r) : column + 1;
    if (next <= column || next >= EXCEL_COLUMNS) throw damagedCell("is out of place");
    column = next;
    if (cell.r) line ??= rowOf(cell.r);
    value = "";
    hasInline = hasFormula = false;
  }

  function closeCell(): void {
    let type = cell.t ? TYPES.get(cell.t) : "number";
    if (!type) throw damagedCell("is of no known type");
    const inlineText = hasInline ? inline.take() : "";
    if (hasInline && (cell.t === "inlineStr" || value === "")) [type, value] = ["text", inlineText];
    else value = (type === "text" ? decodeEscapes(value) : value).trim();
    if (value === "") {
      // A formula's result may be an empty text.
      if (!hasFormula || type === "text") return;
      type = "uncalculated";
    }
    cells.push({ column, type, value, style: cell.s });
  }

  function closeRow(): void {
    line ??= lastLine + 1;
    if (line > EXCEL_ROWS) throw damagedWorkbook("it has more rows than Excel allows");
    if (!(line > lastLine && Number.isInteger(line))) throw damagedWorkbook(`row ${line} follows row ${lastLine}`);
    if (cells.length > 0) rows.push({ line, cells });
    [lastLine, line, cells, column, rowCharacters] = [line, undefined, [], -1, 0];
  }

  return {
    open(name, attributes) {
      if (!inData) {
        if (name === "sheetData") inData = true;
        else if (name === "mergeCell") merged.push(attributes().ref ?? "");
      } else if (name === "c") {
        cell = attributes();
        openCell();
      } else if (name === "v") inValue = true;
      else if (name === "row") line = Number(attributes().r) || undefined;
      else if (name === "f") hasFormula = true;
      else if (name === "is") hasInline = true;
      else inline.open(name, attributes);
    },
    close(name) {
      if (!inData) return;
      if (name === "c") closeCell();
      else if (name === "v") inValue = false;
      else if (name === "row") closeRow();
      else if (name === "sheetData") inData = false;
      else inline.close(name);
    },
    text(text) {
      if (inValue) value += text;
      else if (hasInline) inline.text(text);
      else return;
      if (inData && (rowCharacters += text.length) > 4 * MOST_TEXT) throw damagedCell("is in a row that is too long");
    },
  };
}

/** The rows that have cells with values. The shared strings that a batch refers to are loaded before it is given. */
export async function* sheetRows(sheet: Part, strings: SharedStrings): AsyncGenerator<RowBatch> {
  const rows: SavedRow[] = [];
  const merged: string[] = [];
  for await (const read of parseInSteps(sheet, rowListener(rows, merged))) {
    for (const { line, cells } of rows) {
      for (const { type, value, column } of cells) {
        if (type !== "shared") continue;
        const index = Number(value);
        if (index >= strings.count()) await strings.load(index + 1);
        if (!(Number.isInteger(index) && index >= 0 && index < strings.count()))
          throw damagedWorkbook(`it lacks the text of the cell ${columnLetters(column)}${line}`);
      }
    }
    yield { rows: rows.splice(0), merged: merged.splice(0), read };
  }
}
