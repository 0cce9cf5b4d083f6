// What a spec says of whole rows, in the order that it runs: deletions, lookups, derived columns, checks.
import { compileCondition, compileValue } from "../../expr/compile.js";
import {
  valueColumns,
  type CheckSpec,
  type DerivedSpec,
  type EntitySpec,
  type LookupSpec,
} from "../../spec/entity-spec.js";
import type { Erased } from "../../spec/erased-cells.js";
import { derivedBeforeLookups, expressionScope, usesOf } from "../../spec/scope.js";
import { sqlName } from "../../spec/sql-name.js";
import { canonicalText } from "../../values/canonical.js";
import type { IsoDate } from "../../values/column-type.js";
import { Intent } from "../../values/fingerprint.js";
import { Refusal } from "../../values/problem.js";
import { quoted } from "../../values/text.js";
import type { RowFault } from "../problems/batch-problems.js";
import { NULL, type Cells } from "./cells.js";
import type { RowEraser } from "./erase-rows.js";
import { lookupRunner, type FetchVersions } from "./lookup.js";

/** Takes the faults of a batch's fields, adds its own, and returns them with each row's intent. Erasing lifts none that is `pinned`. */
export type RowLogic = (
  rows: number,
  faults: RowFault[],
  pinned: RowFault[],
) => Promise<{ intents: Uint8Array; faults: RowFault[] }>;

export function rowLogic(
  spec: EntitySpec,
  fileDate: IsoDate,
  cells: Cells,
  fetch: FetchVersions,
  eraser: RowEraser,
): RowLogic {
  const columns = valueColumns(spec);
  const columnOf = (name: string) => columns.find((column) => column.sqlName === name)!;
  const vectorOf = (name: string) => cells.vectors[columns.indexOf(columnOf(name))]!;
  const runners = new Map(spec.lookups.map((lookup) => [lookup.name, lookupRunner(lookup, cells, vectorOf, fetch)]));
  const scope = expressionScope(spec, {
    column: (name) => cells.reader(vectorOf(name)),
    lookup: (lookup, name) => runners.get(lookup)!.reader(name),
  });
  const columnsIn = (text: string) => usesOf(spec, (watched) => compileCondition(text, watched)).columns;
  const keyNames = new Set(spec.key.map((name) => columnOf(name).name));
  let intents = new Uint8Array(0);
  let faults: RowFault[] = [];
  let erased = new Map<number, Erased>();
  /** Rejections wait here until a step ends, so that a row shows every lookup or check that it fails. */
  let settled = 0;

  const isErased = (row: number, kind: keyof Erased, name: string) =>
    erased.size > 0 && !!erased.get(row)?.[kind].includes(name);

  function settle(): void {
    for (; settled < faults.length; settled++) {
      const { row, level, code, column } = faults[settled]!;
      const intent = code === "bad-value" && keyNames.has(column!) ? Intent.keyless : Intent.rejected;
      if (level === "reject") intents[row] = Math.max(intents[row]!, intent);
    }
  }

  /** Evaluates an expression for one row. One that cannot be, such as a division by zero, is that row's problem. */
  function guarded<Result>(evaluate: (row: number) => Result, fault: Pick<RowFault, "code" | "column" | "level">) {
    return (row: number): Result | null => {
      try {
        return evaluate(row);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        faults.push({ ...fault, row, value: null, refusal: error });
        return null;
      }
    };
  }

  function condition(text: string | undefined, level: RowFault["level"] = "reject") {
    return text === undefined
      ? () => true
      : guarded(compileCondition(text, scope), { code: "check-failed", column: null, level });
  }

  function deletions(text: string) {
    const isDeleted = condition(text);
    const needed = new Set([...keyNames, ...columnsIn(text).map((column) => column.name)]);
    return () => {
      for (let row = 0; row < intents.length; row++) if (isDeleted(row)) intents[row] = Intent.delete;
      faults = faults.filter(({ row, column }) => intents[row] !== Intent.delete || needed.has(column!));
    };
  }

  function derivation(derived: DerivedSpec) {
    const vector = vectorOf(derived.sqlName);
    const evaluate = guarded(compileValue(derived.from, scope, derived), {
      code: "bad-value",
      column: derived.name,
      level: "reject",
    });
    return () => {
      for (let row = 0; row < intents.length; row++) {
        if (intents[row] !== Intent.keep || isErased(row, "columns", derived.sqlName)) vector.numbers[row] = NULL;
        // The empty text is NULL here too, so that an export loads back to the same rows.
        else cells.put(vector, row, nullIfEmpty(evaluate(row)));
      }
      settle();
    };
  }

  function lookingUp(lookup: LookupSpec) {
    const runner = runners.get(lookup.name)!;
    const applies = condition(lookup.when);
    const column = columnOf(lookup.on[0]!.ours).name;
    return async () => {
      const misses = await runner.run(
        intents.length,
        (row) => intents[row] === Intent.keep && !isErased(row, "lookups", lookup.name) && applies(row) === true,
      );
      if (lookup.missing === "allow") return;
      for (const row of misses) {
        const key = runner.keyOf(row);
        const named = lookup.on.map(({ theirs }, i) => `${theirs.name} ${quoted(key[i]!)}`).join(" and ");
        const when = lookup.asOf === "latest" ? "" : ` as of ${runner.dateOfRow(row) ?? fileDate}`;
        const refusal = new Refusal(`not in ${lookup.entity}`, `${lookup.entity} has no row with ${named}${when}.`);
        faults.push({ row, code: "no-parent", column, value: key.join(", "), refusal, level: lookup.missing });
      }
    };
  }

  function checking({ name, when, assert, level }: CheckSpec) {
    const [applies, holds] = [condition(when, level), condition(assert, level)];
    const used = [...new Set([assert, when].flatMap((text) => (text ? columnsIn(text) : [])))].map((column) => {
      const read = cells.reader(vectorOf(column.sqlName));
      return { name: column.name, text: (row: number) => canonicalText(column, read(row)) };
    });
    const rule = `${assert}${when ? `, when ${when}` : ""}`;
    return () => {
      for (let row = 0; row < intents.length; row++) {
        if (intents[row] !== Intent.keep || isErased(row, "checks", name)) continue;
        if (applies(row) !== true || holds(row) !== false) continue;
        const values = used.map(
          (column) => `${column.name} is ${column.text(row) === null ? "NULL" : quoted(column.text(row)!)}`,
        );
        const refusal = new Refusal(
          `fails the check ${name}`,
          `The check ${name} fails (${rule})${values.length > 0 ? ": " : ""}${values.join(", ")}.`,
        );
        faults.push({
          row,
          code: "check-failed",
          column: used[0]?.name ?? null,
          value: used[0]?.text(row) ?? null,
          refusal,
          level,
        });
      }
    };
  }

  const early = derivedBeforeLookups(spec);
  const steps: (() => void | Promise<void>)[] = [
    ...(spec.deleteWhen === undefined ? [] : [deletions(spec.deleteWhen)]),
    settle,
    ...early.map(derivation),
    () => void (erased = eraser.byLookups(intents.length)),
    ...spec.lookups.map(lookingUp),
    settle,
    ...spec.derive.filter((derived) => !early.includes(derived)).map(derivation),
    ...spec.checks.filter(({ ofFile }) => !ofFile).map(checking),
    settle,
  ];

  return async (rows, fieldFaults, pinned) => {
    [intents, erased, settled] = [new Uint8Array(rows), eraser.byKey(rows), 0];
    const stands = ({ row, column }: RowFault) => !erased.has(row) || !isErased(row, "columns", sqlName(column!));
    faults = fieldFaults.filter(stands).concat(pinned);
    for (const step of steps) await step();
    return { intents, faults };
  };
}

const nullIfEmpty = <Type>(value: Type) => (value === "" ? null : value);
