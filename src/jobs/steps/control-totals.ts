// Holds an extract against the source's own count and sums.
import type { Cell, ResultBatch } from "../../db/database.js";
import { sqlName } from "../../spec/sql-name.js";
import { scaledText } from "../../values/canonical.js";
import { plural } from "../../values/words.js";
import { StepFailure } from "../step-failure.js";

/** The control query's one row. */
interface ControlRow {
  names: string[];
  cells: Cell[];
}

interface Total {
  name: string;
  field: number;
  expected: string;
  /** In units of `10 ** -SCALE`. */
  sum: bigint;
  magnitude: bigint;
}

/** More decimals than any column has, so that no sum is rounded. */
const SCALE = 60;
const NUMBER = /^([+-]?\d*)(?:\.(\d*))?$/;
/** A sum of doubles is good to about this share of its terms. */
const DOUBLE_PRECISION = 10n ** 15n;

function unitsOf(text: string, name: string): bigint {
  const [, whole, fraction = ""] = NUMBER.exec(text) ?? [];
  if (whole === undefined) throw new StepFailure(`control sums ${name}, which holds something that is not a number.`);
  return BigInt(whole + fraction.padEnd(SCALE, "0").slice(0, SCALE));
}

/** A sum is of the column that it is named for, or else of the one in its own `sum(…)`. */
function totalsOf(control: ControlRow, countAt: number, query: string, names: string[]): Total[] {
  const fields = names.map(sqlName);
  const sums = control.names.flatMap((name, at) => (at === countAt ? [] : [{ name, cell: control.cells[at] }]));
  const summed = [...query.matchAll(/\bsum\s*\(\s*(?:\w+\.)?([^()]*)/gi)].map((match) => match[1]!);
  return sums.map(({ name, cell }, index) => {
    const candidates = [
      name,
      sqlName(name).replace(/^(sum|total)_/, ""),
      summed.length === sums.length ? summed[index]! : "",
    ];
    const field = candidates.map((candidate) => fields.indexOf(sqlName(candidate))).find((at) => at >= 0);
    if (field !== undefined) return { name: names[field]!, field, expected: cell ?? "0", sum: 0n, magnitude: 0n };
    throw new StepFailure(
      "control gives a sum that is named for no column of the extract. " +
        "Give the count first, then name each sum for its column, as in sum(amount) as amount.",
      { cause: new Error(`Its name is "${name}".`) },
    );
  });
}

/** Passes the rows on, and throws after the last if they differ. With `doubles`, the source's sums may be inexact. */
export async function* checkedAgainst(
  control: ControlRow | null,
  source: { query: string; names: string[]; doubles: boolean },
  batches: AsyncIterable<ResultBatch>,
): AsyncIterable<ResultBatch> {
  if (!control) throw new StepFailure("control returned no row. It must give the count, then any sums.");
  const countAt = Math.max(
    0,
    control.names.findIndex((name) => /^count(_\d+)?$/.test(sqlName(name))),
  );
  const totals = totalsOf(control, countAt, source.query, source.names);
  let count = 0;
  for await (const batch of batches) {
    const { rows } = batch;
    count += rows.length;
    for (const total of totals) {
      for (const row of rows) {
        const units = unitsOf(row[total.field] ?? "0", total.name);
        total.sum += units;
        total.magnitude += units < 0n ? -units : units;
      }
    }
    yield batch;
  }

  const stated = control.cells[countAt];
  if (!stated || Number(stated) !== count) {
    // What is taken for the count is a total if the query has them in the wrong order.
    throw new StepFailure(`The extract has ${plural(count, "row")}, which differs from the source's control count.`, {
      cause: new Error(`That is ${stated ?? "NULL"}. control must give the count first, then any sums.`),
    });
  }
  for (const { name, expected, sum, magnitude } of totals) {
    const slack = source.doubles && expected.includes(".") ? magnitude / DOUBLE_PRECISION : 0n;
    const difference = unitsOf(expected, name) - sum;
    if (difference > slack || -difference > slack) {
      throw new StepFailure(`The extract's sum of ${name} differs from the source's control total.`, {
        cause: new Error(`It is ${scaledText(sum, SCALE).replace(/\.?0*$/, "")}, and the source gives ${expected}.`),
      });
    }
  }
}
