// What the names in a spec's expressions mean.
import { compileValue, type Scope } from "../expr/compile.js";
import type { Value } from "../values/column-type.js";
import { type DerivedSpec, type EntitySpec, findColumn, type NamedColumn, valueColumns } from "./entity-spec.js";
import { sqlName } from "./sql-name.js";

/** Each is called once for a name in an expression, when that is compiled. */
export interface Readers {
  /** A column of the file, or a derived one. */
  column(sqlName: string): (row: number) => Value;
  lookup(lookupName: string, sqlName: string): (row: number) => Value;
}

export function expressionScope(spec: EntitySpec, readers: Readers): Scope {
  const columns = valueColumns(spec);
  const lookedUp = spec.lookups.flatMap((lookup) => lookup.reads.map((column) => `${lookup.name}.${column.name}`));
  return {
    names: [...columns.map((column) => column.name), ...lookedUp],
    resolve(name, lookupName) {
      if (lookupName === null) {
        const column = findColumn(columns, name);
        return column && { type: column, evaluate: readers.column(column.sqlName) };
      }
      const lookup = spec.lookups.find((candidate) => sqlName(candidate.name) === sqlName(lookupName));
      const column = lookup && findColumn(lookup.reads, name);
      return column && { type: column, evaluate: readers.lookup(lookup.name, column.sqlName) };
    },
  };
}

/** What an expression reads. */
export interface Uses {
  columns: NamedColumn[];
  lookups: { name: string; sqlName: string }[];
}

export function usesOf(spec: EntitySpec, compile: (scope: Scope) => unknown): Uses {
  const uses: Uses = { columns: [], lookups: [] };
  const noting = <Use>(list: Use[], use: Use) => (list.push(use), () => null);
  compile(
    expressionScope(spec, {
      column: (name) => noting(uses.columns, findColumn(valueColumns(spec), name)!),
      lookup: (name, sqlName) => noting(uses.lookups, { name, sqlName }),
    }),
  );
  return uses;
}

/** The derived columns that need no lookup, not even through another derived column, in order. */
export function derivedBeforeLookups(spec: EntitySpec): DerivedSpec[] {
  const late = new Set<NamedColumn>();
  for (const column of spec.derive) {
    const uses = usesOf(spec, (scope) => compileValue(column.from, scope, column));
    if (uses.lookups.length > 0 || uses.columns.some((used) => late.has(used))) late.add(column);
  }
  return spec.derive.filter((column) => !late.has(column));
}
