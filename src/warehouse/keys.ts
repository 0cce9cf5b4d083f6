// Reads stored rows by their keys, a batch of keys at a time, so that a small file never scans a large table.
import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Cell, Database, Dialect, TableColumn } from "../db/database.js";
import { identifier } from "../db/identifiers.js";
import { type EntitySpec, keyColumns, type NamedColumn } from "../spec/entity-spec.js";
import type { ColumnType, IsoDate } from "../values/column-type.js";
import { dateValue, exactKey, isCurrent, ofSource, versionsTable } from "./layout.js";
import { selectList, storedCells, validity } from "./stored-rows.js";

/** A key's values, as canonical text. */
export type Key = string[];

/** A key may come from a wider column. A decimal that this one cannot hold is null, and so matches nothing. */
function asStored({ type, precision, scale }: ColumnType, text: string): Cell {
  if (type !== "decimal") return text;
  const [whole = "", fraction = ""] = text.split(".");
  const decimals = fraction.replace(/0+$/, "").padEnd(scale!, "0");
  if (decimals.length > scale! || whole.replace(/^-?0?/, "").length > precision! - scale!) return null;
  return decimals ? `${whole}.${decimals}` : whole;
}

/**
 * The FROM clause that joins keys, as `k`, to the entity's versions, as `t`. `k._n` is a key's place in the list.
 * `shape` is the spec that the tables have their shape from.
 */
export function joinKeys(dialect: Dialect, shape: EntitySpec, keys: Key[]): Sql {
  const types = keyColumns(shape);
  const stored = exactKey(dialect, shape);
  const columns: TableColumn[] = [
    { name: "_n", type: "integer" },
    ...stored.map((column, i) => ({ ...column, name: `_k${i}` })),
  ];
  const matches = stored.map((column, i) => sql`t.${identifier(column.name)} = k.${raw(`_k${i}`)}`);
  const given = dialect.rows(
    columns,
    keys.map((key, n) => [n, ...key.map((text, i) => asStored(types[i]!, text))]),
  );
  // Written as a cross join, which SQLite takes as the order to join in.
  return sql`${given} as k cross join ${dialect.table(versionsTable(shape))} as t where ${join(matches, " and ")}`;
}

export interface VersionsWanted {
  /** The spec that the parent's tables have their shape from. */
  parent: EntitySpec;
  /** In order of precedence, where the parent has sources. */
  sources: string[] | null;
  reads: NamedColumn[];
  /** Only the version in force on a date, only the current one, or every one. */
  at: { date: IsoDate } | "latest" | "always";
  /** Adds each version's load and line after the columns read. */
  withLineage?: boolean;
}

/** `first` are the cells before each version's dates. `rows` is a FROM clause with its WHERE, that names the versions `t`. */
async function* selectVersions(db: Database, wanted: VersionsWanted, first: Sql[], rows: Sql) {
  const { parent, sources, reads, at } = wanted;
  const { dialect } = db;
  const [from, to] = validity(parent);
  const selected = [...first, from, to, ...storedCells(dialect, parent, reads)];
  if (wanted.withLineage) selected.push(sql`t._load_id`, sql`t._line`);
  if (sources) selected.push(sql`t._source`);
  const date = typeof at === "object" ? dateValue(dialect, at.date) : null;
  const common = sql`select ${selectList(selected)} from ${rows}
    and ${sources ? sql`_source in (${join(sources)})` : ofSource(null)} and ${date ? sql`${from} <= ${date}` : raw("1 = 1")}`;

  // Current and closed versions have an index each.
  const statements = [sql`${common} and ${isCurrent(parent)}`];
  if (parent.mode !== "append" && at !== "latest") {
    statements.push(sql`${common} and _valid_to is not null and ${date ? sql`_valid_to > ${date}` : raw("1 = 1")}`);
  }
  for (const statement of statements) for await (const batch of db.stream(statement)) yield batch.rows;
}

/** For each version of these keys: the key's place, its first date, its end, then the columns read. */
export async function readVersions(db: Database, wanted: VersionsWanted, keys: Key[]): Promise<Cell[][]> {
  const versions: Cell[][] = [];
  for await (const rows of selectVersions(db, wanted, [sql`k._n`], joinKeys(db.dialect, wanted.parent, keys)))
    versions.push(...rows);
  return byPrecedence(versions, wanted.sources);
}

/** The same for every key, in any order, with the key's own cells for its place. */
export function scanVersions(db: Database, wanted: VersionsWanted): AsyncIterable<Cell[][]> {
  const { dialect } = db;
  const { parent } = wanted;
  const key = storedCells(dialect, parent, keyColumns(parent));
  return selectVersions(db, wanted, key, sql`${dialect.table(versionsTable(parent))} as t where 1 = 1`);
}

/** Where there are sources, a version's last cell is its own. */
export function byPrecedence(versions: Cell[][], sources: string[] | null): Cell[][] {
  if (!sources) return versions;
  const rank = new Map(sources.map((source, i) => [source, i]));
  return versions.sort((a, b) => rank.get(a.at(-1)!)! - rank.get(b.at(-1)!)!);
}
