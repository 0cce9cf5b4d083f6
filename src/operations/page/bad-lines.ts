// A file's bad lines under their column names, and its columns against its spec.
import { matchColumns, mayLack } from "../../format/text/columns.js";
import { hasCells } from "../../intake/report/mend-steps.js";
import type { CellRequest } from "../../repair/mend/cells.js";
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import type { IsoDate } from "../../values/column-type.js";
import type { ListedGroup } from "../../values/problem-groups.js";
import type { Problem } from "../../values/problem.js";
import type { CellField } from "./typed-cells.js";

const MOST_LINES = 10;
const MOST_MESSAGES = 5;
/** A wider record is cut down to this many columns around the bad one. */
const WIDEST = 24;

interface ColumnRow {
  /** Null for a column that only the file has. */
  name: string | null;
  rules: string;
  /** Its name in the file, and its place there, counted from 0. */
  inFile: { name: string; at: number } | null;
  trouble: "missing" | "not in the spec" | "named twice" | null;
  problems: number;
}

/** Without the file's `names`, only the spec's side. */
export function columnsAgainstSpec(
  spec: EntitySpec,
  date: IsoDate | null,
  names: string[] | null,
  groups: ListedGroup[],
): ColumnRow[] {
  const match = names && matchColumns(names, spec, date ?? "");
  const inFile = (at = -1) => (at < 0 ? null : { name: names![at]!, at });
  const stranger = (at: number, trouble: ColumnRow["trouble"]): ColumnRow => {
    return { name: null, rules: trouble ? "" : "ignored", inFile: inFile(at), trouble, problems: 0 };
  };
  // Without a row of names, a field that `field` passes over has no name, and is no fault.
  const isRefused = (at: number) => spec.extraColumns === "refuse" && (spec.header || names![at] !== "");
  return [
    ...spec.columns.map((column, index): ColumnRow => {
      const found = inFile(match?.fieldOf[index]);
      return {
        name: column.name,
        rules: rulesOf(spec, column),
        inFile: found,
        trouble: match && !found && !mayLack(column, date ?? "") ? "missing" : null,
        problems: groups.reduce((sum, group) => sum + (group.column === column.name ? group.count : 0), 0),
      };
    }),
    ...(match?.extra ?? []).map((at) => stranger(at, isRefused(at) ? "not in the spec" : null)),
    ...(match?.ignored ?? []).map((at) => stranger(at, null)),
    ...(match?.twice ?? []).map(([, at]) => stranger(at, "named twice")),
  ];
}

function rulesOf({ key }: EntitySpec, column: ColumnSpec): string {
  const { type, length, precision, scale, format, required, since, until } = column;
  const size = type === "decimal" ? `(${precision}, ${scale})` : length ? `(${length})` : "";
  const need = key.includes(column.sqlName) ? "key" : required && "required";
  return [type + size, format, need, since && `since ${since}`, until && `until ${until}`].filter(Boolean).join(", ");
}

/**
 * The first problems of one group. Those that have a record's fields make a grid. With `fieldFor`, the bad cells can be
 * typed over, or all of a record's where no one cell is to blame.
 */
export function badLines(
  listed: Problem[],
  names: string[] | null,
  columns: ColumnRow[] = [],
  fieldFor?: (cell: CellRequest) => CellField | null,
) {
  const fieldOf = (problem: Problem, column: string | null | undefined, value: string | null | undefined) =>
    (hasCells(problem) &&
      column &&
      value != null &&
      fieldFor?.({ part: problem.file, line: problem.line!, column, value })) ||
    null;
  const columnAt = (at: number) => columns.find(({ inFile }) => inFile?.at === at)?.name;
  const inGrid = names ? listed.filter(({ fields }) => fields).slice(0, MOST_LINES) : [];
  const messages = listed.slice(0, inGrid.length > 0 ? 1 : MOST_MESSAGES).map((problem) => {
    const { file, line, message, fields, record, column, value } = problem;
    const isOwn = inGrid.length === 0 && columns.some(({ name }) => name === column);
    const field = isOwn ? fieldOf(problem, column, value) : null;
    return { file, line, message, field, record: names && fields ? null : (record ?? null) };
  });
  if (!names || inGrid.length === 0) return { messages, shown: messages.length, grid: null };

  const bad = columns.find(({ name }) => name !== null && name === listed[0]!.column)?.inFile?.at ?? -1;
  const width = Math.max(names.length, ...inGrid.map(({ fields }) => fields!.length));
  const centre =
    bad >= 0 ? bad : inGrid[0]!.code === "row-shape" ? Math.min(names.length, inGrid[0]!.fields!.length) : 0;
  const start = Math.max(0, Math.min(centre - WIDEST / 2, width - WIDEST));
  const places = Array.from({ length: Math.min(width, WIDEST) }, (_, at) => start + at);
  const grid = {
    isCut: width > WIDEST,
    names: places.map((at) => ({ text: names[at] ?? null, isBad: at === bad })),
    rows: inGrid.map((problem) => {
      const { file, line, message, fields } = problem;
      const cells = places.map((at) => ({
        text: fields![at] ?? null,
        isBad: at === bad || at < names.length !== at < fields!.length,
        field: bad < 0 || at === bad ? fieldOf(problem, columnAt(at), fields![at]) : null,
      }));
      return { file, line, message, cells };
    }),
  };
  return { messages, shown: inGrid.length, grid };
}
