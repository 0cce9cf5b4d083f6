// Rows that come and rows that go, netted against each other in a scratch table, so that any number of them fits.
import sql, { raw } from "sql-template-tag";
import { canonicalCell } from "../../audit/spell.js";
import type { Cell, Database } from "../../db/database.js";
import { valueColumns, type EntitySpec } from "../../spec/entity-spec.js";

/** A row's values are those of the spec's columns and derived columns, in canonical text. */
export type RowChange =
  | { change: "inserted"; before: null; after: Cell[] }
  | { change: "deleted"; before: Cell[]; after: null }
  | { change: "updated"; before: Cell[]; after: Cell[] };

export type Tally = Awaited<ReturnType<typeof startTally>>;

const LONGEST_INTEGER = 20;
const COLUMNS = [
  { name: "row_key", type: "text" },
  { name: "cells", type: "text" },
  { name: "weight", type: "integer" },
] as const;

export async function startTally(scratch: Database, spec: EntitySpec) {
  const columns = valueColumns(spec);
  const keyAt = spec.key.map((name) => columns.findIndex(({ sqlName }) => sqlName === name));
  await scratch.execute(raw("create table tally (row_key text, cells text, weight integer)"));

  /** Padded, so that 9 is listed before 10. */
  const sortable = (cells: Cell[], at: number) =>
    columns[at]!.type === "integer" ? cells[at]!.padStart(LONGEST_INTEGER) : cells[at];

  return {
    spec,
    columns,
    /** Each row starts with the cells of `columns`. `weight` is 1 for rows that come, and -1 for rows that go. */
    async add(rows: Cell[][], weight: number): Promise<void> {
      const entries = rows.map((row) => {
        const cells = columns.map((column, at) => canonicalCell(column, row[at]!));
        return [JSON.stringify(keyAt.map((at) => sortable(cells, at))), JSON.stringify(cells), weight];
      });
      await scratch.execute(sql`insert into tally select * from ${scratch.dialect.rows([...COLUMNS], entries)}`);
    },
    /** In order of key. */
    async *changes(): AsyncGenerator<RowChange[]> {
      const netted = raw(`select row_key, cells, sum(weight) as net from tally
        group by row_key, cells having net <> 0 order by row_key, net, min(rowid)`);
      let gone: { key: Cell; cells: Cell[] } | null = null;
      for await (const { rows } of scratch.stream(netted)) {
        const changes: RowChange[] = [];
        for (const [key, text, net] of rows) {
          const cells = JSON.parse(text!) as Cell[];
          // Without a key, equal rows may come several times.
          for (let times = Math.abs(Number(net)); times > 0; times--) {
            const before = gone && keyAt.length > 0 && gone.key === key ? gone.cells : null;
            if (gone && !before) changes.push({ change: "deleted", before: gone.cells, after: null });
            gone = Number(net) < 0 ? { key: key!, cells } : null;
            if (gone) continue;
            changes.push(
              before ? { change: "updated", before, after: cells } : { change: "inserted", before, after: cells },
            );
          }
        }
        yield changes;
      }
      if (gone) yield [{ change: "deleted", before: gone.cells, after: null }];
    },
  };
}
