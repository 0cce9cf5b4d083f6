// All that the gateway asks of a database. A driver holds no meaning: it never decides whether a value changed.
import type { Sql } from "sql-template-tag";
import type { ColumnType, TypeName } from "../values/column-type.js";
import type { RowBlock, RowFormat } from "../values/packed-rows.js";

export const ALTER_WAIT_MS = 3000;

/** `imp` holds the import tables, and `ods` everything else. */
export type Area = "imp" | "ods";

/** How to reach a target. Plain JSON. */
export type TargetConfig =
  | { engine: "sqlite"; folder: string }
  | {
      engine: "postgres" | "mssql";
      url: string;
      user?: string;
      password?: string;
      schemas: Record<Area, string>;
      distributed: boolean;
    };

export type ServerConfig = Exclude<TargetConfig, { engine: "sqlite" }>;

export interface TableName {
  area: Area;
  name: string;
}

export interface TableColumn extends Omit<ColumnType, "type"> {
  name: string;
  /** Binary is at most 32 bytes, and is written by `bulkInsert`, or in hex. With a `length` it is larger, and is written as a parameter. */
  type: TypeName | "binary";
  /** Part of an index, so compared byte for byte. Such text always has a `length`. */
  indexed?: boolean;
}

export interface Index {
  name: string;
  table: TableName;
  columns: string[];
  unique?: boolean;
  /** Only rows in which this column is NULL. */
  whereNull?: string;
  /** Only rows in which this column is not NULL. */
  whereNotNull?: string;
}

/** A cell as exact text that `fromCanonical` reads, whatever the machine's zone. Binary is in hex. */
export type Cell = string | null;

/** About the most text that a driver puts in one `ResultBatch`. */
export const BATCH_CHARACTERS = 4 * 2 ** 20;

export interface ResultBatch {
  /** Any number that is not known to be an integer or a float is a `decimal`, and any type that the gateway lacks is `text`. */
  columns: { name: string; type: TypeName }[];
  rows: Cell[][];
}

/** Why a statement failed, where an admin can do something about it. */
export type DbErrorKind =
  | "repeated key"
  | "constraint"
  | "rights"
  | "row security"
  | "trigger"
  | "too large"
  | "replica identity"
  | "read only"
  | "time limit"
  | "locked"
  | "dependants"
  | "lost";

/** The SQL that differs between engines. */
export interface Dialect {
  schemas: Record<Area, string>;
  /** Whether one connection writes to both areas. If not, each area is a file. */
  hasBothAreas: boolean;
  /** Whether several connections can write at once. */
  takesParallelWriters: boolean;
  /** Whether an UPDATE or DELETE locks the rows that it only passes, so that two in one table can deadlock. */
  writesLockRowsScanned: boolean;
  /** A table's quoted, qualified name. */
  table(name: TableName): Sql;
  /** A column's type in CREATE TABLE, with its collation. */
  columnType(column: TableColumn): string;
  /** A text parameter, or null, as a value of the column's type. */
  typed(column: TableColumn, text: Cell): Sql;
  /** These rows, sent as one parameter, as a subquery in brackets with the columns' names and types. */
  rows(columns: TableColumn[], rows: (Cell | number)[][]): Sql;
  /** Whether a decimal is stored as a double, so that a wide one needs its `_exact` column. */
  decimalsAreDoubles: boolean;
  /** How the rows of a `bulkInsert` must be packed. */
  rowFormat: RowFormat;
  /** Whether a `bulkInsert` sends text to a temporary table, and so costs more than copying rows within the server. */
  stagesBulkInserts: boolean;
  /** A column, last in its table, that finds a row by `_load_id * 2^32 + _line` without an index. */
  rowIdColumn: string | null;
  /** Whatever must exist before any table does: the schemas, and the sequence of load ids. */
  createAreas: Sql[];
  /** Selects `id`: a load id that was never used. */
  nextLoadId: Sql;
  /** Makes `last + 1` the next load id, where `taken` is the one that was just given. */
  passLoadIds(taken: number, last: number): Sql[];
  createIndex(index: Index): Sql;
  addColumn(table: TableName, column: TableColumn): Sql;
  /** The views and indexes on the column are dropped before these, and made again after. */
  widenColumn(table: TableName, from: TableColumn, to: TableColumn): Sql[];
  dropIndex(index: Index): Sql;
  /** Stops the engine from compressing a column's large values, where it does that unasked. */
  storeUncompressed(table: TableName, column: string): Sql[];
  /** Makes an index again if it is missing. */
  restoreIndex(index: Index): Sql[];
  /** Gives a view more columns at its end, keeping its grants and whatever depends on it. */
  replaceView(view: TableName, select: Sql): Sql[];
  /**
   * Selects what would give a new table or view of this name the rights that it has now, in order: `verb`, `privilege`,
   * `grantee`, and `column_name` and `grantable`, which may be NULL. Empty where there are none to read.
   */
  rightsOn(table: TableName): Sql[];
  /** The most characters of a text key that states no `length`, where an index cannot take any number. */
  keyLength: number | undefined;
  /** Spreads a new table over a cluster by this column. Empty on one machine. */
  distribute(table: TableName, column: string): Sql[];
  /** Whether a table's indexes can be dropped and built again without its readers waiting for that, or seeing it. */
  rebuildsIndexesUnseen: boolean;
  /** Refreshes the planner's statistics after a large change, where the engine needs that. */
  analyze(table: TableName): Sql[];
  /** Ends a SELECT that has an ORDER BY. */
  limit(rows: number): Sql;
  /** `UPDATE table AS t SET … FROM source AS s WHERE …`, as the engine spells it. */
  updateFrom(table: TableName, set: Sql, source: Sql, where: Sql): Sql;
  /** Selects `restriction`: `not owner` if the account may not alter the table, `trigger` for triggers or foreign keys. */
  restrictionsOn(table: TableName): Sql[];
  /** Selects `kind` and `name` for what this account could not write in a load into these tables. Empty on SQLite. */
  writeDenials(tables: TableName[]): Sql[];
  errorKindOf(error: unknown): DbErrorKind | null;
  /** Statements as the engine's own client runs them from a file. */
  script(statements: string[]): string;
}

export interface BulkInsert {
  table: TableName;
  /** The cells of each packed row, in order. */
  columns: TableColumn[];
  /** A block's bytes may be used again once the next one is asked for. Their maker may use the connection meanwhile. */
  blocks: AsyncIterable<RowBlock>;
  /** Indexes of the table that none of these rows enter. */
  idleIndexes?: Index[];
  /** How many rows the blocks hold. */
  count: number;
  /** With each row's line, this gives the `rowIdColumn` of a table that has one. */
  loadId: number;
}

/** One connection. Calls are answered in the order made. Parameters are text, safe integers, Buffers or null. */
export interface Database {
  dialect: Dialect;
  query<Row = Record<string, Cell>>(statement: Sql): Promise<Row[]>;
  /** Returns the number of rows changed. */
  execute(statement: Sql): Promise<number>;
  /**
   * Bounded batches, and at least one, so that an empty result still names its columns.
   * Any other call waits until the stream has ended or been left.
   */
  stream(statement: Sql): AsyncIterable<ResultBatch>;
  /** Where decimals are doubles: the same for people to read, without false digits. It takes no parameters. */
  streamForDisplay?(statement: Sql): AsyncIterable<ResultBatch>;
  /**
   * Gives `take` each row's binary value, in any order. `from` is a table and a WHERE clause.
   * A value is good only until `take` returns, and `take` must not throw.
   */
  readBinaries(column: string, from: Sql, take: (value: Buffer) => void): Promise<void>;
  /** Returns the number of rows added. Only inside a transaction. */
  bulkInsert(insert: BulkInsert): Promise<number>;
  /** The columns of a table or view in order, their types spelt as `columnType` does, or null if there is none. */
  columnsOf(table: TableName): Promise<{ name: string; type: string }[] | null>;
  begin(): Promise<void>;
  /** Waits for a named lock. It lasts until the transaction ends or, if taken outside one, until the connection does. */
  lock(name: string, mode: "shared" | "exclusive"): Promise<void>;
  /**
   * Comes before statements that alter or drop these tables and views. Readers queue behind such a statement, so after
   * `ALTER_WAIT_MS` behind an open reader it fails as `locked`.
   */
  lockToAlter(tables: TableName[]): Promise<void>;
  commit(): Promise<void>;
  /** Never throws: a lost connection has rolled back already. */
  rollback(): Promise<void>;
  /** Where the engine can: leaves nothing of deleted rows in its files. Not inside a transaction. */
  wipeFreeSpace?(): Promise<void>;
  close(): Promise<void>;
}

/** A connection writes to one area, or to neither: `read` sees `imp.` and `ods.` names and can change nothing. */
export type Access = Area | "read";
