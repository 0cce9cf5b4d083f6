import { raw } from "sql-template-tag";
import { safeMessage } from "../creds/redact.js";
import type { Cell, ResultBatch } from "../db/database.js";
import type { Home } from "../home/home.js";
import { connectToRead } from "../intake/home-target.js";
import { doubleText } from "../values/canonical.js";
import type { TypeName } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";

/** The codes by which the drivers say that the connection, the disk or the server failed, and not the statement. */
const NOT_THE_STATEMENT =
  /^(SQLITE_(BUSY|LOCKED|IOERR|CORRUPT|NOTADB|FULL|NOMEM|CANTOPEN)|E(?!REQUEST)[A-Z]+$|08|5[378])/;

const NO_SUCH_TABLE = /^(no such table|relation .* does not exist|Invalid object name)/;

/** One statement that returns rows and writes nothing. */
export async function* query(home: Home, statement: string): AsyncGenerator<ResultBatch> {
  const db = await connectToRead(home);
  try {
    yield* db.stream(raw(statement));
  } catch (error) {
    const { code } = error as { code?: unknown };
    const isStatement = error instanceof RangeError || (typeof code === "string" && !NOT_THE_STATEMENT.test(code));
    throw isStatement ? new UsageError(whyFailed(safeMessage(error))) : error;
  } finally {
    await db.close();
  }
}

function whyFailed(message: string): string {
  const advice = NO_SUCH_TABLE.test(message)
    ? "\nTables are named imp.ENTITY, ods.ENTITY and ods.ENTITY_history, and are made by an entity's first load."
    : "";
  return `The query failed: ${message}${advice}`;
}

/** Rows as objects. Of two columns with one name, the second is `name_2`. */
export function rowObjects({ columns, rows }: ResultBatch): Record<string, unknown>[] {
  const names: string[] = [];
  for (const { name } of columns) {
    let free = name;
    for (let copy = 2; names.includes(free); copy++) free = `${name}_${copy}`;
    names.push(free);
  }
  return rows.map((row) => Object.fromEntries(row.map((cell, at) => [names[at], jsonValue(columns[at]!.type, cell)])));
}

/** A number stays text where a double would change it. */
function jsonValue(type: TypeName, cell: Cell): string | number | boolean | null {
  if (cell === null) return null;
  if (type === "boolean") return cell === "true" || cell === "1";
  if (type !== "integer" && type !== "decimal") return cell;
  const number = Number(cell);
  const digits = cell.includes(".") ? cell.replace(/\.?0*$/, "") : cell;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && doubleText(number) === digits ? number : cell;
}
