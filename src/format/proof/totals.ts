// Control totals: the exact sum of a column, whatever its rules make of the values afterwards.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { sqlName } from "../../spec/sql-name.js";
import { scaledText } from "../../values/canonical.js";
import { valueParser } from "../../values/parse.js";
import { type Problem, type Refusal, problem } from "../../values/problem.js";
import type { Header, RecordBatch } from "../extract.js";
import { excerpt, fieldText } from "../text/fields.js";
import type { StatedTotal } from "./trailers.js";

export interface Total {
  add(batch: RecordBatch): void;
  /** A mismatch comes with the first value or record that could not be added, since the rows will not be judged. */
  check(stated: StatedTotal): Problem[];
}

/** Finer than any column, so that a value with too many decimals is a problem of its row and not of the total. */
const FINE_SCALE = 40;

function finely(text: string): bigint | null {
  const [, whole, fraction = ""] = /^([-+]?\d{1,60})(?:\.(\d{1,40}))?$/.exec(text) ?? [];
  return whole === undefined ? null : BigInt(whole + fraction.padEnd(FINE_SCALE, "0"));
}

export function createTotal(name: string, spec: EntitySpec, header: Header): Total {
  const wanted = sqlName(name);
  const index = spec.columns.findIndex((each) => each.sqlName === wanted || each.aliases.includes(wanted));
  const column = spec.columns[index];
  const field = column ? header.fieldOf[index]! : header.names.findIndex((each) => sqlName(each) === wanted);
  const label = column?.name ?? excerpt(name);
  const scale = column?.scale ?? 0;
  const toFine = 10n ** BigInt(FINE_SCALE - scale);
  const { decimalMark, impliedDecimals } = column ?? {};
  const parse = valueParser({ type: "decimal", precision: 38, scale, decimalMark, impliedDecimals });
  // The sender added up every digit, also those that `extraDigits` drops.
  const parseFinely = valueParser({ type: "decimal", precision: 38 + FINE_SCALE, scale: FINE_SCALE, decimalMark });
  const codes = new Map(column?.map);
  const stripped = [...(column?.strip ?? "")];
  let units = 0n;
  let fine = 0n;
  let unread = 0;
  let firstUnread: Problem | undefined;

  function addValue(raw: string, line: number): void {
    if (spec.nulls.includes(raw)) return;
    const bare = stripped.reduce((text, character) => text.replaceAll(character, ""), raw).trim();
    const text = codes.has(bare) ? codes.get(bare) : bare;
    if (!text) return;
    const value = parse(text);
    if (typeof value === "bigint") return void (units += value);
    const exact = finely(text) ?? (column?.extraDigits && parseFinely(text));
    if (typeof exact === "bigint") return void (fine += exact);
    unread++;
    const { message, cause } = value as Refusal;
    firstUnread ??= problem("bad-value", message, { line, column: label, value: excerpt(text), cause });
  }

  function check({ total, by, line }: StatedTotal): Problem[] {
    const details = { line, column: label, value: excerpt(total) };
    // A trailer spells numbers as its file does. A manifest's point is always the decimal mark.
    const parsed = parse(total);
    const asFile = typeof parsed === "bigint" ? parsed * toFine : null;
    const stated = by === "trailer" ? (asFile ?? finely(total)) : (finely(total) ?? asFile);
    if (field < 0 || stated === null) {
      const finding =
        field < 0 ? `is of "${label}", which is no column of the file` : `"${details.value}" is not a number`;
      return [problem("manifest-invalid", `The ${by}'s control total ${finding}. Have it corrected.`, details)];
    }
    const sum = units * toFine + fine;
    if (sum === stated) return [];
    const actual = fine === 0n ? scaledText(units, scale) : scaledText(sum, FINE_SCALE).replace(/\.?0+$/, "");
    const advice = firstUnread
      ? `That leaves out ${unread} that cannot be read, the first on line ${firstUnread.line}.`
      : "A value was changed, or rows were lost or added. Ask for the file again.";
    const message = `The ${by} gives ${label} a total of ${details.value}, but its values add up to ${actual}. ${advice}`;
    return [
      problem("hash-mismatch", message, { ...details, cause: "control total" }),
      ...(firstUnread ? [firstUnread] : []),
    ];
  }

  return {
    add(batch) {
      if (field < 0) return;
      batch.lines.forEach((line, record) => addValue(fieldText(batch, record, field), line));
      unread += batch.malformed.length;
      firstUnread ??= batch.malformed[0];
    },
    check,
  };
}
