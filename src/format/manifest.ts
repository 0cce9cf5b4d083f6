// The manifest line: ENTITY|DATE|COUNT|HASH.
import type { IsoDate } from "../values/column-type.js";
import { parseIsoDate } from "../values/dates.js";
import { type Feed, feedName, parseFeed } from "../values/feed.js";
import { type Problem, problem } from "../values/problem.js";
import { slotInWords } from "../values/slot.js";
import { datesInWords } from "../values/words.js";
import { type Encoding, linesOf } from "./bytes/encoding.js";
import type { Manifest, ManifestHash } from "./extract.js";
import { DELIMITERS, excerpt, splitLine, withoutPadding } from "./text/fields.js";

/** How many lines may come before the manifest or the column-name row, that line included. */
export const SEARCHED_LINES = 50;
const LONGEST_MANIFEST = 16_384;
const DATE_SHAPE = /^\d{4}-?\d\d-?\d\d(\s*\.\.\s*\d{4}-?\d\d-?\d\d)?(\s*#\s*\d+)?$/;

export interface ManifestLine {
  fields: string[];
  line: number;
  /** Where the bytes after its whole line break start. */
  bodyStart: number;
}

/** The fields of a line that is a manifest, well formed or not. */
function manifestFields(text: string, isKnown: (entity: string) => boolean): string[] | null {
  // A spreadsheet pads the line with its own separator, and quotes the whole of it if it took it for one cell.
  const bare = withoutPadding(text).replace(/^"([^"]*)"$/, "$1");
  for (const delimiter of DELIMITERS) {
    const fields = splitLine(bare, delimiter).map((field) => field.trim());
    while (fields.at(-1) === "") fields.pop();
    if (fields.length < 2 || splitLine(text, delimiter).length + fields.length < 5) continue;
    const [feed = "", date = "", count = ""] = fields;
    if (isKnown(parseFeed(feed).entity) || (DATE_SHAPE.test(date) && /^\d+$/.test(count))) return fields;
  }
  return null;
}

function* headLines(head: Buffer, encoding: Encoding): Generator<{ text: string; line: number; next: number }> {
  for (const { number, start, end, next } of linesOf(head, encoding)) {
    if (number > SEARCHED_LINES) return;
    const text = encoding.decodeLoosely(head.subarray(start, Math.min(end, start + LONGEST_MANIFEST)));
    yield { text, line: number, next };
  }
}

/** Whether only blank lines come before this one. */
export function isFirstLine(head: Buffer, encoding: Encoding, line: number): boolean {
  return [...headLines(head, encoding)].slice(0, line - 1).every(({ text }) => withoutPadding(text) === "");
}

export function findManifest(
  head: Buffer,
  encoding: Encoding,
  isKnown: (entity: string) => boolean,
): ManifestLine | null {
  for (const { text, line, next } of headLines(head, encoding)) {
    const fields = manifestFields(text, isKnown);
    if (fields) return { fields, line, bodyStart: next };
  }
  return null;
}

/** Reads `DATE` or `FROM..TO`, either of which may end in a number: `20261201#3`. */
export function parseDates(text: string): { from: IsoDate; date: IsoDate; sequence?: number } | null {
  const number = /#\s*(\d{1,15})\s*$/.exec(text);
  const [from, date = from, ...more] = text.slice(0, number?.index).split("..").map(parseIsoDate);
  if (!from || !date || from > date || more.length > 0) return null;
  return { from, date, ...(number && { sequence: Number(number[1]) }) };
}

function parseHash(text: string): ManifestHash | null {
  const [, column, total] = /^sum:(.+)=([^=]*\d[^=]*)$/i.exec(text.slice(0, 300)) ?? [];
  if (column && total) return { kind: "sum", column: column.trim(), total: total.trim() };
  const [, prefix, hex] = /^(?:(xxh64|sha256|hmac):)?([0-9a-f]{16}|[0-9a-f]{64})$/.exec(text.toLowerCase()) ?? [];
  if (!hex) return null;
  const kind = hex.length === 16 ? "xxh64" : prefix === "hmac" ? "hmac" : "sha256";
  return (prefix ?? kind) === kind ? { kind, hex } : null;
}

/** With no problems, the manifest is whole. */
export function parseManifest(
  fields: string[],
  line: number | null,
): { manifest: Partial<Manifest>; problems: Problem[] } {
  const [feedText = "", dateText = "", countText = "", hashText = "", ...more] = fields;
  const problems: Problem[] = [];
  const refuse = (part: string, text: string, expected: string): void => {
    const value = excerpt(text);
    const found = text === "" ? `The manifest has no ${part}` : `The manifest's ${part} is "${value}"`;
    problems.push(problem("manifest-invalid", `${found}. ${expected}`, { line, value, cause: `bad ${part}` }));
  };

  const feed = parseFeed(feedText);
  if (feed.entity === "" || feed.source === "") refuse("entity", feedText, "Write ENTITY or ENTITY@SOURCE.");
  const dates = parseDates(dateText);
  if (!dates)
    refuse("date", dateText, "Write a real date as YYYYMMDD or YYYY-MM-DD, or a range FROM..TO, earlier date first.");
  const count = /^0*\d{1,15}$/.test(countText) ? Number(countText) : null;
  if (count === null) refuse("count", countText, "Write the number of data records, in digits only.");
  const hash = parseHash(hashText);
  if (hashText !== "" && !hash) {
    refuse(
      "hash",
      hashText,
      "Write 16 hex digits (XXH64), 64 hex digits (SHA-256), sum:COLUMN=TOTAL, hmac: and 64 hex digits, or nothing.",
    );
  }
  if (more.length > 0) refuse("fifth field", more.join("|"), "A manifest is ENTITY|DATE|COUNT|HASH and no more.");
  return { manifest: { ...(feed.entity === "" ? {} : feed), ...dates, count, hash, line }, problems };
}

/** What a writer must know of a file beforehand. */
export type ManifestHeading = Feed & { from?: IsoDate; date: IsoDate; sequence?: number | null };

/** The first three fields of a manifest. */
export function formatManifest({ from, date, sequence, ...feed }: ManifestHeading, count: number): string[] {
  const dates = slotInWords({ date: datesInWords(from, date), sequence });
  return [feedName(feed), dates.replaceAll("-", ""), String(count)];
}
