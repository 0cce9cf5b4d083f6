// Looks for the columns that tell a sample's rows apart. Values are kept as hashes, which bounds the memory.
import { sqlName } from "../spec/sql-name.js";
import type { TypeName } from "../values/column-type.js";

/** One file's hashes. NaN is an empty value. */
export interface Hashes {
  rows: number;
  /** Of each whole row. */
  whole: Float64Array;
  /** Of the values in each column that could be in a key, by the column's name. */
  columns: Map<string, Float64Array>;
}

export interface Candidate {
  name: string;
  type: TypeName;
}

const FIRST_COLUMNS = 12;
const MOST_COLUMNS = 16;
const MOST_COMBINED = 8;
const MOST_COST = 7.5;
const KEY_NAME = /(^|_)(id|key|code|cd|kod|no|nr|num|number|ref|symbol|ticker|isin|cusip|sku|uuid|guid|line|seq)$|^id_/;

function isKeyName(name: string): boolean {
  const words = name.replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2").normalize("NFD");
  return KEY_NAME.test(sqlName(words.replace(/\p{M}/gu, "")));
}

/** The fields worth following: the first ones, and later ones that are named like keys. */
export function keyFields(names: string[]): number[] {
  const fields = [...names.keys()].filter((field) => field < FIRST_COLUMNS || isKeyName(names[field]!));
  return fields.slice(0, MOST_COLUMNS);
}

/** Those of several files, as of one. A column that any of them lacks is left out. */
export function joinedHashes(files: Hashes[]): Hashes {
  const rows = files.reduce((sum, file) => sum + file.rows, 0);
  const joined = (of: (file: Hashes) => Float64Array) => {
    const all = new Float64Array(rows);
    files.reduce((at, file) => (all.set(of(file).subarray(0, file.rows), at), at + file.rows), 0);
    return all;
  };
  const names = [...files[0]!.columns.keys()].filter((name) => files.every(({ columns }) => columns.has(name)));
  const columns = new Map(names.map((name) => [name, joined((file) => file.columns.get(name)!)]));
  return { rows, whole: joined(({ whole }) => whole), columns };
}

export function combined(a: number, b: number): number {
  const low = Math.imul((a >>> 0) ^ (a >>> 15), 0x9e3779b1) + (b >>> 0);
  const high = Math.imul(a / 2 ** 32, 0x85ebca6b) + b / 2 ** 32;
  return (high & 0x1fffff) * 2 ** 32 + (low >>> 0);
}

/** The likeliest columns that are never empty and never repeat within a file, or none. */
export function findKey(columns: Candidate[], files: Hashes[]): Candidate[] {
  const costs = new Map(columns.map((column, index) => [column, costOf(column, index)]));
  const cost = (key: Candidate[]) => key.reduce((sum, column) => sum + costs.get(column)!, 0);
  const singles = columns
    .filter(({ name }) => files.every((file) => file.columns.get(name)?.subarray(0, file.rows).includes(NaN) === false))
    .sort((a, b) => costs.get(a)! - costs.get(b)!);

  let keys: Candidate[][] = [[]];
  for (const column of singles.slice(0, MOST_COMBINED)) keys = [...keys, ...keys.map((key) => [...key, column])];
  const tried = [...keys.filter((key) => key.length > 1 && key.length <= 4), ...singles.map((column) => [column])];
  const likely = tried.filter((key) => cost(key) <= MOST_COST).sort((a, b) => cost(a) - cost(b));
  const fits = (key: Candidate[]) => files.every((file) => isUnique(key, file));
  const hasKeyName = (key: Candidate[]) => key.some(({ name }) => isKeyName(name));
  let key = likely.find(fits);
  // In a small sample a quantity may be unique by chance, but its values do not last from file to file.
  if (key && !hasKeyName(key) && !keysCarryOver(key, files))
    key = likely.find((other) => hasKeyName(other) && fits(other) && keysCarryOver(other, files)) ?? key;
  return columns.filter((column) => key?.includes(column));
}

/** How unlike a part of a key a column is. An amount may differ on every row by chance. */
function costOf({ name, type }: Candidate, index: number): number {
  if (type === "boolean" || type === "float" || (type === "decimal" && !isKeyName(name))) return Infinity;
  const isDate = type === "date" || type === "time" || type === "timestamp";
  const cost = isKeyName(name) ? 1 : index === 0 ? 2 : isDate ? 2.5 : type === "text" ? 3.5 : index < 3 ? 4 : Infinity;
  return cost + index / 100;
}

function keyHasher(key: Candidate[], file: Hashes): (row: number) => number {
  const columns = key.map(({ name }) => file.columns.get(name)!);
  return (row) => columns.reduce((hash, column) => combined(hash, column[row]!), 0);
}

/** Equal rows would load as one, and may be two real payments. So only columns that are named like keys allow them. */
function isUnique(key: Candidate[], file: Hashes): boolean {
  const mayRepeat = key.every(({ name }) => isKeyName(name));
  const hashAt = keyHasher(key, file);
  const rowOf = new Map<number, number>();
  for (let row = 0; row < file.rows; row++) {
    const hash = hashAt(row);
    const earlier = rowOf.get(hash);
    if (earlier === undefined) rowOf.set(hash, row);
    else if (!mayRepeat || file.whole[earlier] !== file.whole[row]) return false;
  }
  return true;
}

export function repeatsRows({ rows, whole }: Hashes): boolean {
  return whole
    .subarray(0, rows)
    .toSorted()
    .some((hash, at, sorted) => hash === sorted[at + 1]);
}

/** Whether each file has most of the keys of the one before, as whole sets do. */
export function keysCarryOver(key: Candidate[], files: Hashes[]): boolean {
  const keysOf = (file: Hashes) => Float64Array.from({ length: file.rows }, (_, row) => row).map(keyHasher(key, file));
  return files.slice(1).every((file, index) => {
    const later = new Set(keysOf(file));
    const earlier = keysOf(files[index]!);
    return earlier.filter((hash) => later.has(hash)).length >= earlier.length * 0.8;
  });
}
