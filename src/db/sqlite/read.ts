import type Sqlite from "better-sqlite3";
import { doubleText } from "../../values/canonical.js";
import type { TypeName } from "../../values/column-type.js";
import { BATCH_CHARACTERS, type Cell, type ResultBatch } from "../database.js";

export type Stored = string | bigint | number | Buffer | null;

export type Statement = Sqlite.Statement<unknown[], Stored[]>;

const BATCH_ROWS = 1000;

export function cellOf(value: Stored): Cell {
  if (value === null || typeof value === "string") return value;
  if (typeof value === "number") return doubleText(value);
  return typeof value === "bigint" ? value.toString() : value.toString("hex");
}

/** In SQLite a value has a type and a result column has none, so a column takes the widest that its values have. */
const WIDTHS: TypeName[] = ["integer", "decimal", "text"];

/** Spells the double at a place in a row. The row's texts are as they were stored. */
type SpellDouble = (value: number, at: number, row: Stored[]) => string;

function gatherer(names: string[], spellDouble: SpellDouble) {
  const widths = new Uint8Array(names.length);
  let rows: Cell[][] = [];
  let characters = 0;
  return {
    /** Turns the row into cells where it is. Returns whether the batch is full. */
    add(row: Stored[]): boolean {
      for (let at = 0; at < row.length; at++) {
        const value = row[at]!;
        if (value === null) continue;
        const width = typeof value === "bigint" ? 0 : typeof value === "number" && Number.isFinite(value) ? 1 : 2;
        if (width > widths[at]!) widths[at] = width;
        characters += (row[at] = width === 1 ? spellDouble(value as number, at, row) : cellOf(value)!).length;
      }
      return rows.push(row as Cell[]) === BATCH_ROWS || characters > BATCH_CHARACTERS;
    },
    take(): ResultBatch {
      const batch = { columns: names.map((name, at) => ({ name, type: WIDTHS[widths[at]!]! })), rows };
      widths.fill(0);
      [rows, characters] = [[], 0];
      return batch;
    },
  };
}

/** The batch that SQLite is filling. Its calls are synchronous, so there is one at a time. */
let filling: ReturnType<typeof gatherer>;
const prepared = new WeakSet<Sqlite.Database>();

/**
 * The driver hands values to a function three times as fast as it puts them in rows. So this statement passes each row
 * of the given one to a function, and returns a row whenever that fills a batch. Null where SQLite cannot nest it.
 */
function throughFunction({ database, source }: Statement, width: number): Sqlite.Statement | null {
  if (!prepared.has(database)) {
    const options = { varargs: true, safeIntegers: true, directOnly: true };
    database.function("gateway_gather", options, (...row) => (filling.add(row as Stored[]) ? 1 : null));
    prepared.add(database);
  }
  // Nested, a compound's integers would become doubles wherever its first part has a REAL column.
  if (/\b(union|intersect|except)\b/i.test(source)) return null;
  const cells = Array.from({ length: width }, (_, at) => `c${at}`).join();
  try {
    // The offset keeps SQLite from calling the function before it has filtered and sorted the rows.
    return database.prepare(`with gateway_rows (${cells}) as (${source.replace(/;\s*$/, "")}\n)
      select 1 from (select * from gateway_rows limit -1 offset 0) where gateway_gather(${cells})`);
  } catch {
    return null;
  }
}

export function* readBatches(
  statement: Statement,
  values: unknown[],
  spellDouble: SpellDouble = doubleText,
): Generator<ResultBatch> {
  const names = statement.columns().map((column) => column.name);
  const batch = gatherer(names, spellDouble);
  const nested = throughFunction(statement, names.length);
  let isFirst = true;
  filling = batch;
  for (const row of (nested ?? statement).raw().iterate(...values)) {
    if (!nested && !batch.add(row as Stored[])) continue;
    yield batch.take();
    [filling, isFirst] = [batch, false];
  }
  const last = batch.take();
  if (isFirst || last.rows.length > 0) yield last;
}
