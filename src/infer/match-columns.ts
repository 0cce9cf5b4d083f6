// Matches a sample's column names to those of the samples before it.
import { looseName, signsIn, sqlName } from "../spec/sql-name.js";
import { UsageError } from "../values/errors.js";
import { quoted } from "../values/text.js";
import { newProfile } from "./profile.js";
import type { Column } from "./scan.js";
import type { Shape } from "./shape.js";

const keyOf = (name: string): string => looseName(name) || name;

/** A table's names have no signs. This gives a name in words to one that is only signs, or differs only by them. */
function nameInWords(names: string[], field: number, known: Column[]): string | null {
  const name = names[field]!;
  const others = [...names.filter((_, at) => at !== field), ...known.map((column) => column.name)];
  const isAmong = (list: string[], wanted: string) => list.some((other) => sqlName(other) === sqlName(wanted));
  const rivals = signsIn(name).length > 0 ? others : known.map((column) => column.name);
  if (sqlName(name) !== "" && !isAmong(rivals, name)) return null;
  const words = sqlName(
    name
      .replaceAll("%", " percent ")
      .replaceAll("#", " number ")
      .replace(/\p{Sc}/gu, " amount "),
  );
  return words === "" || isAmong(others, words) ? `${words || "column"}_${field + 1}` : words;
}

/**
 * Gives each field its column, or null if it has no name. New columns join `known`. Columns may come and go only
 * between two dates: `since`, which is this file's, and `until`, that of the one before.
 */
export function matchColumns(
  path: string,
  shape: Shape,
  known: Column[],
  { since, until }: Pick<Column, "since" | "until"> = {},
): (Column | null)[] {
  const names = shape.names ?? Array.from({ length: shape.width }, (_, field) => `COLUMN_${field + 1}`);
  const keys = names.map(keyOf);
  const twice = keys.findIndex((key, field) => key !== "" && keys.indexOf(key) < field);
  if (twice >= 0) {
    const advice = "Have one renamed, or add --no-header if that row is data.";
    throw new UsageError(`${path}: two columns are named ${quoted(names[twice]!)}. ${advice}`);
  }
  const earlier = [...known];
  const byName = new Map(
    known.flatMap((column) =>
      [column.place?.nameInFile ?? column.name, ...column.aliases].map((name) => [keyOf(name), column]),
    ),
  );
  const matched = keys.map((key) => byName.get(key));
  const missing = new Set(known.filter((column) => !column.until && !matched.includes(column)));
  const differs = (finding: string) =>
    new UsageError(`${path} ${finding}, unlike the files before it. Give only files with the columns to come.`);

  const columns = names.map((name, field) => {
    if ((matched[field]?.place?.field ?? field + 1) !== field + 1)
      throw differs(`has ${quoted(name)} as column ${field + 1}`);
    if (matched[field]?.until) throw differs(`has ${quoted(name)} again`);
    if (keys[field] === "" || matched[field]) return matched[field] ?? null;
    const renamed = sqlName(name) === "" ? undefined : earlier[field];
    // One name in another's place, where all the rest agree.
    if (renamed && missing.size === 1 && known.length > 2 && missing.delete(renamed)) {
      renamed.aliases.push(name);
      return renamed;
    }
    const ownName = nameInWords(names, field, known);
    // In the earlier files, its place is another column's.
    if (earlier.length > 0 && (since === undefined || ownName)) throw differs(`has a column ${quoted(name)}`);
    known.push({
      name: ownName ?? name,
      aliases: [],
      place: ownName ? { field: field + 1, nameInFile: name } : undefined,
      since: earlier.length > 0 ? since : undefined,
      profile: newProfile(),
    });
    return known.at(-1)!;
  });
  for (const [field, column] of columns.entries()) if (column) column.holds = shape.typed?.holds[field];
  // Where half of the columns have gone, it is more likely a file of another kind.
  const isSameKind = shape.names && since && 2 * missing.size < earlier.length;
  for (const lacked of missing) {
    if (!isSameKind || !until || lacked.place) throw differs(`has no column ${quoted(lacked.name)}`);
    lacked.until = until;
  }
  if (known.length === 0)
    throw new UsageError(`${path}: no column has a name. Add --no-header if the first row is data.`);
  return columns;
}
