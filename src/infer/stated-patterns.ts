// Turns a sample's header and trailer lines into patterns.
import { withoutPadding } from "../format/text/fields.js";
import { formatDate } from "../values/date-format.js";
import { dateInLine, LINE_DATE_FORMATS } from "./file-name.js";
import { isSum } from "./number-profile.js";

/** A column's total over the file's rows, with its decimal mark. */
interface ColumnSum {
  name: string;
  mark: "." | ",";
  sum: number;
}

/** What a line's numbers may stand for. */
export interface Facts {
  rows: number;
  /** The lines of other record types, by their patterns. */
  others: Map<string, number>;
  sums: ColumnSum[];
  /** From the file's name or manifest. */
  date: string | undefined;
}

export interface StatedLine {
  text: string;
  fields: string[];
}

/** Only such a line is taken to count more than the rows. */
const COUNTS_LINES = /^\W*(trailer|trl|tlr|footer|eof|hdr|header|[THZ9]+)(?![a-z])|count|records|lines/i;
/** That need not always be the date that the file is for. */
const SAYS_WHEN_WRITTEN = /creat|generat|print|export|extract|\brun\b/i;
/** Stands for the date while the other numbers are read. */
const DATE_MARK = "\0";

/** A line's text, with its numbers at the odd places. A comma is part of a number only inside a field. */
export function partsOf({ fields, text }: StatedLine): string[] {
  const number = fields.some((field) => /\d,\d/.test(field)) ? /(-?\d+(?:[.,]\d+)*)/ : /(-?\d+(?:\.\d+)*)/;
  return withoutPadding(text).trim().split(number);
}

function countIn(text: string): number {
  return /^\d{1,3}([.,]\d{3})+$|^\d+$/.test(text) ? Number(text.replace(/\D/g, "")) : NaN;
}

/** The placeholder of a number that counts the rows, and with `loosely` perhaps other lines too. */
export function countOf(number: string, { rows, others }: Pick<Facts, "rows" | "others">, loosely: boolean) {
  const more = countIn(number) - rows;
  if (more === 0) return "{count}";
  if (!loosely) return undefined;
  const otherLines = [...others.values()].reduce((sum, lines) => sum + lines, 0);
  const ofAll = otherLines > 0 && more >= otherLines;
  const extra = ofAll ? more - otherLines : more;
  if (!(extra >= 0 && extra <= 3)) return undefined;
  return `{${["count", ...(ofAll ? others.keys() : []), ...(extra > 0 ? [extra] : [])].join("+")}}`;
}

/** The file's date as the line spells it. Where nothing else dates the file, the line's first date. */
function dateIn(text: string, date: string | undefined, mayGiveDate: boolean) {
  if (date === undefined) return mayGiveDate ? dateInLine(text) : null;
  if (SAYS_WHEN_WRITTEN.test(text)) return null;
  for (const format of LINE_DATE_FORMATS) {
    const spelt = formatDate(date, format);
    const at = text.indexOf(spelt);
    if (at >= 0 && !/\d/.test(text.charAt(at - 1))) return { format, spelt, date };
  }
  return null;
}

/** Each number becomes the date, the count or the total that it equals, else `*`. */
export function statedPatterns(lines: StatedLine[], facts: Facts, isHeader = false): string[] {
  let counted = false;
  return lines.map((line) => {
    const date = dateIn(line.text, facts.date, isHeader);
    const parts = partsOf({ ...line, text: date ? line.text.replace(date.spelt, DATE_MARK) : line.text });
    const numbers = parts.filter((_, at) => at % 2 === 1);
    const sumOf = (number: string) => facts.sums.find((sum) => isSum(number, sum) && !/[{}]/.test(sum.name));
    // A header's small numbers are mostly versions and serial numbers.
    const mayCount = !isHeader || facts.rows >= 20;
    const isExact = numbers.some((number) => countOf(number, facts, false));
    const loosely = !isExact && COUNTS_LINES.test(line.text);
    const placeholderOf = (number: string): string => {
      const count = !counted && mayCount && countOf(number, facts, loosely && !sumOf(number));
      if (count) return ((counted = true), count);
      return mayCount && sumOf(number) ? `{sum:${sumOf(number)!.name}}` : "*";
    };
    const pieces = parts.map((part, at) => {
      if (at % 2 === 0) return part.replace(/[{}]/g, "*");
      const isRecordType = at === 1 && parts[0] === "" && /^(0+|9+)$/.test(part) && parts[2] !== "";
      return isRecordType ? part : placeholderOf(part);
    });
    const pattern = pieces.join("").replace(DATE_MARK, `{date:${date?.format}}`);
    // What follows a number that changes, such as the rest of a date, may change too.
    return pattern.replace(/\*[^{}]*$/, "*").replace(/(?<!\{[^}]*)\*[^{]*\*/g, "*");
  });
}

/** A number that equals a total by chance in one sample does not in the others. */
export function sharedPatterns(samples: string[][]): string[] {
  return (samples.at(-1) ?? []).map((pattern, index) => {
    const pieces = (text = "") => text.split(/(\{[^}]*\}|[|,;\t])/);
    const [own, others] = [pieces(pattern), samples.map((patterns) => pieces(patterns[index]))];
    const differs = own.findIndex((piece, at) => others.some((other) => other[at] !== piece));
    if (others.every((other) => other.join("") === pattern)) return pattern;
    return `${own.slice(0, differs < 0 ? undefined : differs).join("")}*`.replace(/\*+$/, "*");
  });
}
