// Which of a row's cells an erasure takes. The judge asks this of a file's rows, and `erase` of the stored ones.
import { compileCondition, compileValue } from "../expr/compile.js";
import { keyId, keyText, type Erasure } from "../values/erasure.js";
import { valueColumns, type EntitySpec, type NamedColumn } from "./entity-spec.js";
import { compileCheckPart } from "./file-checks.js";
import { usesOf, type Uses } from "./scope.js";

/** The columns that are NULL, by `sqlName`, and the lookups and checks that would have used them. */
export interface Erased {
  columns: string[];
  lookups: string[];
  checks: string[];
}

/** What is erased to begin with: columns of the row itself, or those of the row that a lookup finds. */
interface Origin {
  lookup?: string;
  columns: string[];
}

/** It applies to the rows whose values in `on` are among `keys`. */
export interface ErasureRule extends Origin {
  on: NamedColumn[];
  keys: Map<string, string[]>;
}

export const personalColumns = (spec: EntitySpec): string[] =>
  spec.columns.flatMap(({ personal, sqlName }) => (personal ? sqlName : []));

/** All that is derived or looked up from these origins, however indirectly. */
export function erasedWith(spec: EntitySpec, origins: Origin[]): Erased {
  const from = (lookup?: string) => origins.flatMap((origin) => (origin.lookup === lookup ? origin.columns : []));
  const columns = new Set(from());
  const usesErased = (uses: Uses): boolean =>
    uses.columns.some(({ sqlName }) => columns.has(sqlName)) ||
    uses.lookups.some(({ name, sqlName }) => from(name).includes(sqlName) || lacksInput(name));

  function lacksInput(name: string): boolean {
    const { on, when } = spec.lookups.find((lookup) => lookup.name === name)!;
    if (on.some(({ ours }) => columns.has(ours))) return true;
    return when !== undefined && usesErased(usesOf(spec, (scope) => compileCondition(when, scope)));
  }

  // Twice, because a lookup may take a column that is derived below one that reads it.
  for (const derived of [...spec.derive, ...spec.derive])
    if (usesErased(usesOf(spec, (scope) => compileValue(derived.from, scope, derived)))) columns.add(derived.sqlName);
  const checks = spec.checks.filter((check) =>
    [check.when, check.assert].some(
      (text) => text !== undefined && usesErased(usesOf(spec, (scope) => compileCheckPart(check, text, scope))),
    ),
  );
  return {
    columns: valueColumns(spec).flatMap(({ sqlName }) => (columns.has(sqlName) ? sqlName : [])),
    lookups: spec.lookups.map(({ name }) => name).filter(lacksInput),
    checks: checks.map(({ name }) => name),
  };
}

/** The rules for the rows of one feed. Erasures that differ only in their keys make one rule. */
export function erasureRules(spec: EntitySpec, erasures: Erasure[], source: string | null): ErasureRule[] {
  const rules = new Map<string, ErasureRule>();

  /** `key` pairs each column of the erased entity's key with this entity's column that gives it. */
  function add({ keyColumns, keys }: Erasure, key: [theirs: string, ours: string][], origin: Origin): void {
    // A key may since have gained a column, or had one renamed.
    const named = keyColumns.map((name, at) => (key.find(([theirs]) => theirs === name) ?? key[at])?.[1]);
    const on = named.flatMap((name) => valueColumns(spec).find(({ sqlName }) => sqlName === name) ?? []);
    if (on.length < keyColumns.length) return;
    const id = JSON.stringify([named, origin]);
    if (!rules.has(id)) rules.set(id, { ...origin, on, keys: new Map() });
    for (const each of keys) rules.get(id)!.keys.set(keyId(each), each);
  }

  for (const erasure of erasures) {
    if (erasure.source !== null && source !== null && erasure.source !== source) continue;
    if (erasure.entity === spec.entity && !erasure.isInherited) {
      const columns = [...new Set([...erasure.columns, ...personalColumns(spec)])];
      const key = spec.key.map((name): [string, string] => [name, name]);
      add(erasure, key, { columns: columns.filter((name) => !spec.key.includes(name)) });
    }
    for (const { name, entity, on, reads } of spec.lookups) {
      if (entity !== erasure.entity || !reads.some(({ sqlName }) => erasure.columns.includes(sqlName))) continue;
      const key = on.map(({ theirs, ours }): [string, string] => [theirs.sqlName, ours]);
      add(erasure, key, { lookup: name, columns: erasure.columns });
    }
  }
  return [...rules.values()];
}

/** Those that go by the row's own key. */
export const ownRules = (rules: ErasureRule[]): ErasureRule[] => rules.filter(({ lookup }) => lookup === undefined);

export const keysOf = (rules: ErasureRule[]): string[][] => rules.flatMap(({ keys }) => [...keys.values()]);

/** `readerOf` gives a column's canonical text. Rows to which the same rules apply get the same object. */
export function erasedFinder<Row>(
  spec: EntitySpec,
  rules: ErasureRule[],
  readerOf: (column: NamedColumn) => (row: Row) => string | null,
): (row: Row) => Erased | undefined {
  const keyReaders = rules.map(({ on }) => {
    const readers = on.map((column) => {
      const read = readerOf(column);
      return (row: Row) => keyText(column, read(row) ?? "");
    });
    return readers.length === 1 ? readers[0]! : (row: Row) => keyId(readers.map((read) => read(row)));
  });
  const known = new Map<string, Erased>();
  return (row) => {
    let applying = "";
    for (let at = 0; at < rules.length; at++) if (rules[at]!.keys.has(keyReaders[at]!(row))) applying += ` ${at} `;
    if (applying === "") return undefined;
    if (!known.has(applying)) {
      const origins = rules.filter((_, at) => applying.includes(` ${at} `));
      known.set(applying, erasedWith(spec, origins));
    }
    return known.get(applying);
  };
}
