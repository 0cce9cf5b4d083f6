// A table's figures, from the archive and from the table itself, worked out as the rows go by.
import type { Cell } from "../db/database.js";
import type { NamedColumn } from "../spec/entity-spec.js";
import { scaledText } from "../values/canonical.js";
import { DOUBLE_DIGITS } from "../values/column-type.js";
import type { Measure } from "./reconciliation.js";
import { canonicalCell } from "./spell.js";

const MOST_GROUPS = 1000;
const OTHER_GROUPS = "rows in further groups";
/** Below this, a value's units are exact in a double, and so is a running sum up to `LARGEST_SUM`. */
const SHORT_UNITS = 1e14;
const LARGEST_SUM = 2 ** 52;

/** Most rows are the same on both sides, and are counted once. */
export type Side = "both" | "archive" | "stored";

interface Figures {
  rows: number;
  nulls: number[];
  /** A column's sum, in units of its scale, is the two together. */
  short: number[];
  long: bigint[];
  groups: Map<string, number>;
}

/** `Number`, near enough, which is slow on text that it has not seen before. */
function numberIn(cell: string): number {
  let units = 0;
  let divisor = 0;
  for (let at = 0; at < cell.length; at++) {
    const digit = cell.charCodeAt(at) - 0x30;
    if (digit >= 0 && digit <= 9) {
      units = 10 * units + digit;
      divisor *= 10;
    } else if (cell[at] === "." && divisor === 0) divisor = 1;
    else return Number(cell);
  }
  return cell.length > DOUBLE_DIGITS ? Number(cell) : units / (divisor || 1);
}

/** Rows start with these columns. */
export function totalsOf(columns: NamedColumn[], by: string[]) {
  const numeric = columns.flatMap(({ type }, at) => (type === "integer" || type === "decimal" ? at : []));
  const factors = columns.map(({ scale = 0 }) => Number(`1e${scale}`));
  const grouping = by.map((name) => columns.findIndex((column) => column.sqlName === name)).filter((at) => at >= 0);
  const groupNames = new Map<string, string>();
  const empty = (): Figures => ({
    rows: 0,
    nulls: columns.map(() => 0),
    short: columns.map(() => 0),
    long: columns.map(() => 0n),
    groups: new Map(),
  });
  const sides = { both: empty(), archive: empty(), stored: empty() };

  function addNumber({ short, long }: Figures, at: number, cell: string): void {
    const units = Math.round(numberIn(cell) * factors[at]!);
    if (Math.abs(units) < SHORT_UNITS) {
      if (Math.abs((short[at]! += units)) < LARGEST_SUM) return;
      long[at]! += BigInt(short[at]!);
      short[at] = 0;
      return;
    }
    const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d*))?$/.exec(cell) ?? [];
    const { scale = 0 } = columns[at]!;
    if (whole) long[at]! += BigInt(whole + fraction.padEnd(scale, "0").slice(0, scale));
  }

  function groupOf(row: Cell[]): string {
    const spelt = grouping.map((at) => row[at]).join("\0");
    const known = groupNames.get(spelt);
    if (known !== undefined || groupNames.size >= MOST_GROUPS) return known ?? OTHER_GROUPS;
    const parts = grouping.map((at) => `${columns[at]!.name} = ${canonicalCell(columns[at]!, row[at]!) ?? "NULL"}`);
    groupNames.set(spelt, `rows with ${parts.join(", ")}`);
    return groupNames.get(spelt)!;
  }

  function add(side: Side, row: Cell[]): void {
    const figures = sides[side];
    figures.rows++;
    for (let at = 0; at < columns.length; at++) if (row[at] === null) figures.nulls[at]!++;
    for (const at of numeric) if (row[at] !== null) addNumber(figures, at, row[at]!);
    if (grouping.length === 0) return;
    const group = groupOf(row);
    figures.groups.set(group, (figures.groups.get(group) ?? 0) + 1);
  }

  function measures(): Measure[] {
    const measure = (name: string, of: (figures: Figures) => number | bigint, scale = 0): Measure => {
      const total = (side: Side) => scaledText(BigInt(of(sides.both)) + BigInt(of(sides[side])), scale);
      return { name, archive: total("archive"), stored: total("stored") };
    };
    const groups = new Set(Object.values(sides).flatMap((figures) => [...figures.groups.keys()]));
    return [
      measure("rows", (figures) => figures.rows),
      ...numeric.map((at) =>
        measure(`sum of ${columns[at]!.name}`, ({ short, long }) => BigInt(short[at]!) + long[at]!, columns[at]!.scale),
      ),
      ...columns.map(({ name }, at) => measure(`NULLs in ${name}`, (figures) => figures.nulls[at]!)),
      ...[...groups].sort().map((group) => measure(group, (figures) => figures.groups.get(group) ?? 0)),
    ];
  }

  return { add, measures };
}
