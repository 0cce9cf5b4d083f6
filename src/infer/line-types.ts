// Finds, at the top of a sample, the lines that are not rows of one table: a header, comments and other record types.
import { UTF8, linesOf } from "../format/bytes/encoding.js";
import { DELIMITERS, splitLine, withoutPadding } from "../format/text/fields.js";
import { lineMatcher } from "../format/text/line-kinds.js";
import type { Line } from "../format/proof/stated-lines.js";
import { groupBy } from "../values/group-by.js";
import { isTyped } from "./shape.js";

export interface RecordType {
  pattern: string;
  lines: number;
  /** Null in fixed-width records. */
  fields: number | null;
}

export interface LineTypes {
  header: Line | null;
  /** Patterns. */
  comments: string[];
  /** Empty, or two or more, in the file's order. */
  types: RecordType[];
}

/** What a spec's `records` would say. */
export interface Filter {
  skip?: string[];
  take?: string[];
}

type Split = Line & { fields: string[] };

const MOST_LINES = 20_000;
const MOST_TYPES = 12;
const COMMENT_MARKS = ["#", "//"];
const HEADER_WORD = /^"?(hdr|header|fhdr?|fhead)(?![a-z])/i;
const HEADER_CODE = /^"?(HEAD|HD|H|FH|0{1,3})(?![A-Za-z])/;

function commonest<Value>(values: Value[]): Value | undefined {
  const counts = new Map<Value, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** A line that starts like a comment and has the table's width may be a row, so none is skipped if one does. */
function commentsIn(lines: Split[]): string[] {
  return COMMENT_MARKS.flatMap((mark) => {
    const marked = lines.filter(({ text }) => text.startsWith(mark));
    const others = lines.filter(({ text }) => !text.startsWith(mark));
    const width = commonest(others.map(({ fields }) => fields.length)) ?? 1;
    const isComment = ({ fields, text }: Split) => fields.length !== width || text.startsWith(`${mark} `);
    const hasNames = marked.some(({ fields, line }) => fields.length === width && line < (others[0]?.line ?? 0));
    const namesAreBelow = width > 1 && others.length > 0 && !others[0]!.fields.some(isTyped);
    return marked.length > 0 && marked.every(isComment) && (!hasNames || width === 1 || namesAreBelow)
      ? `${mark}*`
      : [];
  });
}

/** Each code that starts a line has one number of fields, and not all have the same. */
function delimitedTypes(lines: Split[], delimiter: string): RecordType[] {
  const groups = [...groupBy(lines, ({ fields }) => fields[0]!)];
  const isType = ([code, of]: [string, Split[]]) =>
    /^[A-Z\d][A-Z\d_]{0,9}$/.test(code) && of.every(({ fields }) => fields.length === of[0]!.fields.length);
  const types = groups.map(([code, of]) => ({
    pattern: `${code}${delimiter}*`,
    lines: of.length,
    fields: of[0]!.fields.length,
  }));
  // Short keys and one bad row look much the same, but no key comes again.
  const isRepeated = lines.length > groups.length && (groups.length <= 3 || 2 * groups.length <= lines.length + 2);
  const differ = new Set(types.map(({ fields }) => fields)).size > 1 && types.every(({ fields }) => fields > 1);
  return groups.length <= MOST_TYPES && groups.every(isType) && isRepeated && differ ? types : [];
}

/** Lines of one length, of which the first starts with a character that no other does, as a header would. */
function fixedTypes([first, ...rest]: Split[]): RecordType[] {
  const groups = [...groupBy(rest, ({ text }) => text[0]!)];
  const isAlike =
    first !== undefined && first.text.length >= 20 && rest.every(({ text }) => text.length === first.text.length);
  const hasCodes =
    groups.length > 2 && groups.length < 8 && groups.every(([code]) => /[A-Z\d]/.test(code) && code !== first!.text[0]);
  if (!isAlike || !hasCodes || rest.length < 2 * groups.length || !/^[01AH].*\d{6}/.test(first.text)) return [];
  return [[first.text[0]!, [first]] as const, ...groups].map(([code, of]) => ({
    pattern: `${code}*`,
    lines: of.length,
    fields: null,
  }));
}

/** A column may be named HEADER, and H may be a row's own key, so the line must differ from those below as well. */
function isHeader({ text, fields }: Split, rest: Split[]): boolean {
  const isWhole = fields.length === 1;
  const shapeOf = (line: Pick<Split, "text" | "fields">) =>
    isWhole ? `${line.fields.length} ${line.text.length}` : line.fields.length;
  // The last line may be a trailer.
  const rows = rest.length > 1 ? rest.slice(0, -1) : rest;
  const isOdd = rows.every((row) => shapeOf(row) !== shapeOf({ text, fields }));
  if (HEADER_WORD.test(text)) return fields.some(isTyped) || /\d{6}/.test(text) || (isOdd && !isWhole);

  const code = HEADER_CODE.exec(text)?.[1];
  if (code === undefined || rest.length === 0 || !/\d{4}/.test(text.slice(code.length))) return false;
  if (isWhole) return isOdd && !rest.some((row) => row.text.startsWith(code));
  const codes = new Set(rows.map((row) => row.fields[0]));
  const rowsHaveCodes =
    codes.size < rows.length && codes.size <= MOST_TYPES && ![...codes].some((each) => /^\d$/.test(each!));
  return fields[0] === code && !rest.some((row) => row.fields[0] === code) && (isOdd || rowsHaveCodes);
}

/** The first lines that hold something, and whether they are all that the file has. */
function topLines(head: Buffer, whole: boolean, firstLine: number): { texts: Line[]; isAll: boolean } {
  const texts: Line[] = [];
  for (const { number, start, end } of linesOf(head, UTF8)) {
    if (texts.length === MOST_LINES) return { texts, isAll: false };
    const text = head.toString("utf8", start, end);
    if (withoutPadding(text) !== "") texts.push({ line: firstLine + number - 1, text });
  }
  return { texts: whole ? texts : texts.slice(0, -1), isAll: whole };
}

export function lineTypesIn(head: Buffer, whole: boolean, firstLine: number): LineTypes {
  const { texts, isAll } = topLines(head, whole, firstLine);
  const holding = (delimiter: string) => texts.filter(({ text }) => text.includes(delimiter)).length;
  const delimiter = DELIMITERS.toSorted((a, b) => holding(b) - holding(a))[0]!;
  const isDelimited = 3 * holding(delimiter) > texts.length;
  const split = (text: string) =>
    !isDelimited ? [text] : text.includes('"') ? splitLine(text, delimiter) : text.split(delimiter);
  const all = texts.map((line) => ({ ...line, fields: split(line.text) }));

  // A line within a quoted value may start with anything.
  const comments = all.some(({ text }) => /^[^#/]/.test(text) && text.split('"').length % 2 === 0)
    ? []
    : commentsIn(all);
  const matchers = comments.map(lineMatcher);
  const lines = all.filter(({ text }) => !matchers.some((fits) => fits(text)));
  const header = lines[0] && isHeader(lines[0], lines.slice(1)) ? lines.shift()! : null;
  if (!isDelimited) return { header, comments, types: header ? [] : fixedTypes(lines) };

  // A first line of its own kind names the columns, and a last one is a trailer.
  const isAlone = (line: Split | undefined) => lines.filter(({ fields }) => fields[0] === line?.fields[0]).length === 1;
  const hasNames = isAlone(lines[0]) && !lines[0]!.fields.some(isTyped);
  const hasTrailer = isAll && isAlone(lines.at(-1)) && /^(T|Z|9|FT|EOF|END|FOOT)/i.test(lines.at(-1)!.text);
  return {
    header,
    comments,
    types: delimitedTypes(lines.slice(hasNames ? 1 : 0, hasTrailer ? -1 : undefined), delimiter),
  };
}

/** Of all the samples together. */
export function allTypes(found: LineTypes[]): RecordType[] {
  const types = found.flatMap((each) => each.types);
  return [...groupBy(types, ({ pattern }) => pattern).values()].map((of) => ({
    ...of[0]!,
    lines: of.reduce((sum, { lines }) => sum + lines, 0),
  }));
}

/** Left to itself, it takes the type that has the most lines, padding of nines aside. */
export function filterFor(found: LineTypes[], take: string | undefined): Filter {
  const types = allTypes(found);
  const likely = types.filter(({ pattern }) => pattern !== "9*").sort((a, b) => b.lines - a.lines);
  const taken = take ?? likely[0]?.pattern;
  const others = types
    .map(({ pattern }) => pattern)
    .filter((pattern) => !lineMatcher(taken!)(pattern.slice(0, -1)) && pattern !== taken);
  const comments = [...new Set(found.flatMap(({ comments }) => comments))];
  const skip = taken !== undefined && types.length === 0 ? ["*"] : [...comments, ...others];
  return { take: taken === undefined ? undefined : [taken], skip: skip.length > 0 ? skip : undefined };
}
