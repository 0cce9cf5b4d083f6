// Ties a spec's lookups to the entities that they look up.
import type { ColumnType } from "../../values/column-type.js";
import { type EntitySpec, findColumn, keyColumns, type LookupSpec, valueColumns } from "../entity-spec.js";
import { sqlName } from "../sql-name.js";
import type { YamlPath } from "../yaml/messages.js";
import { writtenColumns } from "./read-columns.js";
import type { Draft } from "./read-entity.js";
import { columnNamed, type SpecFile } from "./spec-file.js";

/** The entities that a spec looks up, each with the setting that names it. */
export function parentsNamedIn(file: SpecFile): { entity: string; path: YamlPath }[] {
  const parents = [];
  for (const [name, { references }] of writtenColumns(file)) {
    if (references) parents.push({ entity: references.toUpperCase(), path: ["columns", name, "references"] });
  }
  for (const [name, { entity }] of file.value.lookups ?? []) {
    parents.push({ entity: entity.toUpperCase(), path: ["lookups", name, "entity"] });
  }
  return parents;
}

/** Each lookup `reads` all that it could, until its expressions show what they need. */
export function readLookups(draft: Draft, specOf: (entity: string) => EntitySpec): LookupSpec[] {
  const { file, spec } = draft;
  for (const { entity, path } of parentsNamedIn(file)) {
    if (specOf(entity).key.length === 0) throw file.errorAt(path, `${entity} has no key, so it cannot be looked up.`);
  }
  const lookups = writtenColumns(file).flatMap(([name, { references }]) =>
    references ? [referenceOf(draft, name, specOf(references.toUpperCase()))] : [],
  );
  const names = new Set<string>();
  for (const [name, { entity, on, asOf, when, missing }] of file.value.lookups ?? []) {
    const path = ["lookups", name];
    if (sqlName(name) === "" || names.has(sqlName(name))) {
      throw file.errorAt(path, `the lookup "${name}" needs a name of its own, with a letter or a digit.`);
    }
    names.add(sqlName(name));
    const other = specOf(entity.toUpperCase());
    lookups.push({
      name,
      entity: other.entity,
      on: pairsOf(draft, [...path, "on"], other, on),
      reads: [...valueColumns(other), ...(other.id ? [other.id] : [])].map(withoutRules),
      asOf: asOfIn(file, [...path, "asOf"], spec, asOf),
      when,
      missing,
    });
  }
  return lookups;
}

function referenceOf(draft: Draft, column: string, other: EntitySpec): LookupSpec {
  const path = ["columns", column, "references"];
  if (other.key.length > 1) {
    const message = `the key of ${other.entity} has ${other.key.length} columns. Use a lookup, whose on names them all.`;
    throw draft.file.errorAt(path, message);
  }
  const on = pairsOf(draft, path, other, new Map([[other.key[0]!, column]]));
  return {
    name: `${column} references ${other.entity}`,
    entity: other.entity,
    on,
    reads: [],
    asOf: "file",
    missing: "reject",
  };
}

function pairsOf({ file, spec }: Draft, path: YamlPath, other: EntitySpec, on: Map<string, string>): LookupSpec["on"] {
  const key = keyColumns(other);
  const theirKey = `the key of ${other.entity}, which is ${key.map((column) => column.name).join(", ")}`;
  const stray = [...on.keys()].find((name) => !findColumn(key, name));
  if (stray !== undefined) {
    throw file.errorAt(
      [...path, stray],
      `${stray} is not in ${theirKey}. Write each pair as THEIR_COLUMN: OUR_COLUMN.`,
    );
  }
  return key.map((theirs) => {
    const [pair, again] = [...on].filter(([name]) => sqlName(name) === theirs.sqlName);
    if (!pair || again) throw file.errorAt(path, `on must give ${theirs.name} once: it has to cover ${theirKey}.`);
    const ours = columnNamed(file, [...path, pair[0]], valueColumns(spec), pair[1]);
    if (typeOf(ours) !== typeOf(theirs)) {
      const found = `${ours.name} is ${typeOf(ours)}, but ${other.entity}'s ${theirs.name} is ${typeOf(theirs)}`;
      throw file.errorAt([...path, pair[0]], `${found}. Give them one type.`);
    }
    return { theirs: withoutRules(theirs), ours: ours.sqlName };
  });
}

function asOfIn(file: SpecFile, path: YamlPath, spec: EntitySpec, asOf?: string): LookupSpec["asOf"] {
  if (asOf === undefined || asOf === "latest") return asOf ?? "file";
  const column = columnNamed(file, path, valueColumns(spec), asOf);
  if (column.type === "date" || column.type === "timestamp") return { column: column.sqlName };
  throw file.errorAt(path, `asOf must be a date column, or latest, and ${column.name} is ${column.type}.`);
}

function typeOf({ type, scale }: ColumnType): string {
  return type === "decimal" ? `decimal with scale ${scale}` : type;
}

function withoutRules({ name, sqlName, type, length, precision, scale }: LookupSpec["reads"][number]) {
  return { name, sqlName, type, length, precision, scale };
}
