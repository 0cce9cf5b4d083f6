import { raw } from "sql-template-tag";
import { canonicalCell } from "../audit/spell.js";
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
    for await (const batch of db.streamForDisplay?.(raw(statement)) ?? db.stream(raw(statement))) yield alike(batch);
  } catch (error) {
    const { code } = error as { code?: unknown };
    const isStatement = error instanceof RangeError || (typeof code === "string" && !NOT_THE_STATEMENT.test(code));
    throw isStatement ? new UsageError(whyFailed(safeMessage(error))) : error;
  } finally {
    await db.close();
  }
}

/** Targets spell floats and times in their own ways. */
function alike(batch: ResultBatch): ResultBatch {
  batch.columns.forEach((column, at) => {
    if (column.type !== "float" && column.type !== "time") return;
    for (const row of batch.rows) row[at] = canonicalCell(column, row[at]!);
  });
  return batch;
}

function whyFailed(message: string): string {
  const advice = NO_SUCH_TABLE.test(message)
    ? "\nTables are named imp.ENTITY, ods.ENTITY and ods.ENTITY_history, and are made by an entity's first load."
    : "";
  return `The query failed: ${message}${advice}`;
}

/** A JSON object a line. Of two columns with one name, the second is `name_2`. */
export function jsonLines({ columns, rows }: ResultBatch): string {
  const names: string[] = [];
  for (const { name } of columns) {
    let free = name;
    for (let copy = 2; names.includes(free); copy++) free = `${name}_${copy}`;
    names.push(free);
  }
  // Making objects only to stringify them would take several times as long as the query.
  const labels = names.map((name, at) => `${at === 0 ? "" : ","}${JSON.stringify(name)}:`);
  let lines = "";
  for (const row of rows) {
    lines += lines === "" ? "{" : "\n{";
    for (let at = 0; at < row.length; at++) lines += labels[at] + jsonOf(columns[at]!.type, row[at]!);
    lines += "}";
  }
  return lines;
}

const MAY_NEED_ESCAPES = /[^ !#-[\]-\ud7ff]/;
/** A double keeps any 15 digits. */
const SHORT_NUMBER = /^(?=.{1,15}$)-?[1-9]\d*(?:\.\d*[1-9])?$/;

/** A number stays text where a double would change it. */
function jsonOf(type: TypeName, cell: Cell): string {
  if (cell === null) return "null";
  if (type === "boolean") return String(cell === "true" || cell === "1");
  if (type === "float" && Number.isFinite(Number(cell))) return cell;
  if (type !== "integer" && type !== "decimal") return MAY_NEED_ESCAPES.test(cell) ? JSON.stringify(cell) : `"${cell}"`;
  if (SHORT_NUMBER.test(cell)) return cell;
  const number = Number(cell);
  const digits = cell.includes(".") ? cell.replace(/\.?0*$/, "") : cell;
  return JSON.stringify(Math.abs(number) <= Number.MAX_SAFE_INTEGER && doubleText(number) === digits ? number : cell);
}
