// Makes the erased cells of one table NULL where they lie, so that no version, id or line changes, and no file is needed.
import sql, { join, type Sql } from "sql-template-tag";
import type { Area, Cell, Database } from "../../db/database.js";
import { identifier } from "../../db/identifiers.js";
import { Cells } from "../../judge/rows/cells.js";
import { rowHasher } from "../../judge/rows/hash-rows.js";
import { putStoredRows } from "../../judge/rows/put-stored.js";
import { valueColumns, type EntitySpec, type NamedColumn } from "../../spec/entity-spec.js";
import { erasedFinder, erasureRules, type Erased } from "../../spec/erased-cells.js";
import { newArena } from "../../values/arena.js";
import { canonicalText, fromStored } from "../../values/canonical.js";
import type { Erasure } from "../../values/erasure.js";
import { FINGERPRINT_BYTES, VALUES_WORD, type VersionId } from "../../values/fingerprint.js";
import { bufferOf } from "../../values/packed-rows.js";
import { thresholds } from "../../values/thresholds.js";
import { isOneOf } from "../../warehouse/import-table.js";
import { definitionIn, HASH, LINE, LOAD_ID } from "../../warehouse/layout.js";
import { sameVersion } from "../../warehouse/lines.js";
import { selectList, storedCells } from "../../warehouse/stored-rows.js";
import { storedColumns } from "../../warehouse/table-definition.js";

/** One of an entity's two tables. A row is erased under the spec that its load ran under, as its replay will be. */
export interface StoredTable {
  db: Database;
  area: Area;
  shape: EntitySpec;
  specOf(loadId: number): EntitySpec;
}

export interface ErasedRow {
  loadId: number;
  line: number;
  source: string | null;
  key: Cell[];
  erased: Erased;
  /** The digest of its values without them, in hex. */
  hash: string;
}

/** One reading of the table, however many keys there are. */
export async function findErasedRows({ db, area, shape, specOf }: StoredTable, erasures: Erasure[]) {
  const { dialect } = db;
  const columns = valueColumns(shape);
  const names = columns.map(({ sqlName }) => sqlName);
  const cells = new Cells(columns);
  const hash = rowHasher(cells, names, shape.key);

  function readerOf({ sqlName }: NamedColumn) {
    const at = names.indexOf(sqlName);
    const column = columns[at];
    return (row: Cell[]) => (column ? canonicalText(column, fromStored(column, row[at]!)) : null);
  }
  const finders = new Map<EntitySpec, Map<Cell, (row: Cell[]) => Erased | undefined>>();
  function finderFor(spec: EntitySpec, source: Cell) {
    const ofSpec = finders.get(spec) ?? finders.set(spec, new Map()).get(spec)!;
    if (!ofSpec.has(source)) ofSpec.set(source, erasedFinder(spec, erasureRules(spec, erasures, source), readerOf));
    return ofSpec.get(source)!;
  }
  function hashOf(row: Cell[]): string {
    putStoredRows(cells, [row.slice(0, columns.length)]);
    const fingerprint = bufferOf(hash(new Int32Array(1), new Uint8Array(1), newArena()));
    cells.endBatch();
    return fingerprint.subarray(0, FINGERPRINT_BYTES).toString("hex", 4 * VALUES_WORD, 4 * VALUES_WORD + 8);
  }

  const lineage = [sql`t._load_id`, sql`t._line`, shape.sources ? sql`t._source` : sql`null`];
  const selected = selectList([...storedCells(dialect, shape, columns), ...lineage]);
  const table = dialect.table(definitionIn(area, dialect, shape).table);
  const found: ErasedRow[] = [];
  for await (const { rows } of db.stream(sql`select ${selected} from ${table} as t`)) {
    for (const row of rows) {
      const [loadId, line, source] = [Number(row.at(-3)), Number(row.at(-2)), row.at(-1) ?? null];
      const erased = finderFor(specOf(loadId), source)(row);
      if (!erased) continue;
      const left = row.map((cell, at) => (erased.columns.includes(names[at]!) ? null : cell));
      const key = shape.key.map((name) => readerOf(columns[names.indexOf(name)]!)(row));
      found.push({ loadId, line, source, key, erased, hash: hashOf(left) });
    }
  }
  return found;
}

/** In the caller's transaction. A statement may have to read the whole table, so each takes many rows. */
export async function clearRows({ db, area, shape }: StoredTable, found: ErasedRow[]): Promise<void> {
  const { dialect } = db;
  const { table, columns } = definitionIn(area, dialect, shape);

  function clearing(set: Sql, rows: ErasedRow[]): Sql {
    if (!columns.some(({ name }) => name === HASH.name)) {
      const versions = rows.map(({ loadId, line }): VersionId => [loadId, line]);
      return sql`update ${dialect.table(table)} set ${set} where ${isOneOf(dialect, versions)}`;
    }
    const hashes = rows.map(({ loadId, line, hash }) => [loadId, line, hash]);
    const given = dialect.rows([LOAD_ID, LINE, HASH], hashes);
    return dialect.updateFrom(table, sql`${set}, _hash = s._hash`, given, sameVersion(dialect));
  }

  for (const erased of new Set(found.map((row) => row.erased))) {
    const taken = columns.filter(({ name }) => erased.columns.includes(name));
    const set = storedColumns(dialect, taken).map(({ name }) => sql`${identifier(name)} = null`);
    const rows = set.length > 0 ? found.filter((row) => row.erased === erased) : [];
    for (let at = 0; at < rows.length; at += thresholds.versionsDeleted)
      await db.execute(clearing(join(set, ", "), rows.slice(at, at + thresholds.versionsDeleted)));
  }
}
