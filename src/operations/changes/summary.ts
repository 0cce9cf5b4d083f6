// Changed rows, counted, with the first few of each kind.
import type { Cell } from "../../db/database.js";
import { excerpt } from "../../format/text/fields.js";
import { keyColumns } from "../../spec/entity-spec.js";
import type { RowChange, Tally } from "./tally.js";

/** By column. Without a key, it is the whole row. */
type KeyValues = Record<string, Cell>;

export interface ChangeSummary {
  counts: Record<RowChange["change"], number>;
  /** The first keys that come, and that go. */
  inserted: KeyValues[];
  deleted: KeyValues[];
  /** Those whose values change, the most changed first. */
  columns: { column: string; count: number; examples: { key: KeyValues; from: Cell; to: Cell }[] }[];
}

const MOST_KEYS = 20;
const MOST_EXAMPLES = 3;
const MOST_CELLS_OF_ROW = 12;

const shown = (cell: Cell | undefined): Cell => (cell == null ? null : excerpt(cell));

export async function summaryOf({ spec, columns, changes }: Tally): Promise<ChangeSummary> {
  const naming = spec.key.length > 0 ? keyColumns(spec) : columns.slice(0, MOST_CELLS_OF_ROW);
  const keyOf = (cells: Cell[]) =>
    Object.fromEntries(naming.map((column) => [column.name, shown(cells[columns.indexOf(column)])]));
  const summary: ChangeSummary = {
    counts: { inserted: 0, updated: 0, deleted: 0 },
    inserted: [],
    deleted: [],
    columns: columns.map(({ name }) => ({ column: name, count: 0, examples: [] })),
  };
  for await (const batch of changes()) {
    for (const { change, before, after } of batch) {
      const isListed = summary.counts[change]++ < MOST_KEYS;
      if (change !== "updated") {
        if (isListed) summary[change].push(keyOf(after ?? before));
        continue;
      }
      for (const [at, column] of summary.columns.entries()) {
        if (before[at] !== after[at] && column.count++ < MOST_EXAMPLES)
          column.examples.push({ key: keyOf(after), from: shown(before[at]), to: shown(after[at]) });
      }
    }
  }
  return { ...summary, columns: summary.columns.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count) };
}
