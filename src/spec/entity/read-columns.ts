// A spec's columns: their types, rules and names.
import { DOUBLE_DIGITS, type TypeName } from "../../values/column-type.js";
import type { ColumnSpec, DerivedSpec, NamedColumn } from "../entity-spec.js";
import { looseName, sqlName } from "../sql-name.js";
import { checkRules } from "./check-rules.js";
import type { WrittenColumn } from "./schema.js";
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

export function writtenColumns(file: SpecFile): [name: string, WrittenColumn][] {
  return [...file.value.columns].map(([name, column]) => [
    name,
    typeof column === "string" ? { type: column } : column,
  ]);
}

export function readColumns(file: SpecFile): ColumnSpec[] {
  const written = writtenColumns(file);
  if (written.length === 0) throw file.errorAt(["columns"], "columns is empty. List each as NAME: type.");
  const positions = positionsOf(file, written);
  const columns = written.map(([name, settings], index): ColumnSpec => {
    const { strip, min, max, values, pattern, format, zone, pivot, impliedDecimals, extraDigits, since } = settings;
    const isNumber = TYPES_WITH.decimalMark!.includes(settings.type);
    return checkRules(file, {
      ...namedColumn(file, "columns", name, settings),
      required: settings.required ?? false,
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
      decimalMark: isNumber ? (settings.decimalMark ?? file.value.decimalMark) : undefined,
      field: settings.group === undefined ? settings.field : undefined,
      group: settings.group === undefined ? undefined : { name: settings.group, field: settings.field },
      path: settings.path,
      position: positions?.[index],
    });
  });
  checkAliases(file, columns);
  checkFields(file, columns);
  return columns;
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

function positionsOf(file: SpecFile, written: [string, WrittenColumn][]): ColumnSpec["position"][] | null {
  if (!written.some(([, column]) => column.position ?? column.width)) return null;
  // Each kind of line has its own places.
  const next = new Map<string | undefined, number>();
  return written.map(([name, { position, width, group }]) => {
    if ((position === undefined) === (width === undefined)) {
      const message = `in fixed-width records, ${name} needs either position: { start, width } or width.`;
      throw file.errorAt(["columns", name], message);
    }
    const place = { start: position?.start ?? next.get(group) ?? 1, width: position?.width ?? width! };
    next.set(group, place.start + place.width);
    return place;
  });
}

function checkFields(file: SpecFile, columns: ColumnSpec[]): void {
  const owners = new Map<number, string>();
  let last = 0;
  for (const { name, field, position } of columns.filter(({ group }) => !group)) {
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

function checkAliases(file: SpecFile, columns: ColumnSpec[]): void {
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
