// The names that a spec gives to tables and columns must be distinct, and usable on the target.
import { isWideDecimal } from "../../values/column-type.js";
import type { EntitySpec, NamedColumn } from "../entity-spec.js";
import type { Settings } from "../settings.js";
import type { YamlPath } from "../yaml/messages.js";
import type { SpecFile } from "./spec-file.js";

/** PostgreSQL cuts a longer name without a word. */
const MOST_BYTES = 63;
const HISTORY = "_history";
const POSTGRES_COLUMNS = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

export function checkNames(file: SpecFile, spec: EntitySpec, engine: Settings["target"]["engine"]): void {
  const { entity, table } = spec;
  const reserved = /^(gateway|sqlite)_/.exec(table + HISTORY);
  if (reserved) {
    throw file.errorAt(["entity"], `tables that start with ${reserved[0]} are reserved. Give ${entity} another name.`);
  }
  if (Buffer.byteLength(table + HISTORY) > MOST_BYTES) {
    throw file.errorAt(
      ["entity"],
      `the table name ${table + HISTORY} is over ${MOST_BYTES} bytes. Shorten the entity.`,
    );
  }

  const owners = new Map<string, string>();
  for (const [path, column] of placedColumns(spec)) {
    const rename = `Rename it${path[0] === "columns" ? ", and put the file's name for it in aliases" : ""}.`;
    const refuse = (reason: string) => file.errorAt(path, `${column.name} ${reason}. ${rename}`);
    if (column.sqlName === "") throw file.errorAt(path, `the column name "${column.name}" needs a letter or a digit.`);
    if (engine === "postgres" && POSTGRES_COLUMNS.includes(column.sqlName))
      throw refuse("is a name that PostgreSQL keeps");
    for (const name of isWideDecimal(column) ? [column.sqlName, `${column.sqlName}_exact`] : [column.sqlName]) {
      if (engine !== "sqlite" && Buffer.byteLength(name) > MOST_BYTES) {
        throw refuse(`makes a column name of over ${MOST_BYTES} bytes`);
      }
      if (owners.has(name)) {
        throw file.errorAt(path, `${column.name} and ${owners.get(name)} both need the column ${name}. Rename one.`);
      }
      owners.set(name, column.name);
    }
  }
}

/** The tables that an entity takes. An `append` has no history, but its mode may change. */
export function tablesOf({ table }: EntitySpec): string[] {
  return [table, table + HISTORY];
}

function placedColumns({ columns, derive, id }: EntitySpec): [YamlPath, NamedColumn][] {
  const placed: [YamlPath, NamedColumn][] = [];
  for (const column of columns) placed.push([["columns", column.name], column]);
  for (const column of derive) placed.push([["derive", column.name], column]);
  if (id) placed.push([["id"], id]);
  return placed;
}
