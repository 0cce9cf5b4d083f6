// Fixed-width records, cut into fields and handed on in the same batches as delimited ones.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import type { IsoDate } from "../../values/column-type.js";
import type { Problem } from "../../values/problem.js";
import { characterCount, skipCharacters } from "../../values/text.js";
import type { RecordBatch } from "../extract.js";
import { type BatchOptions, MOST_MALFORMED, malformedProblems, textFlaw } from "./batcher.js";
import { mayLack } from "./columns.js";
import { detailsOf, endOf, isBlank, startOf } from "./fields.js";
import { NONE, type Tokens } from "./tokenizer.js";

const PIPE = 0x7c;
const BATCH_BYTES = 2 ** 18;

export function isFixedWidth(spec: EntitySpec): boolean {
  return spec.columns.some((column) => column.position !== undefined);
}

/** Where the last column ends. */
export function recordLength({ columns, ignored = [] }: EntitySpec): number {
  return Math.max(...[...columns, ...ignored].map(({ position }) => position!.start - 1 + position!.width));
}

export function cutLine(text: string, columns: Pick<ColumnSpec, "position">[]): string[] {
  return columns.map(({ position }) => {
    const start = skipCharacters(text, 0, position!.start - 1);
    return text.slice(start, skipCharacters(text, start, position!.width)).trim();
  });
}

/** Editors drop the spaces that end a line, so it may end early, but not within a number or a date. */
function lengthFault(text: string, spec: EntitySpec, date: IsoDate, fullLength: number): string | null {
  const length = characterCount(text.trimEnd());
  if (length > fullLength && spec.extraColumns === "refuse") {
    if (length >= 2 * fullLength)
      return `The line has ${length} characters, but the spec's columns end at ${fullLength}. If it is several records with no line ends, put their "recordLength" in ${spec.file}. If the rest is filler, put "extraColumns: ignore" there.`;
    return `The record has ${length} characters, but the spec's columns end at ${fullLength}. If the rest is filler, put "extraColumns: ignore" in ${spec.file}.`;
  }
  return cutFault(text, spec.columns, date);
}

/** Why a line that ends within one of these columns is not whole, if it is not. */
export function cutFault(text: string, columns: ColumnSpec[], date: IsoDate): string | null {
  const length = characterCount(text.trimEnd());
  if (characterCount(text) > length) return null;
  const cut = columns.find(
    ({ position }) => position!.start <= length && length < position!.start + position!.width - 1,
  );
  const isWhole = cut === undefined || cut.type === "text" || mayLack(cut, date);
  return isWhole
    ? null
    : `The record ends after ${length} characters, within ${cut.name}. It is cut short, or not padded with spaces.`;
}

/** Whether a line reaches the last column, and ends where a record may. */
export function hasRecordLength(text: string, spec: EntitySpec, date: IsoDate): boolean {
  const lastStart = Math.max(...spec.columns.map(({ position }) => position!.start));
  return characterCount(text) >= lastStart && lengthFault(text, spec, date, recordLength(spec)) === null;
}

/** Where each character of a line that is not all ASCII starts, and then where the line ends. */
function characterStarts(bytes: Buffer, start: number, end: number): number[] {
  const starts = [];
  for (let at = start; at < end; at++) if ((bytes[at]! & 0xc0) !== 0x80) starts.push(at);
  return [...starts, end];
}

/** Takes tokens that are whole lines. */
export function createFixedBatcher(options: BatchOptions, date: IsoDate): (tokens: Tokens) => Iterable<RecordBatch> {
  const { spec } = options;
  const places = spec.columns.map(({ position }) => ({
    from: position!.start - 1,
    to: position!.start - 1 + position!.width,
  }));
  const fullLength = recordLength(spec);
  const mostBytes = places.reduce((sum, { from, to }) => sum + 4 * (to - from) + 1, 0);
  const problemOf = malformedProblems(options);

  return function* (tokens) {
    const source = tokens.bytes;
    const suspect = textFlaw(source.subarray(0, tokens.end)) !== null;
    for (let record = 0; record < tokens.count;) {
      const bytes = new Uint8Array(BATCH_BYTES + mostBytes);
      const bounds: number[] = [];
      const lines: number[] = [];
      const malformed: Problem[] = [];
      let size = 0;
      for (; record < tokens.count && size < BATCH_BYTES && malformed.length < MOST_MALFORMED; record++) {
        if (isBlank(tokens, record, NONE)) continue;
        const [start, end, line] = [startOf(tokens, record), endOf(tokens, record), tokens.lines[record]!];
        const text = source.toString("utf8", start, end);
        const ascii = text.length === end - start;
        const flaw = suspect ? textFlaw(source.subarray(start, end)) : null;
        const fault = ascii && text.length === fullLength ? null : lengthFault(text, spec, date, fullLength);
        if (flaw || fault) {
          const describe = () => ({ ...detailsOf(text, cutLine(text, spec.columns)), message: fault ?? "" });
          malformed.push(problemOf(flaw ?? "wrong length", line, describe));
          continue;
        }
        const starts = ascii ? null : characterStarts(source, start, end);
        bounds.push(size - 1);
        for (const { from, to } of places) {
          const stop = starts ? (starts[to] ?? end) : Math.min(start + to, end);
          for (let at = starts ? (starts[from] ?? end) : start + from; at < stop; at++) bytes[size++] = source[at]!;
          bounds.push(size);
          bytes[size++] = PIPE;
        }
        lines.push(line);
      }
      const arrays = { bytes: bytes.subarray(0, size), bounds: Int32Array.from(bounds), lines: Int32Array.from(lines) };
      yield { ...arrays, width: places.length, quote: NONE, malformed };
    }
  };
}
