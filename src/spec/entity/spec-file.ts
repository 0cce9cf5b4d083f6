// One spec file in the course of being checked.
import { messageOf, UsageError } from "../../values/errors.js";
import { findColumn, type NamedColumn } from "../entity-spec.js";
import type { YamlFile } from "../yaml/file.js";
import { didYouMean, type YamlPath } from "../yaml/messages.js";
import type { WrittenSpec } from "./schema.js";

export type SpecFile = YamlFile<WrittenSpec>;

/** Runs a check that knows nothing of specs, and gives its complaint this setting's line. */
export function checkAt<Result>(file: SpecFile, path: YamlPath, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof SyntaxError)) throw error;
    throw file.errorAt(path, `${path.join(".")}: ${messageOf(error)}`);
  }
}

/** The column that the setting at `path` names. */
export function columnNamed<Column extends NamedColumn>(
  file: SpecFile,
  path: YamlPath,
  columns: Column[],
  name: string,
): Column {
  const column = findColumn(columns, name);
  if (column) return column;
  const names = columns.map((other) => other.name);
  const setting = path.filter((part) => typeof part === "string").join(".");
  const listed = file.value.columns.get(name);
  if ((typeof listed === "object" ? listed.type : listed) === "ignore")
    throw file.errorAt(path, `${setting} names ${name}, which is ignored, and so is never read. Give it a type.`);
  const hint = didYouMean(name, names) || ` They are: ${names.slice(0, 30).join(", ")}.`;
  throw file.errorAt(path, `${setting} names ${name}, which is not one of the columns.${hint}`);
}
