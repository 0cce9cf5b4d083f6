// Compares rows by value, and keeps the figures and the first differences.
import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Area, Cell, Database, Dialect } from "../db/database.js";
import { identifier } from "../db/identifiers.js";
import { valueColumns, type EntitySpec, type NamedColumn } from "../spec/entity-spec.js";
import { isWideDecimal } from "../values/column-type.js";
import { placeOfLine } from "../values/part-lines.js";
import { definitionIn } from "../warehouse/layout.js";
import type { Load } from "../warehouse/loads.js";
import { partsReader } from "../warehouse/parts.js";
import { selectList, storedCells, validity } from "../warehouse/stored-rows.js";
import type { Pairing } from "./pair-rows.js";
import type { Difference, TableRole } from "./reconciliation.js";
import { canonicalCell } from "./spell.js";
import { totalsOf } from "./totals.js";

const MOST_DIFFERENCES = 1000;
const MOST_CHARACTERS = 500;

/** After a compared row's values come these cells. An import row has only the first three. */
const LINEAGE: NamedColumn[] = (
  [
    ["_source", "text"],
    ["_load_id", "integer"],
    ["_line", "integer"],
    ["_valid_from", "date"],
    ["_valid_to", "date"],
  ] as const
).map(([name, type]) => ({ name, sqlName: name, type }));

export function comparedColumns(area: Area, shape: EntitySpec): NamedColumn[] {
  return [...valueColumns(shape), ...(area === "ods" && shape.id ? [shape.id] : [])];
}

/** SQLite keeps a wide decimal twice. If the two have parted, both are given, so that a change to either shows. */
function withDoubles(dialect: Dialect, shape: EntitySpec, columns: NamedColumn[]): Sql[] {
  const wide = new Set(
    valueColumns(shape)
      .filter(isWideDecimal)
      .map((column) => column.sqlName),
  );
  return storedCells(dialect, shape, columns).map((exact, at) => {
    const { sqlName } = columns[at]!;
    if (!dialect.decimalsAreDoubles || !wide.has(sqlName)) return exact;
    const double = sql`t.${identifier(sqlName)}`;
    return sql`case when coalesce(${double}, ${exact}) is null or abs(${double} - ${exact}) <= abs(${double}) * 1e-15 then ${exact} 
      else coalesce(${exact}, '') || ' / ' || coalesce(${double}, '') end`;
  });
}

/** A table's rows in the order of their loads and lines. Where a row id gives that order, it is the last cell. */
export async function* rowsInOrder(db: Database, area: Area, shape: EntitySpec, columns: NamedColumn[], where: Sql) {
  const { dialect } = db;
  const rowId = area === "ods" && dialect.rowIdColumn ? [raw(dialect.rowIdColumn)] : null;
  const origin = [raw("_load_id"), raw("_line")];
  const lineage = [raw(shape.sources ? "_source" : "null"), ...origin, ...(area === "ods" ? validity(shape) : [])];
  const cells = selectList([...withDoubles(dialect, shape, columns), ...lineage, ...(rowId ?? [])]);
  const table = dialect.table(definitionIn(area, dialect, shape).table);
  const order = join(rowId ?? origin);
  for await (const { rows } of db.stream(sql`select ${cells} from ${table} as t where ${where} order by ${order}`))
    yield rows;
}

export function comparison(shape: EntitySpec, by: string[], loads: Load[]) {
  const loadOf = new Map(loads.map((load) => [String(load.id), load]));
  const found = { count: 0, listed: [] as Difference[] };
  const inParts: [Difference, Load][] = [];
  const values = valueColumns(shape);
  const totals = { import: totalsOf(values, by), current: totalsOf(values, by), history: totalsOf(values, by) };
  const keyAt = shape.key.map((name) => values.findIndex((column) => column.sqlName === name));

  function pairing(area: Area): Pairing {
    const width = comparedColumns(area, shape).length;
    const columns = [...comparedColumns(area, shape), ...LINEAGE.slice(0, area === "ods" ? 5 : 3)];
    const [sourceAt, loadAt, lineAt, endAt, rowIdAt] = [width, width + 1, width + 2, width + 4, width + 5];
    const same = (at: number, a: Cell[], b: Cell[]) =>
      a[at] === b[at] || canonicalCell(columns[at]!, a[at]!) === canonicalCell(columns[at]!, b[at]!);
    const shown = (at: number, row: Cell[]) => canonicalCell(columns[at]!, row[at]!)?.slice(0, MOST_CHARACTERS) ?? null;
    const roleOf = (row: Cell[]): TableRole =>
      area === "imp" ? "import" : row[endAt] === null ? "current" : "history";

    function count(side: "both" | "archive" | "stored", row: Cell[]): void {
      totals[roleOf(row)].add(side, row);
      if (roleOf(row) === "current" && shape.mode !== "append") totals.history.add(side, row);
    }

    function note(expected: Cell[] | null, stored: Cell[] | null): void {
      if (found.count++ >= MOST_DIFFERENCES) return;
      const row = (expected ?? stored)!;
      const load = loadOf.get(row[loadAt] ?? "");
      found.listed.push({
        table: stored && roleOf(stored) === "current" ? "current" : roleOf(row),
        kind: !stored ? "missing" : !expected ? "added" : "changed",
        source: row[sourceAt]!,
        key: Object.fromEntries(keyAt.map((at) => [columns[at]!.name, shown(at, row)])),
        date: load?.date ?? null,
        ...(load?.sequence != null && { sequence: load.sequence }),
        file: load?.file ?? null,
        line: Number(row[lineAt]) || null,
        columns: columns.flatMap(({ name }, at) =>
          !expected || !stored || same(at, expected, stored)
            ? []
            : { column: name, archive: shown(at, expected), stored: shown(at, stored) },
        ),
      });
      if (load?.parts) inParts.push([found.listed.at(-1)!, load]);
    }

    function isEqual(expected: Cell[], stored: Cell[]): boolean {
      for (let at = 0; at < columns.length; at++) if (!same(at, expected, stored)) return false;
      return true;
    }

    return {
      placeOf: (row) =>
        Number((area === "ods" && row[rowIdAt]) || Number(row[loadAt] ?? NaN) * 2 ** 32 + Number(row[lineAt] ?? NaN)),
      isSameRow: (expected, stored) => keyAt.every((at) => same(at, expected, stored)),
      take(expected, stored) {
        if (expected && stored && isEqual(expected, stored)) return count("both", stored);
        if (expected) count("archive", expected);
        if (stored) count("stored", stored);
        note(expected, stored);
      },
    };
  }

  /** Once no rows are being streamed, since this asks the same connection. */
  async function placeInParts(db: Database): Promise<void> {
    const partsIn = partsReader(db);
    for (const [difference, load] of inParts)
      if (difference.line !== null) Object.assign(difference, placeOfLine(await partsIn(load), difference.line));
  }

  return { pairing, found, totals, placeInParts };
}
