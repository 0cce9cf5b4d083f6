// The rows that a feed's import table should hold, in order of load and line, with the cells that they are compared by.
import sql from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import { versionBatches } from "../judge/diff/version-list.js";
import { selectRows } from "../judge/judged-rows.js";
import type { AcceptedLoad } from "../load/history.js";
import { hasOlderVersions } from "../load/import-rows.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { unpackRows } from "../values/packed-rows.js";
import { thresholds } from "../values/thresholds.js";
import { isCurrent, ofSource } from "../warehouse/layout.js";
import { openedBy } from "../warehouse/loads.js";
import { comparedColumns, rowsInOrder } from "./compare.js";

/** `replayed` has just been written to the scratch database. `stored` counts the rows that the real table has. */
export async function* expectedImportRows(
  scratch: Database,
  shape: EntitySpec,
  replayed: AcceptedLoad,
  stored: { all: number; ofLoad: number } | null,
): AsyncGenerator<Cell[][]> {
  const { spec, load } = replayed;
  // Version 0.1.0 gave each of a snapshot's import rows its line in the last file. They stay so until the next load.
  const hasOwnLines = stored !== null && stored.ofLoad > openedBy(load) && stored.ofLoad === stored.all;
  yield* hasOlderVersions(spec, load) && !hasOwnLines
    ? currentRows(scratch, shape, replayed)
    : fileRows(shape, replayed);
}

/** A snapshot's accepted rows are its current versions, but for those whose row it rejected. */
async function* currentRows(scratch: Database, shape: EntitySpec, { spec, load, changes }: AcceptedLoad) {
  const withheld = new Set([...versionBatches(changes.withheld, thresholds.versionsDeleted)].flat().map(String));
  const columns = comparedColumns("imp", shape);
  const isAccepted = (row: Cell[]) => !withheld.has(`${row[columns.length + 1]},${row[columns.length + 2]}`);
  for await (const rows of rowsInOrder(
    scratch,
    "ods",
    spec,
    columns,
    sql`${ofSource(load.source)} and ${isCurrent(spec)}`,
  ))
    yield withheld.size > 0 ? rows.filter(isAccepted) : rows;
}

/** Columns that were added after the load are NULL. */
function* fileRows(shape: EntitySpec, { spec, load, changes }: AcceptedLoad) {
  const given = comparedColumns("imp", spec).map((column) => column.sqlName);
  const places = comparedColumns("imp", shape).map((column) => given.indexOf(column.sqlName));
  for (const block of selectRows(changes.rows, spec.import === "all" ? "accepted" : "opened")) {
    yield unpackRows(block, given.length).map((cells, row) => {
      const placed = places.map((at) => cells[at] ?? null);
      placed.push(load.source, String(load.id), String(block.lines[row]));
      return placed;
    });
  }
}
