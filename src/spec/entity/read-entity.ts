// All of a spec that can be checked without the other specs.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { builtInCalendars, type Calendar } from "../../calendar/calendar.js";
import { usesAggregates } from "../../expr/aggregates.js";
import { UsageError } from "../../values/errors.js";
import { valueColumns, type ColumnSpec, type EntitySpec } from "../entity-spec.js";
import { calendarAdvice, findCalendar } from "../read-calendar.js";
import type { Settings } from "../settings.js";
import { readSiteNames } from "../sites.js";
import { sqlName } from "../sql-name.js";
import { readText, readYamlText } from "../yaml/file.js";
import { checkStatedLines } from "./check-stated-lines.js";
import { checkDocument } from "./check-document.js";
import { readColumns, readDerived } from "./read-columns.js";
import { readEscape } from "./read-escape.js";
import { readLayout } from "./read-layout.js";
import { readRecordLength } from "./read-record-length.js";
import { entitySchema } from "./schema.js";
import { checkAt, columnNamed, type SpecFile } from "./spec-file.js";
import { checkNames } from "./table-names.js";

/** A spec without its lookups, whose expressions are not yet checked. */
export interface Draft {
  file: SpecFile;
  spec: EntitySpec;
}

/** Without settings, a calendar that only they could define allows any date. */
export function readEntity(path: string, label: string, settings?: Settings): Draft {
  const text = readText(path, label);
  // What a failed `gateway spec infer … > FILE` leaves behind.
  if (text.trim() === "") throw new UsageError(`${label} is empty. Write a spec in it, or delete it.`);
  const file: SpecFile = readYamlText(text, label, entitySchema);
  const { entity, mode, deleteWhen, due, maxRejects, maxDeleted, duplicates, extraColumns } = file.value;
  const id = unlessNone(file.value.id);
  const { columns, ignored } = readColumns(file);
  const key = readKey(file, columns);
  const spec: EntitySpec = {
    entity: entity.toUpperCase(),
    table: sqlName(entity),
    file: label,
    mode,
    key,
    columns: columns.map((column) => (key.includes(column.sqlName) ? { ...column, required: true } : column)),
    ignored,
    derive: readDerived(file),
    lookups: [],
    checks: [...(file.value.checks ?? [])].map(([name, check]) => ({
      name,
      ...check,
      ...(usesAggregates(check.assert) && { ofFile: true }),
    })),
    deleteWhen,
    id: id === undefined ? undefined : { name: id, sqlName: sqlName(id), type: "integer" },
    sources: readSources(file, dirname(path)),
    calendar: readCalendar(file, settings),
    sequence: file.value.sequence === "none" ? undefined : file.value.sequence,
    start: unlessNone(file.value.start),
    end: unlessNone(file.value.end),
    due: due === "never" ? null : due,
    maxRejects,
    maxDeleted,
    unusual: file.value.unusual === "quarantine" ? undefined : file.value.unusual,
    duplicates,
    extraColumns,
    import: file.value.import,
    reconcile: { by: [] },
    notify: file.value.notify,
    format: file.value.format,
    convert: readConvert(file),
    ...readLayout(file, columns),
  };
  Object.assign(spec, readEscape(file, spec), readRecordLength(file, spec));
  checkDocument(file, [...columns, ...(ignored ?? [])]);
  checkNames(file, spec, settings?.target.engine ?? "sqlite");
  checkStatedLines(file, spec);
  spec.reconcile.by = file.value.reconcile.by.map(
    (name, index) => columnNamed(file, ["reconcile", "by", index], valueColumns(spec), name).sqlName,
  );
  if (deleteWhen && mode !== "delta") throw file.errorAt(["deleteWhen"], "deleteWhen is only for mode: delta.");
  if (spec.start && spec.end && spec.end < spec.start)
    throw file.errorAt(["end"], `end is before start, ${spec.start}. Correct one of them.`);
  if (id && key.length === 0) throw file.errorAt(["id"], "an id is minted for each key, so the spec needs a key.");
  if (settings && columns.length > settings.limits.columns) {
    const message = `there are over ${settings.limits.columns} columns. Raise limits.columns in gateway.yaml.`;
    throw file.errorAt(["columns"], message);
  }
  return { file, spec };
}

function unlessNone<Value>(value: Value): Value | undefined {
  return value === "none" ? undefined : value;
}

function readConvert({ value: { convert, manifest }, errorAt }: SpecFile): string | undefined {
  if (convert === undefined) return undefined;
  if (manifest?.name === undefined)
    throw errorAt(["convert"], "a file must be known by its name before it can be converted. Add manifest.name.");
  if (manifest.sidecar !== undefined)
    throw errorAt(["convert"], "a control file cannot describe a converted file. Use manifest.checksum or done.");
  return convert;
}

function readKey(file: SpecFile, columns: ColumnSpec[]): string[] {
  const { mode, key } = file.value;
  if (key.length === 0 && mode !== "append") {
    throw file.errorAt(["mode"], `a ${mode} needs a key, the columns that tell one row from another. Add key: [NAME].`);
  }
  const names = key.map((name, index) => {
    const column = columnNamed(file, ["key", index], columns, name);
    if (column.type === "float") {
      const message = `${column.name} is a float, which is too inexact for a key. Make it a decimal, or leave it out of the key.`;
      throw file.errorAt(["key", index], message);
    }
    const limit = (["since", "until"] as const).find((setting) => column[setting]);
    if (limit && column.default === undefined) {
      const message = `${column.name} is in the key, so no file may lack it. Remove ${limit}, or give it a default.`;
      throw file.errorAt(["columns", column.name, limit], message);
    }
    return column.sqlName;
  });
  const twice = names.findIndex((name, index) => names.indexOf(name) < index);
  if (twice >= 0) throw file.errorAt(["key", twice], `key names ${key[twice]} twice. Remove one.`);
  return names;
}

function readCalendar(file: SpecFile, settings?: Settings): Calendar {
  const written = file.value.calendar;
  const known = settings?.calendars ?? builtInCalendars();
  const calendar = findCalendar(file, ["calendar"], written, known) ?? (settings ? undefined : known.get("any"));
  if (calendar) return calendar;
  const name = String(written);
  throw file.errorAt(["calendar"], `there is no calendar named ${name}.${calendarAdvice(name, known)}`);
}

function readSources(file: SpecFile, folder: string): string[] | null {
  const sources = unlessNone(file.value.sources);
  if (sources === undefined) return null;
  if (typeof sources !== "string") return [...new Set(sources.map((source) => source.toUpperCase()))];
  // A sites file usually lies beside the job that calls those sites.
  const path = [resolve(folder, sources), resolve(folder, "jobs", sources)].find((place) => existsSync(place));
  if (path) return checkAt(file, ["sources"], () => readSiteNames(path));
  const message = `there is no sites file ${sources} beside this spec or in jobs/. For a list, write [A, B].`;
  throw file.errorAt(["sources"], message);
}
