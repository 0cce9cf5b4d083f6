// Matches a sample's column names to those of the samples before it.
import { sqlName } from "../spec/sql-name.js";
import { UsageError } from "../values/errors.js";
import { quoted } from "../values/text.js";
import { newProfile } from "./profile.js";
import type { Column } from "./scan.js";
import type { Shape } from "./shape.js";

/** Gives each field its column, or null if it has no name. New columns join `known`, from `since` on if any is there. */
export function matchColumns(path: string, shape: Shape, known: Column[], since?: string): (Column | null)[] {
  const names = shape.names ?? Array.from({ length: shape.width }, (_, field) => `COLUMN_${field + 1}`);
  const keys = names.map(sqlName);
  const twice = keys.findIndex((key, field) => key !== "" && keys.indexOf(key) < field);
  if (twice >= 0) {
    const advice = "Have one renamed, or add --no-header if that row is data.";
    throw new UsageError(`${path}: two columns are named ${quoted(names[twice]!)}. ${advice}`);
  }
  const earlier = [...known];
  const byName = new Map(
    known.flatMap((column) => [column.name, ...column.aliases].map((name) => [sqlName(name), column])),
  );
  const matched = keys.map((key) => byName.get(key));
  const missing = new Set(known.filter((column) => !matched.includes(column)));
  const differs = (finding: string) =>
    new UsageError(`${path} ${finding}, unlike the files before it. Give only files with the columns to come.`);

  const columns = names.map((name, field) => {
    if (keys[field] === "" || matched[field]) return matched[field] ?? null;
    const renamed = earlier[field];
    // One name in another's place, where all the rest agree.
    if (renamed && missing.size === 1 && known.length > 2 && missing.delete(renamed)) {
      renamed.aliases.push(name);
      return renamed;
    }
    if (earlier.length > 0 && since === undefined) throw differs(`has a column ${quoted(name)}`);
    known.push({ name, aliases: [], since: earlier.length > 0 ? since : undefined, profile: newProfile() });
    return known.at(-1)!;
  });
  const [lacked] = missing;
  if (lacked) throw differs(`has no column ${quoted(lacked.name)}`);
  if (known.length === 0)
    throw new UsageError(`${path}: no column has a name. Add --no-header if the first row is data.`);
  return columns;
}
