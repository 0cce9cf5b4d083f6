// A document's rows as batches. Their bytes are lines of comma-separated values, so they are judged like any others.
import { type Problem, problem } from "../../values/problem.js";
import { CHUNK_BYTES } from "../bytes/content.js";
import type { RecordBatch } from "../extract.js";
import { MOST_MALFORMED } from "../text/batcher.js";
import { detailsOf } from "../text/fields.js";
import { originOf } from "./advice.js";
import type { DocumentSpec } from "./places.js";
import type { Flaw } from "./syntax.js";
import { badBytesIn } from "./text-stream.js";
import type { Row } from "./walker.js";

const COMMA = 0x2c;
const QUOTE = 0x22;
const SPACE = 0x20;
const LF = 0x0a;
const NEEDS_QUOTES = /[",\r\n]|^[ \t]|[ \t]$/;
const NOT_TEXT = /[\0\p{Cs}]/u;

export interface Batching {
  spec: DocumentSpec;
  /** Why bytes are not text, and what to do. */
  badBytes: Flaw;
  /** How many malformed records are described in full. */
  described: number;
}

const fieldOf = (text: string): string => (NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

/** Returns where the field ends, or -1 for a value that is not text. Most are short ASCII, which this copies itself. */
function writeField(bytes: Buffer, start: number, text: string): number {
  const { length } = text;
  let at = 0;
  for (; at < length; at++) {
    const code = text.charCodeAt(at);
    if (code <= COMMA ? code === COMMA || code === QUOTE || code < SPACE : code > 0x7f) break;
    bytes[start + at] = code;
  }
  if (at === length && (length === 0 || (bytes[start] !== SPACE && bytes[start + at - 1] !== SPACE))) return start + at;
  return NOT_TEXT.test(text) ? -1 : start + bytes.write(fieldOf(text), start);
}

function textFlaw({ values }: Row, { spec, badBytes }: Batching): Flaw {
  const at = values.findIndex((value) => NOT_TEXT.test(value ?? ""));
  const { name: column } = spec.columns[at]!;
  if (badBytesIn(values[at]!) >= 0) return { ...badBytes, column };
  const cause = values[at]!.includes("\0") ? "NUL" : "half a character";
  const what = cause === "NUL" ? "a NUL character" : "half of a surrogate pair";
  return {
    code: "encoding",
    column,
    cause,
    message: `It holds ${what}, which no text may. Have the sender remove it.`,
  };
}

const shown = (text = ""): string => text.replace(/\p{Cs}/gu, "\ufffd");

export function createBatcher(batching: Batching): (rows: Row[]) => Generator<RecordBatch> {
  const width = batching.spec.columns.length;
  const path = batching.spec.records?.path ?? null;
  let bytes = Buffer.allocUnsafeSlow(2 * CHUNK_BYTES);
  let described = 0;

  function problemOf(row: Row, { code, message, record, ...details }: Flaw): Problem {
    const { line } = row;
    if (described++ >= batching.described) return problem(code, details.cause!, { ...details, line });
    const fields = row.values.map(shown);
    const texts = record === undefined ? detailsOf(fields.map(fieldOf).join(), fields) : detailsOf(shown(record), []);
    const place = originOf(row, batching.spec);
    return problem(code, shown(place + message), { ...details, line, ...(record ? { record: texts.record } : texts) });
  }

  /** Returns where the row ends, or -1. */
  function writeRow(values: Row["values"], start: number, bounds: Int32Array, first: number): number {
    let end = (bounds[first] = start - 1);
    for (let field = 0; field < width; field++) {
      const text = values[field] ?? "";
      const needed = end + 3 * text.length + 4;
      if (needed > bytes.length) bytes = Buffer.concat([bytes], 2 * needed);
      end = bounds[first + field + 1] = writeField(bytes, end + 1, text);
      if (end < 0) return -1;
      bytes[end] = COMMA;
    }
    bytes[end] = LF;
    return end + 1;
  }

  return function* (rows) {
    for (let next = 0; next < rows.length;) {
      const room = Math.min(rows.length - next, Math.ceil(CHUNK_BYTES / width));
      const [lines, numbers, starts] = [new Int32Array(room), new Int32Array(room), new Int32Array(room)];
      const bounds = new Int32Array(room * (width + 1));
      const malformed: Problem[] = [];
      let [kept, size, isRenumbered] = [0, 0, false];
      while (next < rows.length && kept < room && size < CHUNK_BYTES && malformed.length < MOST_MALFORMED) {
        const row = rows[next++]!;
        const end = row.flaw ? -1 : writeRow(row.values, size, bounds, kept * (width + 1));
        if (end < 0) {
          malformed.push(problemOf(row, row.flaw ?? textFlaw(row, batching)));
          continue;
        }
        isRenumbered ||= row.line !== row.startLine;
        numbers[kept] = row.number;
        starts[kept] = row.startLine;
        lines[kept++] = row.line;
        size = end;
      }
      yield {
        bytes: bytes.subarray(0, size),
        lines: lines.subarray(0, kept),
        bounds: bounds.subarray(0, kept * (width + 1)),
        width,
        quote: QUOTE,
        malformed,
        ...(isRenumbered && { origins: { path, numbers, lines: starts } }),
      };
    }
  };
}
