// One request on the connection: run to its end, or read a bounded batch at a time.
import type { Sql } from "sql-template-tag";
import { type Connection, Request, RequestError, TYPES } from "tedious";
import { messageOf } from "../../values/errors.js";
import { BATCH_CHARACTERS, type ResultBatch } from "../database.js";
import { cellReader, type ResultColumn } from "./exact-values.js";

/** The most UTF-16 units of an `nvarchar` that is not `max`. */
export const SHORT_TEXT = 4000;
const BATCH_ROWS = 5000;

/** Several errors at once come with no message or number of their own. The first is the cause of the rest. */
export function requestFailure(error: Error): Error {
  if (!(error instanceof AggregateError)) return error;
  const failure = new RequestError(messageOf(error), "EREQUEST", { cause: error });
  failure.number = error.errors[0]?.number;
  return failure;
}

function send(connection: Connection, { strings, values }: Sql, done: (error?: Error) => void): Request {
  const text = strings.reduce((text, part, i) => `${text}@p${i}${part}`);
  const request: Request = new Request(text, (error) => {
    // The driver throws, where nothing can catch it, if it reads a reply to its end after the connection has gone.
    if (error) request.pause();
    done(error ? requestFailure(error) : undefined);
  });
  values.forEach((value, i) => {
    // Two lengths only, so that the server plans a statement once.
    const length = typeof value === "string" && value.length > SHORT_TEXT ? Infinity : SHORT_TEXT;
    if (typeof value === "number") request.addParameter(`p${i + 1}`, TYPES.BigInt, value);
    else if (Buffer.isBuffer(value)) request.addParameter(`p${i + 1}`, TYPES.VarBinary, value, { length: Infinity });
    else request.addParameter(`p${i + 1}`, TYPES.NVarChar, value, { length });
  });
  // A statement with parameters runs in a scope of its own, which would take its temporary tables and settings with it.
  if (values.length > 0) connection.execSql(request);
  else connection.execSqlBatch(request);
  return request;
}

/** Returns the last count of rows, which is the statement's own and not a trigger's. `take` gets each row's first value. */
export function execute(connection: Connection, statement: Sql, take?: (value: unknown) => void): Promise<number> {
  return new Promise((resolve, reject) => {
    let count = 0;
    const note = (rows: number | undefined) => (count = rows ?? count);
    const request = send(connection, statement, (error) => (error ? reject(error) : resolve(count)));
    request.on("done", note).on("doneInProc", note);
    if (take) request.on("row", (cells: { value: unknown }[]) => take(cells[0]!.value));
  });
}

export async function* readBatches(connection: Connection, statement: Sql): AsyncIterable<ResultBatch> {
  let readers: ReturnType<typeof cellReader>[] | undefined;
  let rows: { value: unknown }[][] = [];
  let characters = 0;
  let finished = false;
  let failure: Error | undefined;
  let wake = () => {};
  const full = () => rows.length >= BATCH_ROWS || characters >= BATCH_CHARACTERS;
  const change = () => new Promise<void>((resolve) => (wake = resolve));

  const request = send(connection, statement, (error) => {
    finished = true;
    failure ??= error;
    wake();
  });
  request.on("columnMetadata", (columns) => {
    if (readers) failure ??= new Error("The statement returned more than one set of rows. It must return one.");
    readers = (columns as ResultColumn[]).map(cellReader);
    wake();
  });
  request.on("row", (cells: { value: unknown }[]) => {
    rows.push(cells);
    for (const { value } of cells) characters += 32 + ((value as { length?: number } | null)?.length ?? 0);
    if (!full()) return;
    request.pause();
    wake();
  });

  try {
    for (let last = false; !last;) {
      while (!finished && !failure && !full()) await change();
      if (failure) throw failure;
      const columns = readers ?? [];
      const batch = rows.map((cells) => cells.map(({ value }, i) => columns[i]!.read(value)));
      [rows, characters, last] = [[], 0, finished];
      if (!finished) request.resume();
      yield { columns: columns.map(({ name, type }) => ({ name, type })), rows: batch };
    }
  } finally {
    if (!finished) request.cancel();
    while (!finished) await change();
  }
}
