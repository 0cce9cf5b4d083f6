// A sheet's rows as delimited text. A load's digest is of this text, so what is read rightly must never be respelt.
import { withIgnored, type ColumnSpec, type EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { SEARCHED_LINES } from "../manifest.js";
import { rowWriter } from "../row-text.js";
import { matchColumns } from "../text/columns.js";
import { sheetDelimiter } from "../text/fields.js";
import { overLimit, sizeText } from "../unreadable.js";
import { type Cell, cellWriter } from "./cell-text.js";
import { type Cover, mergeTracker } from "./merged-cells.js";
import type { Outline } from "./outline.js";
import type { SavedCell, SavedRow } from "./sheet-rows.js";

const plainText = cellWriter();

/** The sheet's column for each field. A margin, or a gap between columns, is layout. */
function sheetColumns({ used }: Outline, spec: EntitySpec | undefined): number[] {
  const columns = [...used].sort((a, b) => a - b);
  if (spec?.header !== false) return columns;
  // Without names to go by, an empty column may be one of the spec's. It is a margin if they all fit to its right.
  const end = (columns.at(-1) ?? -1) + 1;
  const width = unnamedColumns(spec).length;
  const start = end - (columns[0] ?? 0) >= width ? columns[0]! : 0;
  return Array.from({ length: Math.max(end - start, width) }, (_, field) => start + field);
}

/** The spec's column for each field, where no row names them. */
function unnamedColumns({ columns, ignored }: EntitySpec): (ColumnSpec | undefined)[] {
  return withIgnored(columns, ignored).map((column) => ("type" in column ? column : undefined));
}

/** The spec's column for each field, if these cells are the column-name row. */
function namedColumns(cells: Cell[], spec: EntitySpec): (ColumnSpec | undefined)[] | null {
  const names = cells.map((cell) => plainText(cell) ?? "");
  const { fieldOf, missing, found } = matchColumns(names, spec, "", true);
  return found > 0 && missing.length === 0 ? names.map((_, field) => spec.columns[fieldOf.indexOf(field)]) : null;
}

/** The function takes the rows in order. It gives each one's line of text, after the blank lines above it. */
export function sheetWriter(
  outline: Outline,
  readCell: (cell: SavedCell, line: number) => Cell,
  spec: EntitySpec | undefined,
  limits: Limits,
): (row: SavedRow) => string {
  const columns = sheetColumns(outline, spec);
  const fieldOf: number[] = [];
  columns.forEach((column, field) => (fieldOf[column] = field));
  const coversOf = mergeTracker(outline.merges, columns);
  const lineOf = rowWriter(sheetDelimiter(spec));

  let specColumns: (ColumnSpec | undefined)[] = spec?.header === false ? unnamedColumns(spec) : [];
  let writers = columns.map((_, field) => cellWriter(specColumns[field]));
  let firstRecordLine = spec?.header ? Infinity : 1;
  let searched = 0;
  let lastLine = 0;

  /** Cells may all refer to one long text, so a row is measured as it grows. */
  function checkLength(characters: number, line: number): void {
    if (characters > limits.recordBytes)
      throw overLimit(`The row is longer than ${sizeText(limits.recordBytes)}.`, "recordBytes", line);
  }

  function ownCells({ line, cells: saved }: SavedRow): Cell[] {
    const cells = new Array<Cell>(columns.length).fill(null);
    let characters = 0;
    for (const each of saved) {
      const field = fieldOf[each.column];
      if (field === undefined) continue;
      const cell = (cells[field] = readCell(each, line));
      if (typeof cell === "string") checkLength((characters += cell.length), line);
    }
    return cells;
  }

  function filled(cells: Cell[], line: number, gives: (cover: Cover, field: number) => boolean): Cell[] {
    const covers = coversOf(line, cells);
    let characters = 0;
    return cells.map((cell, field) => {
      const cover = covers[field];
      if (cell !== null || !cover || cover.bottom < line || !gives(cover, field)) return cell;
      if (typeof cover.value === "string") checkLength((characters += cover.value.length), line);
      return cover.value;
    });
  }

  /** A value goes down its own column, and across to the spec's other columns unless it is a heading or a note. */
  function recordCells(cells: Cell[], line: number): Cell[] {
    if (outline.merges.length === 0 || line >= outline.trailerLine) return cells;
    const isAlone = cells.filter((cell) => cell !== null).length === 1;
    return filled(cells, line, ({ top, left }, field) => {
      if (top < firstRecordLine) return false;
      const column = columns[field]!;
      return column === left || (!!specColumns[field] && outline.used.has(column) && !(isAlone && top === line));
    });
  }

  /** In a heading of two rows, some of the names may be merged down from the upper one. */
  function headingCells(own: Cell[], line: number): Cell[] {
    if (searched++ > 2 * SEARCHED_LINES) return own;
    for (const cells of [own, filled(own, line, ({ left }, field) => columns[field] === left)]) {
      const named = namedColumns(cells, spec!);
      if (!named) continue;
      [specColumns, writers, firstRecordLine] = [named, named.map((column) => cellWriter(column)), line + 1];
      return cells;
    }
    return own;
  }

  return (row) => {
    const { line } = row;
    const cells = ownCells(row);
    if (cells.every((cell) => cell === null)) return "";
    const texts =
      line < firstRecordLine
        ? headingCells(cells, line).map(plainText)
        : recordCells(cells, line).map((cell, field) => writers[field]!(cell));
    const blankLines = "\n".repeat(line - lastLine - 1);
    lastLine = line;
    return blankLines + lineOf(texts);
  };
}
