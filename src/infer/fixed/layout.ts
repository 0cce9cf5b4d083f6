// A sample of fixed-width records: its columns' places, and its lines cut at them.
import { UTF8, linesOf } from "../../format/bytes/encoding.js";
import { recordCutter } from "../../format/mainframe/fields.js";
import { bytesOfLine, codePageOf } from "../../format/mainframe/record-lines.js";
import { cutLine } from "../../format/text/fixed-width.js";
import { unpunched } from "../../values/parsers/stored.js";
import type { SampleOptions } from "../sample.js";
import type { Head, Shape } from "../shape.js";
import { type FixedLayout, placesInLines, placesInRecords, placesUnderNames } from "./places.js";

const SAMPLED_CHARACTERS = 2 ** 18;
const RULE = /^[- ]+$/;

/** Those that hold something. The last of a head may be cut, and the last of a file a trailer. */
function topLines({ head }: Head): { text: string; start: number; next: number; number: number }[] {
  const lines = [];
  for (const { start, end, next, number } of linesOf(head, UTF8)) {
    const text = head.toString("utf8", start, end);
    if (start > SAMPLED_CHARACTERS && lines.length > 20) break;
    if (text.trim() !== "") lines.push({ text, start, next, number });
  }
  return lines;
}

/** `first` is a row. A record's own key may start like a trailer, but then others start so too. */
export function isTrailerLine(text: string, first: string): boolean {
  const code = /^(TRL|TLR|TRAILER|EOF|END|FOOT|T(?![A-Za-z])|9{2,})/.exec(text)?.[1];
  return (
    code !== undefined && text[0] !== first[0] && (code.length > 1 || text.trimEnd().length < first.trimEnd().length)
  );
}

/** `shape` is what the lines are without places. Null where they are not in columns. */
export function fixedLayoutOf(top: Head, shape: Shape, options: SampleOptions): FixedLayout | null {
  if (shape.width > 1 && options.recordLength === undefined) return null;
  const lines = topLines(top).map(({ text }) => text);
  if (lines.length > 1 && (!top.whole || isTrailerLine(lines.at(-1)!, lines[0]!))) lines.pop();
  if (options.recordLength !== undefined) {
    const page = codePageOf(options.encoding ?? "utf-8");
    const records = lines.map((line) => bytesOfLine(line, page));
    return { places: placesInRecords(lines, records), hasNames: false };
  }
  const [first = "", ...rest] = lines;
  const hasNames = options.header ?? (!/\d{2}/.test(first) && rest.some((line) => /\d/.test(line)));
  // With no digits to tell names from a record, the admin must say which the first line is.
  if (!hasNames && shape.names !== null && !/\d/.test(first)) return null;
  const rows = rest.filter((line) => !RULE.test(line));
  const places = hasNames ? placesUnderNames(first, rows) : placesInLines(lines);
  return places && { places, hasNames };
}

/** A stored number comes out in plain digits. */
export function lineCutter({ places }: FixedLayout, { recordLength, encoding = "utf-8" }: SampleOptions) {
  const columns = places.map(({ stored, ...position }) => ({ type: "integer" as const, stored, position }));
  if (recordLength !== undefined) return recordCutter(columns, encoding);
  const plain = (text: string) => (unpunched(text) ?? text).replace(/^(-?)0+\B/, "$1");
  return (line: string) => cutLine(line, columns).map((text, at) => (places[at]!.stored ? plain(text) : text));
}

export function fixedShape(top: Head, firstLine: number, fixed: FixedLayout, options: SampleOptions): Shape | null {
  const [first] = topLines(top);
  if (!first) return null;
  const { length: width } = fixed.places;
  const names = fixed.hasNames ? lineCutter(fixed, options)(first.text) : null;
  const [start, line] = names ? [first.next, firstLine + first.number] : [first.start, firstLine + first.number - 1];
  return { delimiter: "|", names, width, paddedWidth: width, titles: [], start, line };
}
