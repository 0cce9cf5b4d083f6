// Records of bytes, cut into fields and handed on in the same batches as delimited ones.
import { isAscii } from "node:buffer";
import { isEbcdic } from "../../spec/ebcdic.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { type Problem, problem } from "../../values/problem.js";
import type { RecordBatch } from "../extract.js";
import { rowWriter } from "../row-text.js";
import { type BatchOptions, MOST_MALFORMED } from "../text/batcher.js";
import { detailsOf, endOf, excerpt, isBlank, startOf, tokenText } from "../text/fields.js";
import { NONE, PLAIN_QUOTE, type Tokens } from "../text/tokenizer.js";
import { MOST_ADDED, MOST_PER_BYTE, NOT_TEXT, fieldWriter, recordCutter } from "./fields.js";
import { looksEbcdic } from "./looks-ebcdic.js";
import { codePageOf, putRecord } from "./record-lines.js";

const PIPE = 0x7c;
const BATCH_BYTES = 2 ** 18;
/** In place of a column's index: the whole record is at fault. */
const ALL_ZEROS = -1;

function textAdvice(record: Buffer, { encoding, file }: EntitySpec): string {
  if (isEbcdic(encoding) && isAscii(record))
    return `The record reads as ASCII. Have the file sent in binary mode, or remove "encoding" from ${file}.`;
  if (!isEbcdic(encoding) && looksEbcdic(record))
    return `The record looks like EBCDIC. Put its code page in ${file}, such as "encoding: cp037".`;
  return `If it is a number, give the column "stored: packed" or "stored: binary". Otherwise check its position, and "recordLength" and "encoding" in ${file}.`;
}

/** Takes tokens whose lines stand for records. */
export function createRecordBatcher({ spec, described }: BatchOptions): (tokens: Tokens) => Iterable<RecordBatch> {
  const { columns, encoding } = spec;
  const page = codePageOf(encoding);
  const writers = columns.map((column) => fieldWriter(column, encoding));
  const mostBytes = columns.reduce((sum, { position }) => sum + MOST_PER_BYTE * position!.width + MOST_ADDED, 0);
  const bytes = Buffer.alloc(BATCH_BYTES + mostBytes);
  const bounds = new Int32Array(2 * (BATCH_BYTES + columns.length + 1));
  const lines = new Int32Array(BATCH_BYTES);
  const record = Buffer.alloc(spec.recordLength!);
  // A share may give a file its full size at once, and fill it in later.
  const zeros = columns.every(({ stored }) => stored === "binary") ? null : Buffer.alloc(record.length);
  const [cut, asRow] = [recordCutter(columns, encoding), rowWriter("|")];
  let made = 0;

  function problemOf(text: string, line: number, field: number): Problem {
    const cause = field === ALL_ZEROS ? "NUL" : `not ${encoding}`;
    if (made++ >= described) return problem("encoding", cause, { line, cause });
    const fields = cut(text);
    const details = { line, cause, ...detailsOf(asRow(fields).slice(0, -1), fields) };
    if (field === ALL_ZEROS)
      return problem(
        "encoding",
        "Every byte of the record is zero. Its copy may never have finished: ask for it again.",
        details,
      );
    const value = excerpt(fields[field]!);
    const message = `${value} is not text in ${encoding}. ${textAdvice(record, spec)}`;
    return problem("encoding", message, { ...details, column: columns[field]!.name, value });
  }

  return function* (tokens) {
    for (let index = 0; index < tokens.count;) {
      const malformed: Problem[] = [];
      let [size, count, quote] = [0, 0, NONE];
      for (; index < tokens.count && size < BATCH_BYTES && malformed.length < MOST_MALFORMED; index++) {
        if (isBlank(tokens, index, NONE)) continue;
        putRecord(page, tokens.bytes, startOf(tokens, index), endOf(tokens, index), record);
        const first = count * (writers.length + 1);
        let end = size;
        let field = record[0] === 0 && record.at(-1) === 0 && zeros?.equals(record) ? ALL_ZEROS : 0;
        bounds[first] = size - 1;
        for (; field >= 0 && field < writers.length; field++) {
          const start = end;
          if ((end = writers[field]!(record, bytes, start)) === NOT_TEXT) break;
          if (end > start && bytes[start] === PLAIN_QUOTE) quote = PLAIN_QUOTE;
          bounds[first + field + 1] = end;
          bytes[end++] = PIPE;
        }
        if (field < writers.length) malformed.push(problemOf(tokenText(tokens, index), tokens.lines[index]!, field));
        else [lines[count++], size] = [tokens.lines[index]!, end];
      }
      yield {
        bytes: bytes.subarray(0, size),
        bounds: bounds.subarray(0, count * (writers.length + 1)),
        lines: lines.subarray(0, count),
        width: writers.length,
        quote,
        malformed,
      };
    }
  };
}
