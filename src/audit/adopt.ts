// Where archived files are gone, a replay goes on from what the target says that they left.
import sql, { raw } from "sql-template-tag";
import type { Cell, Database } from "../db/database.js";
import { identifiers } from "../db/identifiers.js";
import { Cells } from "../judge/rows/cells.js";
import { rowHasher } from "../judge/rows/hash-rows.js";
import { packRows } from "../judge/rows/pack-rows.js";
import { putStoredRows } from "../judge/rows/put-stored.js";
import { valueColumns, type EntitySpec } from "../spec/entity-spec.js";
import { newArena } from "../values/arena.js";
import type { ColumnType } from "../values/column-type.js";
import type { FingerprintedBlock } from "../values/fingerprint.js";
import { openVersions } from "../warehouse/apply.js";
import { dateValue, LINE, LOAD_ID, ofSource, versionsTable } from "../warehouse/layout.js";
import { ofLoads, rowIdIn } from "../warehouse/lines.js";
import type { Load } from "../warehouse/loads.js";
import { inTransaction } from "../warehouse/statements.js";
import { selectList, storedCells } from "../warehouse/stored-rows.js";

/** `run` is of one feed's loads in a row, and `spec` is the scratch tables'. Versions that ended within it are left out. */
export async function adoptLoads(db: Database, shape: EntitySpec, scratch: Database, spec: EntitySpec, run: Load[]) {
  const { dialect } = db;
  const table = dialect.table(versionsTable(shape));
  const [first, last] = [run[0]!, run.at(-1)!];
  const day = ({ date }: Load) => dateValue(dialect, date);
  const isAppend = shape.mode === "append";

  const ended = sql`select _load_id, _line, _valid_to from ${table} where ${ofSource(last.source)}
    and _load_id < ${first.id} and _valid_to between ${day(first)} and ${day(last)}`;
  for await (const { rows } of isAppend ? [] : db.stream(ended)) {
    const given = scratch.dialect.rows([LOAD_ID, LINE, { name: "ended", type: "date" }], rows);
    const matches = sql`t._row = ${rowIdIn("s")} and t._valid_to is null`;
    await scratch.execute(scratch.dialect.updateFrom(versionsTable(spec), sql`_valid_to = s.ended`, given, matches));
  }

  const lineage = [...(spec.sources ? ["_source"] : []), "_load_id", "_line"].map((name) => raw(name));
  const cells = selectList([...storedCells(dialect, shape, valueColumns(spec)), ...lineage]);
  const survives = isAppend ? sql`1 = 1` : sql`(_valid_to is null or _valid_to > ${day(last)})`;
  const order = identifiers([LOAD_ID.name, LINE.name, ...(dialect.rowIdColumn ? [dialect.rowIdColumn] : [])]);
  const statement = sql`select ${cells} from ${table} as t where ${ofLoads(dialect, run)} and ${survives} order by ${order}`;
  const loads = new Map(run.map((load) => [String(load.id), load]));
  const pack = rowPacker(spec);
  let before: Cell[] = [];
  for await (const batch of db.stream(statement)) {
    const rowsOf = new Map<Load, Cell[][]>();
    for (const row of batch.rows) {
      const load = loads.get(row.at(-2)!);
      // A row that was copied by hand repeats a line. It stays out, and so shows as added.
      const repeats = row.at(-2) === before.at(-2) && row.at(-1) === before.at(-1);
      before = row;
      if (!load || repeats || !(Number(row.at(-1)) > 0)) continue;
      if (!rowsOf.has(load)) rowsOf.set(load, []);
      rowsOf.get(load)!.push(row);
    }
    for (const [load, rows] of rowsOf) {
      const versions = { count: rows.length, blocks: [pack(rows)], rowsBefore: Infinity };
      await inTransaction(scratch, () => openVersions(scratch, spec, load, versions));
    }
  }
}

/** Takes rows' values and lineage. Fingerprints come from the values, so later files still check them. */
function rowPacker(spec: EntitySpec): (rows: Cell[][]) => FingerprintedBlock {
  const columns = valueColumns(spec);
  const lineage: ColumnType[] = spec.sources ? [{ type: "text" }] : [];
  const cells = new Cells([...columns, ...lineage, { type: "integer" }, { type: "integer" }]);
  const names = columns.map((column) => column.sqlName);
  const hash = rowHasher(cells, names, spec.key);
  const arena = newArena();
  return (rows) => {
    arena.used = 0;
    const lines = Int32Array.from(rows, (row) => Number(row.at(-1)));
    putStoredRows(cells, rows);
    const fingerprints = hash(lines, new Uint8Array(rows.length), arena);
    return { ...packRows(cells, lines, arena), fingerprints };
  };
}
