// What reconciling an entity found. Plain JSON.
import { readFact, writeFact } from "../control/facts.js";
import type { Cell } from "../db/database.js";
import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";

export type TableRole = "import" | "current" | "history";

/** One figure, as the archive gives it and as a table does. Exact, so in text. */
export interface Measure {
  /** `rows`, `sum of AMOUNT`, `rows with REGION = North`. */
  name: string;
  archive: string;
  stored: string;
}

export interface Difference {
  /** A row is `current` if it is so in the table or should be, and `history` if it is a closed version. */
  table: TableRole;
  /** `missing` from the table, or `added` to it. */
  kind: "changed" | "missing" | "added";
  source: string | null;
  /** Empty where the entity has none. */
  key: Record<string, Cell>;
  /** Where the row came from, or claims to. */
  date: IsoDate | null;
  sequence?: number;
  /** For a delivery in parts: the part, and the line there. */
  file: string | null;
  line: number | null;
  columns: { column: string; archive: Cell; stored: Cell }[];
}

export interface Reconciliation {
  entity: string;
  /** Set where only one source was asked for. */
  source: string | null;
  status: "agrees" | "differs";
  at: string;
  /** The loads in force, how many of their files were read, and the highest id among them. */
  loads: number;
  filesRead: number;
  lastLoadId: number | null;
  /** `history` is every version, the current ones too. */
  tables: { table: TableRole; measures: Measure[] }[];
  differingRows: number;
  /** The first of them. */
  differences: Difference[];
  /** Differences that are not of one row, as sentences without data values. */
  findings: string[];
  /** What could not be checked, and why. */
  unchecked: string[];
}

export function keepReconciliation(home: Home, result: Reconciliation): void {
  writeFact(home, `reconciliation ${result.entity}`, result);
}

export function lastReconciliation(home: Home, entity: string): Reconciliation | null {
  return readFact(home, `reconciliation ${entity}`);
}
