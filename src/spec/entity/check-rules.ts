// Checks that a column's rules fit its type and each other, and puts their values in canonical text.
import { canonicalText, fromCanonical } from "../../values/canonical.js";
import { hasShortYear } from "../../values/date-format.js";
import { isRelativeDate } from "../../values/dates.js";
import { valueParser } from "../../values/parse.js";
import { Refusal } from "../../values/problem.js";
import type { ColumnSpec } from "../entity-spec.js";
import { patternSource } from "../pattern.js";
import { checkAt, type SpecFile } from "./spec-file.js";

const CANONICAL = /^([-+]?\d+(\.\d+)?|\d{4}-\d\d-\d\d([ T][\d:.]+)?|\d\d?:[\d:.]+)$/;

export function checkRules(file: SpecFile, column: ColumnSpec): ColumnSpec {
  const { name, type, pattern } = column;
  const at = (...setting: PropertyKey[]) => ["columns", name, ...setting];
  const parseAsInFiles = checkAt(file, at(column.format ? "format" : "zone"), () => valueParser(column));
  if (pattern !== undefined) checkAt(file, at("pattern"), () => patternSource(pattern));
  if (column.pivot !== undefined && !hasShortYear(column.format)) {
    throw file.errorAt(
      at("pivot"),
      `${name}'s pivot is for two-digit years. Give it a format with yy, such as dd/MM/yy, or remove it.`,
    );
  }

  const fitting = (value: ReturnType<typeof parseAsInFiles>, ...setting: PropertyKey[]): string => {
    if (!(value instanceof Refusal)) return canonicalText(column, value)!;
    throw file.errorAt(at(...setting), `${name}'s ${String(setting[0])} does not fit the column: ${value.message}`);
  };
  // A spec may spell a value plainly, or as the files do.
  const canonical = (text: string, ...setting: PropertyKey[]): string => {
    const asInFiles = parseAsInFiles(text);
    const isDate = type === "date" || type === "time" || type === "timestamp";
    const isAsInFiles = isDate
      ? !(asInFiles instanceof Refusal) && !text.includes("-", 1)
      : column.impliedDecimals && /^[-+]?0\d/.test(text);
    if (isAsInFiles || !CANONICAL.test(text)) return fitting(asInFiles, ...setting);
    const plain = type === "timestamp" && text.length === 10 ? `${text} 00:00` : text;
    return fitting(
      valueParser({ ...column, format: undefined, decimalMark: ".", impliedDecimals: false })(plain),
      ...setting,
    );
  };
  const bound = (setting: "min" | "max"): string | undefined => {
    const text = column[setting];
    return text === undefined || isRelative(column, text) ? text : canonical(text, setting);
  };

  // What a code maps to is read like any other field.
  const map = column.map?.map(([from, to]): [string, string | null] => {
    if (to) fitting(parseAsInFiles(to), "map", from);
    return [from, to || null];
  });
  const checked = {
    ...column,
    map,
    default: column.default && canonical(column.default, "default"),
    min: bound("min"),
    max: bound("max"),
    values: column.values?.map((value, index) => canonical(value, "values", index)),
  };
  checkAgreement(file, checked);
  return checked;
}

function isRelative({ type }: ColumnSpec, bound: string): boolean {
  return (type === "date" || type === "timestamp") && isRelativeDate(bound);
}

function checkAgreement(file: SpecFile, column: ColumnSpec): void {
  const { name, min, max, values, default: fallback } = column;
  const isAbove = (a?: string, b?: string) =>
    a !== undefined &&
    b !== undefined &&
    !isRelative(column, a) &&
    !isRelative(column, b) &&
    fromCanonical(column, a)! > fromCanonical(column, b)!;
  if (isAbove(min, max)) {
    throw file.errorAt(["columns", name, "min"], `${name}'s min, ${min}, is above its max, ${max}, so no value fits.`);
  }
  if (fallback === undefined) return;
  if (isAbove(min, fallback) || isAbove(fallback, max) || (values && !values.includes(fallback))) {
    throw file.errorAt(["columns", name, "default"], `${name}'s default, ${fallback}, breaks the column's own rules.`);
  }
}
