// Many rows in, or large values out, by binary COPY.
import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import type { Sql } from "sql-template-tag";
import type { Mutex } from "../../system/mutex.js";
import { bufferOf } from "../../values/packed-rows.js";
import type { BulkInsert } from "../database.js";
import { quotedName } from "../identifiers.js";
import { literal } from "./dialect.js";

const COPY_HEADER = Buffer.from("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", "latin1");
const COPY_TRAILER = Buffer.from([0xff, 0xff]);
/** A row of one cell starts with the number of cells and the cell's length. */
const ROW_PREFIX = 6;
const WAITED_FOR_BYTES = 2 ** 17;

/** One COPY, unless the maker of the blocks needs the connection: it then ends, and another follows. */
export async function copyIn(
  client: pg.Client,
  mutex: Mutex,
  table: string,
  { columns, blocks }: BulkInsert,
): Promise<number> {
  const statement = `COPY ${table} (${columns.map(({ name }) => quotedName(name)).join(", ")}) FROM STDIN (FORMAT binary)`;
  const source = blocks[Symbol.asyncIterator]();
  let next = source.next();

  async function* bytes() {
    yield COPY_HEADER;
    for (let got: Awaited<typeof next> | null = await next; got && !got.done;) {
      const rows = bufferOf(got.value.bytes).subarray(0, got.value.offsets.at(-1));
      // A write this large is waited for until the socket has taken it, so its memory can be used again.
      yield rows.length > WAITED_FOR_BYTES ? rows : Buffer.from(rows);
      got = await mutex.unlessWanted((next = source.next()));
    }
    yield COPY_TRAILER;
  }

  async function copy(): Promise<number> {
    // The stream reports a lost connection even after it has ended.
    const stream = client.query(copyFrom(statement)).on("error", () => {});
    await pipeline(bytes, stream);
    return stream.rowCount;
  }

  try {
    let added = 0;
    while (!(await next).done) added += await mutex.run(copy);
    return added;
  } finally {
    await source.return?.();
  }
}

/** COPY takes no parameters. */
function withLiterals({ strings, values }: Sql): string {
  const spell = (value: unknown) => (typeof value === "string" ? literal(value) : String(value));
  return strings.reduce((text, part, i) => text + spell(values[i - 1]) + part);
}

/** A query's answer would come as hex. This is taken straight from the parser, with no stream between. */
export async function copyOut(client: pg.Client, select: Sql, take: (value: Buffer) => void): Promise<void> {
  let header = COPY_HEADER.length;
  // Each message is a row or the trailer, and the first has the header too.
  function handleCopyData({ chunk }: { chunk: Buffer }): void {
    if (chunk.length >= header + ROW_PREFIX) take(chunk.subarray(header + ROW_PREFIX));
    header = 0;
  }
  const query = new pg.Query(`COPY (${withLiterals(select)}) TO STDOUT (FORMAT binary)`);
  await once(client.query(Object.assign(query, { handleCopyData })), "end");
}
