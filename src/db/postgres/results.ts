// Results as exact text. The driver's own parsers would turn dates into local `Date`s and lose microseconds.
import pg from "pg";
import type { Sql } from "sql-template-tag";
import { doubleText } from "../../values/canonical.js";
import type { TypeName } from "../../values/column-type.js";
import { BATCH_CHARACTERS, type Cell, type ResultBatch } from "../database.js";
import { identifier } from "../identifiers.js";

const { BOOL, BYTEA, DATE, FLOAT4, FLOAT8, INT2, INT4, INT8, NUMERIC, REFCURSOR, TIME, TIMESTAMP, TIMESTAMPTZ } =
  pg.types.builtins;

const TYPE_NAMES: Record<number, TypeName> = {
  [BOOL]: "boolean",
  [DATE]: "date",
  [FLOAT4]: "float",
  [FLOAT8]: "float",
  [INT2]: "integer",
  [INT4]: "integer",
  [INT8]: "integer",
  [NUMERIC]: "decimal",
  [TIME]: "time",
  [TIMESTAMP]: "timestamp",
};

const asItIs = (text: string) => text;
const withoutExponent = (text: string) => (text.includes("e") ? doubleText(Number(text)) : text);
const PARSERS: Record<number, (text: string) => string> = {
  [BOOL]: (text) => String(text === "t"),
  [BYTEA]: (text) => text.slice(2),
  [FLOAT4]: withoutExponent,
  [FLOAT8]: withoutExponent,
  [TIMESTAMP]: (text) => (text.includes(".") ? text.replace(/\.\d+$/, (fraction) => fraction.padEnd(7, "0")) : text),
  [TIMESTAMPTZ]: (text) => text.replace(/\+00$/, "+00:00"),
};

export const exactTypes = { getTypeParser: (oid: number) => PARSERS[oid] ?? asItIs } as pg.CustomTypesConfig;

/** The extended protocol takes one statement only, whatever the text holds. */
export function oneStatement(text: string, values: unknown[]): pg.QueryConfig {
  return { text, values, queryMode: "extended" } as pg.QueryConfig;
}

const BATCH_ROWS = 5000;

/** A routine may answer with a cursor, whose rows are then the result. */
async function batchOf(client: pg.Client, query: pg.QueryConfig): Promise<ResultBatch | { cursor: string }> {
  const result = await client.query<Cell[]>({ ...query, rowMode: "array" });
  // The driver's own array outlives its use, and would keep every row until a full collection.
  const [fields, rows] = [result.fields, result.rows.splice(0)];
  const cursors = fields.flatMap(({ dataTypeID }, i) => (dataTypeID === REFCURSOR ? rows.map((row) => row[i]) : []));
  if (cursors.length > 1) throw new Error("The statement returned more than one cursor. It must return one.");
  if (cursors.length === 1) {
    if (cursors[0]) return { cursor: cursors[0] };
    throw new Error("The statement returned a cursor that it had not opened.");
  }
  return { columns: fields.map(({ name, dataTypeID }) => ({ name, type: TYPE_NAMES[dataTypeID] ?? "text" })), rows };
}

/** Reads through a cursor, so it must run inside a transaction. */
export async function* fetchBatches(client: pg.Client, { text, values }: Sql): AsyncIterable<ResultBatch> {
  // These return a few rows, and no cursor can hold them.
  if (/^\s*(explain|show|call)\b/i.test(text)) {
    const batch = await batchOf(client, oneStatement(text, values));
    return yield* "cursor" in batch ? readCursor(client, batch.cursor) : [batch];
  }
  await client.query(oneStatement(`DECLARE gateway_rows NO SCROLL CURSOR FOR ${text}`, values)).catch((error) => {
    if (!/^\s*(?!select|with|values|table)[a-z]/i.test(text) || error.code !== "42601") throw error;
    throw Object.assign(error, { message: `Only a statement that returns rows can run here: ${error.message}` });
  });
  yield* readCursor(client, "gateway_rows");
}

async function* readCursor(client: pg.Client, name: string): AsyncIterable<ResultBatch> {
  try {
    // Batches start small and follow the size of the rows, so that wide ones stay within memory.
    for (let wanted = 32; ;) {
      const batch = await batchOf(client, { text: `FETCH ${wanted} FROM ${identifier(name).text}` });
      if ("cursor" in batch) return yield* readCursor(client, batch.cursor);
      let characters = 1;
      for (const row of batch.rows) for (const cell of row) characters += 8 + (cell?.length ?? 0);
      const last = batch.rows.length < wanted;
      yield batch;
      if (last) return;
      wanted = Math.min(BATCH_ROWS, wanted * 8, Math.ceil((wanted * BATCH_CHARACTERS) / characters));
    }
  } finally {
    await client.query(`CLOSE ${identifier(name).text}`).catch(() => {});
  }
}
