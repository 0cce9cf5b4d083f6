// Makes the erased cells of a batch NULL, and says which rules those rows are exempt from.
import { valueColumns, type EntitySpec, type NamedColumn } from "../../spec/entity-spec.js";
import { erasedFinder, erasureRules, ownRules, type Erased, type ErasureRule } from "../../spec/erased-cells.js";
import { canonicalText } from "../../values/canonical.js";
import { ERASED_MESSAGE, type Erasure, type PinnedLines } from "../../values/erasure.js";
import { Refusal } from "../../values/problem.js";
import type { RowFault } from "../problems/batch-problems.js";
import { NULL, type Cells } from "./cells.js";

/** Each step returns what is erased in each row that has such cells. */
export type RowEraser = Record<"byKey" | "byLookups", (rows: number) => Map<number, Erased>>;

/** `byLookups` comes once the columns that lookups take are known, and finds the rows of `byKey` again. */
export function rowEraser(spec: EntitySpec, erasures: Erasure[], source: string | null, cells: Cells): RowEraser {
  const columns = valueColumns(spec);
  const vectorOf = (name: string) => cells.vectors[columns.findIndex(({ sqlName }) => sqlName === name)]!;

  function readerOf(column: NamedColumn) {
    const read = cells.reader(vectorOf(column.sqlName));
    return (row: number) => canonicalText(column, read(row));
  }

  function step(rules: ErasureRule[]): RowEraser["byKey"] {
    const erasedIn = erasedFinder(spec, rules, readerOf);
    return (rows) => {
      const found = new Map<number, Erased>();
      for (let row = 0; rules.length > 0 && row < rows; row++) {
        const erased = erasedIn(row);
        if (!erased) continue;
        found.set(row, erased);
        for (const name of erased.columns) vectorOf(name).numbers[row] = NULL;
      }
      return found;
    };
  }

  const rules = erasureRules(spec, erasures, source);
  return { byKey: step(ownRules(rules)), byLookups: step(rules) };
}

/** Gives a batch's faults for the rows that were rejected for what has since been erased. */
export function pinnedRejecter(pins: PinnedLines["rejected"]): (lines: Int32Array) => RowFault[] {
  if (pins.length === 0) return () => [];
  const byLine = new Map(pins.map((pin) => [pin.line, pin]));
  const refusal = new Refusal("erased", ERASED_MESSAGE);
  return (lines) =>
    [...lines].flatMap((line, row) => {
      const pin = byLine.get(line);
      return pin ? { row, code: pin.code, column: pin.column, value: null, refusal, level: "reject" } : [];
    });
}
