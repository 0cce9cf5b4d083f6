// Control totals: the exact sum of a column, whatever its rules make of the values afterwards.
import { type ColumnSpec, type EntitySpec, findColumn } from "../../spec/entity-spec.js";
import { derivedBeforeLookups } from "../../spec/scope.js";
import { looseName, sqlName } from "../../spec/sql-name.js";
import { scaledText } from "../../values/canonical.js";
import { valueParser } from "../../values/parse.js";
import { type Problem, type Refusal, problem } from "../../values/problem.js";
import type { Header, RecordBatch } from "../extract.js";
import { excerpt, fieldText } from "../text/fields.js";
import { cleanserOf } from "./cleansed.js";
import { derivedAmounts } from "./derived-amounts.js";
import type { StatedTotal } from "./stated-lines.js";

export interface Total {
  add(batch: RecordBatch): void;
  /** A mismatch comes with the first value or record that could not be added, since the rows will not be judged. */
  check(stated: StatedTotal[]): Problem[];
  /** How a field's value compares with the sum. A spreadsheet adds up its `rows` before it rounds each for show. */
  compare(field: string, rows: number): "equal" | "rounded" | "different";
}

/** Finer than any column, so that a value with too many decimals is a problem of its row and not of the total. */
const FINE_SCALE = 40;

/** Rounding explains no more than a thousandth of a total. */
const ROUNDED_WITHIN = 1000n;

const abs = (value: bigint): bigint => (value < 0n ? -value : value);

function finely(text: string): bigint | null {
  const [, whole, fraction = ""] = /^([-+]?\d{1,60})(?:\.(\d{1,40}))?$/.exec(text) ?? [];
  return whole === undefined ? null : BigInt(whole + fraction.padEnd(FINE_SCALE, "0"));
}

/** An exact spelling comes first, the spec's before the file's. A total may be of a column that the spec ignores. */
function summedField(name: string, spec: EntitySpec, header: Header): { field: number; column?: ColumnSpec } {
  for (const spell of [String, looseName, sqlName]) {
    const isWanted = (each: string) => spell(each) === spell(name);
    const index = spec.columns.findIndex((column) => [column.name, ...column.aliases].some(isWanted));
    if (index >= 0) return { field: header.fieldOf[index]!, column: spec.columns[index] };
    const field = header.names.findIndex(isWanted);
    if (field >= 0) return { field, column: spec.columns[header.fieldOf.indexOf(field)] };
  }
  return { field: -1 };
}

export function createTotal(name: string, spec: EntitySpec, header: Header): Total {
  const { field, column } = summedField(name, spec, header);
  // A file's own field comes first, as where an export brings the derived column.
  const derived = field < 0 ? findColumn(derivedBeforeLookups(spec), name) : undefined;
  const amounts =
    derived?.type === "integer" || derived?.type === "decimal" ? derivedAmounts(derived, spec, header) : null;
  const label = (derived ?? column)?.name ?? excerpt(name);
  const scale = (derived ?? column)?.scale ?? 0;
  const toFine = 10n ** BigInt(FINE_SCALE - scale);
  const spelt = amounts ? amounts.speltAs : column;
  const { decimalMark, impliedDecimals, stored } = spelt ?? {};
  const statedScale = impliedDecimals ? spelt!.scale! : scale;
  const parse = valueParser({
    type: "decimal",
    precision: 38,
    scale: statedScale,
    decimalMark,
    impliedDecimals,
    stored,
  });
  // The sender added up every digit, also those that `extraDigits` drops.
  const parseFinely = valueParser({ type: "decimal", precision: 38 + FINE_SCALE, scale: FINE_SCALE, decimalMark });
  const cleanse = cleanserOf(spec, spelt);
  const isAbsent = field < 0 && !amounts;
  let units = 0n;
  let fine = 0n;
  let unread = 0;
  let firstUnread: Problem | undefined;

  function addValue(raw: string, line: number): void {
    const text = cleanse(raw);
    if (!text) return;
    const value = parse(text);
    if (typeof value === "bigint") return void (units += value);
    const exact = finely(text) ?? (column?.extraDigits && parseFinely(text));
    if (typeof exact === "bigint") return void (fine += exact);
    unread++;
    const { message, cause } = value as Refusal;
    firstUnread ??= problem("bad-value", message, { line, column: label, value: excerpt(text), cause });
  }

  function addDerived(amount: bigint | Problem): void {
    if (typeof amount === "bigint") return void (units += amount);
    unread++;
    firstUnread ??= amount;
  }

  function asInFile(text: string): bigint | null {
    const parsed = parse(text);
    return typeof parsed === "bigint" ? parsed * 10n ** BigInt(FINE_SCALE - statedScale) : finely(text);
  }

  function compare(raw: string, rows: number): ReturnType<Total["compare"]> {
    const text = cleanse(raw);
    const stated = text === "" ? null : asInFile(text);
    if (!stated) return "different";
    const gap = abs(units * toFine + fine - stated);
    if (gap === 0n) return "equal";
    const isRounding = scale > 0 && 2n * gap <= BigInt(rows) * toFine && gap * ROUNDED_WITHIN <= abs(stated);
    return isRounding ? "rounded" : "different";
  }

  /** A header or trailer spells numbers as its file does. A manifest's point is always the decimal mark. */
  const valueOf = ({ total, by }: StatedTotal): bigint | null =>
    (by === "manifest" ? finely(total) : null) ?? asInFile(total) ?? asInFile(cleanse(total) || total);

  function disagreement([first, ...others]: StatedTotal[]): Problem[] {
    const other = others.find((each) => valueOf(each) !== null && valueOf(each) !== (valueOf(first!) ?? valueOf(each)));
    if (!other) return [];
    const message = `The ${first!.by} gives ${label} a total of ${excerpt(first!.total)}, but the ${other.by} gives ${excerpt(other.total)}. Ask the sender which is right.`;
    return [problem("manifest-invalid", message, { line: other.line, column: label, cause: "totals disagree" })];
  }

  function checkOne(statement: StatedTotal): Problem[] {
    const { total, by, line } = statement;
    const details = { line, column: label, value: excerpt(total) };
    const stated = valueOf(statement);
    if (isAbsent || stated === null) {
      const finding = isAbsent
        ? `is of "${label}", which is no column of the file`
        : `"${details.value}" is not a number`;
      return [problem("manifest-invalid", `The ${by}'s control total ${finding}. Have it corrected.`, details)];
    }
    const sum = units * toFine + fine;
    if (sum === stated) return [];
    const actual = fine === 0n ? scaledText(units, scale) : scaledText(sum, FINE_SCALE).replace(/\.?0+$/, "");
    const read = impliedDecimals
      ? scaledText(stated / 10n ** BigInt(FINE_SCALE - statedScale), statedScale)
      : details.value;
    const advice = firstUnread
      ? `That leaves out ${unread} that cannot be read, the first on line ${firstUnread.line}.`
      : "A value was changed, or rows were lost or added. Ask for the file again.";
    const message = `The ${by} gives ${label} a total of ${read}, but its values add up to ${actual}. ${advice}`;
    return [
      problem("hash-mismatch", message, { ...details, cause: "control total" }),
      ...(firstUnread ? [firstUnread] : []),
    ];
  }

  return {
    add(batch) {
      if (isAbsent) return;
      if (amounts) batch.lines.forEach((_, record) => addDerived(amounts.of(batch, record)));
      else batch.lines.forEach((line, record) => addValue(fieldText(batch, record, field), line));
      unread += batch.malformed.length;
      firstUnread ??= batch.malformed[0];
    },
    check: (stated) => [...disagreement(stated), ...stated.flatMap(checkOne)],
    compare,
  };
}
