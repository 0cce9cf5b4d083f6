// The form fields in which an admin types over cells. A field's name says which cell it is, and what it was drawn with.
import { createHash } from "node:crypto";
import type { CellRequest } from "../../repair/mend/cells.js";
import { visible } from "../../values/visible.js";

/** In one form. */
export const MOST_TYPED_CELLS = 500;

export interface CellField {
  name: string;
  value: string;
  label: string;
}

const FIELD = /^cell:(?<drawn>\w+):(?<line>\d{1,10}):(?<column>[\w-]+):(?<part>[\w-]*)$/;

const digestOf = (value: string) => createHash("sha256").update(value).digest("hex").slice(0, 12);
const encoded = (text = "") => Buffer.from(text).toString("base64url");
const decoded = (text = "") => Buffer.from(text, "base64url").toString();

/** A value that is shown cut short, or that a field cannot show as it is, must be typed afresh. */
function cellField({ part, line, column, value: shown }: CellRequest): CellField {
  const value = /…$|[\r\n]/.test(shown) || visible(shown) !== shown ? "" : shown;
  const name = `cell:${digestOf(value)}:${line}:${encoded(column)}:${encoded(part)}`;
  return { name, value, label: `${column} on line ${line}` };
}

/** The cells whose fields no longer hold what they were drawn with. */
export function typedCellsIn(form: Record<string, unknown>): CellRequest[] {
  return Object.entries(form).flatMap(([name, value]) => {
    const { drawn, line, column, part } = FIELD.exec(name)?.groups ?? {};
    if (drawn === undefined || typeof value !== "string" || digestOf(value) === drawn) return [];
    return { part: decoded(part) || undefined, line: Number(line), column: decoded(column), value };
  });
}

/** Makes the fields of one page: each cell's once, and no more than a form may send. */
export function cellFields(): (cell: CellRequest) => CellField | null {
  const made = new Set<string>();
  return (cell) => {
    const place = JSON.stringify([cell.part, cell.line, cell.column]);
    if (made.has(place) || made.size >= MOST_TYPED_CELLS) return null;
    made.add(place);
    return cellField(cell);
  };
}
