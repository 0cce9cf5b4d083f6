// Rows are bulk-loaded as text into a temporary table, a bounded batch at a time, and cast from there by the server.
import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Connection } from "tedious";
import type { Mutex } from "../../system/mutex.js";
import { copyOfBytes, newArena } from "../../values/arena.js";
import type { BulkInsert } from "../database.js";
import { identifiers } from "../identifiers.js";
import { fromText } from "./dialect.js";
import { execute } from "./requests.js";
import { encodeRows, stageColumns, stageRows, type StagedColumn } from "./stage-rows.js";

const STAGE = "#gateway_rows";
const BATCH_ROWS = 20_000;
const BATCH_BYTES = 4 << 20;
/** A row holds 8,060 bytes, and a text can take 26 of them even after it has been moved off the row. */
const MOST_STAGED_COLUMNS = 300;
const ROW_NUMBER: StagedColumn = { name: "n", type: "integer", from: "number" };

interface Stage {
  name: string;
  columns: StagedColumn[];
}

/** Columns too many for one table are spread over several, which are joined by the row's number in its batch. */
function stagesFor(columns: StagedColumn[]): Stage[] {
  if (columns.length <= MOST_STAGED_COLUMNS) return [{ name: STAGE, columns }];
  return Array.from({ length: Math.ceil(columns.length / MOST_STAGED_COLUMNS) }, (_, index) => ({
    name: `${STAGE}_${index}`,
    columns: [ROW_NUMBER, ...columns.slice(index * MOST_STAGED_COLUMNS, (index + 1) * MOST_STAGED_COLUMNS)],
  }));
}

function joined(stages: Stage[]): string {
  const numberIn = (index: number) => `CAST(s${index}.${ROW_NUMBER.name} AS int)`;
  const joins = stages.map(({ name }, i) =>
    i === 0 ? `${name} AS s0` : `JOIN ${name} AS s${i} ON ${numberIn(i)} = ${numberIn(0)}`,
  );
  return joins.join(" ");
}

/** `run` lends it the connection, which is free between batches for the maker of the blocks. */
export async function bulkInsert(
  connection: Connection,
  run: Mutex["run"],
  table: Sql,
  { columns, blocks }: BulkInsert,
): Promise<number> {
  const staged = columns.map((column, i) => ({ ...column, name: `c${i}`, from: i }));
  const stages = stagesFor(staged);
  const cells = staged.map((column) => fromText(column, raw(column.name)));
  const names = identifiers(columns.map(({ name }) => name));
  const insert = sql`INSERT INTO ${table} (${names}) SELECT ${join(cells, ", ")} FROM ${raw(joined(stages))}`;
  const send = (statement: Sql) => run(() => execute(connection, statement));
  const encoded = stages.map((): Buffer[] => []);
  const arena = newArena();
  let count = 0;
  let bytes = 0;
  let added = 0;

  async function flush(): Promise<void> {
    if (count === 0) return;
    for (const [i, { name, columns }] of stages.entries())
      await run(() => stageRows(connection, name, columns, encoded[i]!.splice(0)));
    count = bytes = arena.used = 0;
    added += await send(insert);
    for (const { name } of stages) await send(raw(`TRUNCATE TABLE ${name}`));
  }

  // After a failure, the rollback removes them.
  for (const stage of stages) await send(raw(`CREATE TABLE ${stage.name} (${stageColumns(stage.columns)})`));
  for await (const block of blocks) {
    if (block.lines.length === 0) continue;
    stages.forEach((stage, i) =>
      encoded[i]!.push(copyOfBytes(arena, encodeRows(stage.columns, block, columns.length, count))),
    );
    count += block.lines.length;
    bytes += block.offsets[block.lines.length]! - block.offsets[0]!;
    if (count >= BATCH_ROWS || bytes >= BATCH_BYTES) await flush();
  }
  await flush();
  for (const { name } of stages) await send(raw(`DROP TABLE ${name}`));
  return added;
}
