// A spec's columns: their types, rules and names.
import { DOUBLE_DIGITS, type TypeName } from "../../values/column-type.js";
import {
  withIgnored,
  type ColumnSpec,
  type DerivedSpec,
  type EntitySpec,
  type FileColumn,
  type IgnoredColumn,
  type NamedColumn,
} from "../entity-spec.js";
import { looseName, sqlName } from "../sql-name.js";
import { checkRules } from "./check-rules.js";
import type { ListedColumn, WrittenColumn } from "./schema.js";
import type { SpecFile } from "./spec-file.js";

const ORDERED: TypeName[] = ["integer", "decimal", "float", "date", "time", "timestamp"];

/** The settings that only some types have. */
const TYPES_WITH: Partial<Record<keyof WrittenColumn, TypeName[]>> = {
  length: ["text"],
  precision: ["decimal"],
  scale: ["decimal"],
  min: ORDERED,
  max: ORDERED,
  format: ["date", "time", "timestamp"],
  zone: ["date", "timestamp"],
  pivot: ["date", "timestamp"],
  decimalMark: ["integer", "decimal", "float"],
  impliedDecimals: ["decimal"],
  stored: ["integer", "decimal", "date", "time", "timestamp"],
  extraDigits: ["decimal", "time", "timestamp"],
};

/** An ignored column has only the settings that say where a file has it. */
const OF_IGNORED = ["aliases", "field", "position", "width", "since", "until"];

function listedColumns(file: SpecFile): [name: string, ListedColumn][] {
  return [...file.value.columns].map(([name, column]) => [
    name,
    typeof column === "string" ? { type: column } : column,
  ]);
}

export function writtenColumns(file: SpecFile): [name: string, WrittenColumn][] {
  return listedColumns(file).filter((column): column is [string, WrittenColumn] => column[1].type !== "ignore");
}

export function readColumns(file: SpecFile): Pick<EntitySpec, "columns" | "ignored"> {
  const [listed, written] = [listedColumns(file), writtenColumns(file)];
  if (listed.length === 0) throw file.errorAt(["columns"], "columns is empty. List each as NAME: type.");
  if (written.length === 0) throw file.errorAt(["columns"], "every column is ignored. Give at least one a type.");
  for (const [name, { since, until }] of listed)
    if (since && until && until < since)
      throw file.errorAt(["columns", name, "until"], `${name}'s until is before its since. Correct one of them.`);
  const positions = positionsOf(file, listed);
  const columns = written.map(([name, settings]): ColumnSpec => {
    const { strip, min, max, values, pattern, format, zone, pivot, impliedDecimals, extraDigits, since } = settings;
    const isNumber = TYPES_WITH.decimalMark!.includes(settings.type);
    return checkRules(file, {
      ...namedColumn(file, "columns", name, settings),
      required: settings.required ?? false,
      personal: settings.personal || undefined,
      aliases: [...new Set(settings.aliases)].filter((alias) => alias !== name),
      map: settings.map && [...settings.map],
      default: settings.default || undefined,
      strip,
      min,
      max,
      values,
      pattern,
      format,
      zone,
      pivot,
      impliedDecimals: impliedDecimals ?? ((settings.stored && settings.type === "decimal") || undefined),
      stored: settings.stored,
      extraDigits,
      since,
      until: settings.until,
      decimalMark: isNumber ? (settings.decimalMark ?? file.value.decimalMark) : undefined,
      field: settings.group === undefined ? settings.field : undefined,
      group: settings.group === undefined ? undefined : { name: settings.group, field: settings.field },
      path: settings.path,
      position: positions?.get(name),
    });
  });
  const ignored = readIgnored(file, listed).map((column) => ({ ...column, position: positions?.get(column.name) }));
  const ofRow = columns.filter(({ group }) => !group);
  checkAliases(file, [...ignored, ...columns]);
  checkFields(file, withIgnored(ofRow, ignored));
  return { columns, ignored: ignored.length > 0 ? ignored : undefined };
}

function readIgnored(file: SpecFile, listed: [string, ListedColumn][]): IgnoredColumn[] {
  let after = 0;
  return listed.flatMap(([name, { type, ...settings }]) => {
    if (type !== "ignore") {
      if (settings.group === undefined) after++;
      return [];
    }
    const unfit = Object.keys(settings).find((setting) => !OF_IGNORED.includes(setting));
    if (unfit) {
      const message = `${name} is ignored, so its ${unfit} would have no effect. Remove that, or give the column a type.`;
      throw file.errorAt(["columns", name, unfit], message);
    }
    const { aliases = [], since, until, field } = settings;
    return { name, aliases, since, until, field, after };
  });
}

export function readDerived(file: SpecFile): DerivedSpec[] {
  const written = [...(file.value.derive ?? [])];
  return written.map(([name, settings]) => ({ ...namedColumn(file, "derive", name, settings), from: settings.from }));
}

function namedColumn(file: SpecFile, section: string, name: string, settings: WrittenColumn): NamedColumn {
  const { type, length, scale, precision = DOUBLE_DIGITS } = settings;
  for (const [setting, types] of Object.entries(TYPES_WITH)) {
    if (!(setting in settings) || types.includes(type)) continue;
    const message = `${name} is ${type}, and ${setting} is only for ${types.join(", ")}. Remove it, or change the type.`;
    throw file.errorAt([section, name, setting], message);
  }
  const column = { name, sqlName: sqlName(name), type };
  if (type !== "decimal") return { ...column, length };
  if (scale === undefined) {
    const message = `${name} needs a scale, the number of digits after the mark: { type: decimal, scale: 2 }.`;
    throw file.errorAt([section, name], message);
  }
  if (scale > precision) {
    const message = `${name} has a scale of ${scale} but only ${precision} digits in all. Raise its precision.`;
    throw file.errorAt([section, name, "scale"], message);
  }
  return { ...column, precision, scale };
}

/** By the columns' names. */
function positionsOf(file: SpecFile, written: [string, ListedColumn][]): Map<string, ColumnSpec["position"]> | null {
  if (!written.some(([, column]) => column.position ?? column.width)) return null;
  // Each kind of line has its own places.
  const next = new Map<string | undefined, number>();
  const places = written.map(([name, { position, width, group }]) => {
    if ((position === undefined) === (width === undefined)) {
      const message = `in fixed-width records, ${name} needs either position: { start, width } or width.`;
      throw file.errorAt(["columns", name], message);
    }
    const place = { start: position?.start ?? next.get(group) ?? 1, width: position?.width ?? width! };
    next.set(group, place.start + place.width);
    return [name, place] as const;
  });
  return new Map(places);
}

function checkFields(file: SpecFile, columns: FileColumn[]): void {
  const owners = new Map<number, string>();
  let last = 0;
  for (const { name, field, position } of columns) {
    const refuse = (message: string) => file.errorAt(["columns", name, "field"], message);
    if (field !== undefined && position) {
      throw refuse(
        `fixed-width records have no fields to count. Remove ${name}'s field: its position says where it is.`,
      );
    }
    // Without a column-name row, a column that names no field takes the one after the column before it.
    const taken = file.value.header ? field : (last = field ?? last + 1);
    if (taken === undefined) continue;
    if (owners.has(taken)) {
      throw refuse(
        `${name} and ${owners.get(taken)} both take field ${taken}. Give each its own field, or derive one from the other.`,
      );
    }
    owners.set(taken, name);
  }
}

function checkAliases(file: SpecFile, columns: FileColumn[]): void {
  const owners = new Map(columns.map(({ name }) => [looseName(name), name]));
  for (const { name, aliases } of columns) {
    for (const alias of aliases) {
      const path = ["columns", name, "aliases"];
      if (looseName(alias) === "") throw file.errorAt(path, `an alias of ${name} has no letter or digit.`);
      const owner = owners.get(looseName(alias)) ?? name;
      if (owner !== name) throw file.errorAt(path, `${name}'s alias ${alias} already means ${owner}.`);
      owners.set(looseName(alias), name);
    }
  }
}
