// The checks of a whole file. They are of the rows that would load: none that is rejected, repeated or a deletion.
import { compileAggregated, usesAggregates } from "../expr/aggregates.js";
import { compileCondition, type Scope } from "../expr/compile.js";
import { valueColumns, type CheckSpec, type EntitySpec } from "../spec/entity-spec.js";
import { fileChecksOf } from "../spec/file-checks.js";
import { expressionScope } from "../spec/scope.js";
import { fromCanonical } from "../values/canonical.js";
import { canonicalRows } from "../values/canonical-rows.js";
import { Intent, INTENT_WORD, WORDS } from "../values/fingerprint.js";
import type { RowFormat } from "../values/packed-rows.js";
import { problem, Refusal, type Problem } from "../values/problem.js";
import { selectRows, type JudgedRows } from "./judged-rows.js";

/** A problem for each check that fails. */
export function failedFileChecks(spec: EntitySpec, rows: JudgedRows, format: RowFormat = "record"): Problem[] {
  const checks = fileChecksOf(spec);
  if (checks.length === 0) return [];
  const columns = valueColumns(spec);
  let cells: (string | null)[][] = [];
  let width = 0;
  const scope = expressionScope(spec, {
    column(name) {
      const at = columns.findIndex(({ sqlName }) => sqlName === name);
      width = Math.max(width, at + 1);
      return (row) => fromCanonical(columns[at]!, cells[row]![at]!);
    },
    // A spec is refused if such a check reads a lookup.
    lookup: () => () => null,
  });
  const runners = checks.map((check) => checkRunner(check, scope));

  for (const block of selectRows(rows, "accepted")) {
    cells = canonicalRows(block, format, columns.slice(0, width));
    for (let row = 0; row < cells.length; row++) {
      if (block.fingerprints[row * WORDS + INTENT_WORD] !== Intent.keep) continue;
      for (const runner of runners) runner.add(row, block.lines[row]!);
    }
  }
  return runners.flatMap((runner) => runner.finish() ?? []);
}

/** A `when` with aggregates says whether the check applies to the file. Any other chooses the rows. */
function checkRunner({ name, when, assert, level }: CheckSpec, scope: Scope) {
  const asserted = compileAggregated(assert, scope);
  const applies = when !== undefined && usesAggregates(when) ? compileAggregated(when, scope) : null;
  const takes = when === undefined || applies ? () => true : compileCondition(when, scope);
  const aggregates = [...asserted.aggregates, ...(applies?.aggregates ?? [])];
  let fault: Problem | null = null;

  function failure(what: string, line: number | null = null): Problem {
    const rule = `${assert}${when ? `, when ${when}` : ""}`;
    const details = { line, cause: `fails the check ${name}`, ...(level === "warn" && { level }) };
    return problem("check-failed", `The check ${name} of the whole file fails (${rule}): ${what}`, details);
  }

  function failureOf(error: unknown, line: number | null): Problem {
    if (!(error instanceof Refusal)) throw error;
    return failure(error.message, line);
  }

  return {
    add(row: number, line: number): void {
      try {
        if (!fault && takes(row) === true) for (const aggregate of aggregates) aggregate.add(row);
      } catch (error) {
        fault = failureOf(error, line);
      }
    },
    finish(): Problem | null {
      try {
        if (fault || (applies && applies.holds() !== true) || asserted.holds() !== false) return fault;
      } catch (error) {
        return failureOf(error, null);
      }
      return failure(`${[...new Set(aggregates.map(({ text, inWords }) => `${text} is ${inWords()}`))].join(", ")}.`);
    },
  };
}
