// Rows as one JSON parameter, in a form that SQL Server and Babelfish read alike. Babelfish leaves JSON's backslash
// escapes in place, so such characters travel as `%` and two hex digits. It also cuts a column of OPENJSON's
// WITH clause at 4,000 characters, so rows with longer text are taken apart a slower way.
import sql, { raw, type Sql } from "sql-template-tag";
import type { Cell } from "../database.js";
import { SHORT_TEXT } from "./requests.js";

export const KEY_COLLATION = "Latin1_General_100_BIN2";

// eslint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /[\0-\x1f"\\%]/g;
const PERCENT = 0x25;

const escapeOf = (code: number) => `%${code.toString(16).padStart(2, "0")}`;

/** A FROM clause, and for each column the expression that gives its text. */
export function jsonRows(width: number, rows: (Cell | number)[][]): { from: Sql; texts: Sql[] } {
  const escaped = Array.from({ length: width }, () => new Set<number>());
  let long = false;
  function escape(cell: Cell | number, i: number): Cell | number {
    if (typeof cell !== "string") return cell;
    const text = cell.replace(NEEDS_ESCAPE, (character) => {
      escaped[i]!.add(character.charCodeAt(0));
      return escapeOf(character.charCodeAt(0));
    });
    long ||= text.length > SHORT_TEXT;
    return text;
  }
  const json = JSON.stringify(rows.map((row) => row.map(escape)));

  const paths = escaped.map((_, i) => `c${i} nvarchar(${SHORT_TEXT}) '$[${i}]'`);
  const texts = escaped.map((codes, i) => {
    const text = long ? `(SELECT cell.value FROM OPENJSON(r.value) AS cell WHERE cell.[key] = '${i}')` : `c${i}`;
    // The percent sign comes back last, or the text after it could be taken for an escape.
    const inOrder = [...codes].sort((a, b) => Number(a === PERCENT) - Number(b === PERCENT) || a - b);
    const undo = (inner: string, code: number) => `REPLACE(${inner}, N'${escapeOf(code)}', NCHAR(${code}))`;
    return raw(codes.size > 0 ? inOrder.reduce(undo, `${text} COLLATE ${KEY_COLLATION}`) : text);
  });
  return { from: sql`OPENJSON(${json}) ${raw(long ? "" : `WITH (${paths.join(", ")}) `)}AS r`, texts };
}
