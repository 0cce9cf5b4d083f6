import { compileCondition, compileValue, type Scope } from "../../src/expr/compile.js";
import { canonicalText } from "../../src/values/canonical.js";
import type { ColumnType, Value } from "../../src/values/column-type.js";

export const decimal = (scale: number, precision = 38): ColumnType => ({ type: "decimal", scale, precision });

export type Columns = Record<string, [ColumnType, Value]>;

const COLUMNS: Columns = {
  AMOUNT: [decimal(2), 115n],
  "fx.RATE": [decimal(4), 15000n],
  QTY: [{ type: "integer" }, 7n],
  ZERO: [{ type: "integer" }, 0n],
  NOTHING: [{ type: "integer" }, null],
  CURRENCY: [{ type: "text" }, "EUR"],
  BLANK: [{ type: "text" }, null],
  "GICS Sector": [{ type: "text" }, "Energy"],
  ŻÓŁĆ: [{ type: "text" }, "a😀b"],
  DATE: [{ type: "date" }, "2020-02-29"],
  SEEN: [{ type: "timestamp" }, "2020-02-29 13:45:00.500000"],
  ACTIVE: [{ type: "boolean" }, true],
};

export function scopeOf(columns: Columns = COLUMNS): Scope {
  const byName = new Map(Object.entries(columns));
  return {
    names: [...byName.keys()],
    resolve(name, lookup) {
      const column = byName.get(lookup === null ? name : `${lookup}.${name}`);
      return column && { type: column[0], evaluate: () => column[1] };
    },
  };
}

export const truthOf = (text: string, columns?: Columns) => compileCondition(text, scopeOf(columns))(0);

/** The canonical text of an expression's value. */
export function valueOf(text: string, type: ColumnType = { type: "text" }, columns?: Columns): string | null {
  return canonicalText(type, compileValue(text, scopeOf(columns), type)(0));
}

export function thrownBy(run: () => unknown): any {
  try {
    run();
  } catch (thrown) {
    return thrown;
  }
}
