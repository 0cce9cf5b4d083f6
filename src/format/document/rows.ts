// Runs a parser over a document's bytes.
import { problem } from "../../values/problem.js";
import { CHUNK_BYTES } from "../bytes/content.js";
import { Unreadable, nulAdvice } from "../unreadable.js";
import { MOST_LINES, tooManyLines } from "../text/token-stream.js";
import { ofFile } from "./faults.js";
import type { DocumentSpec } from "./places.js";
import type { Listener, Parser, ParserOptions, Source } from "./syntax.js";
import { textPieces } from "./text-stream.js";
import { type Row, Walker } from "./walker.js";

const PIECE_BYTES = 2 ** 16;
/** A record may take three bytes and have a value for every column, so a wide spec is given shorter pieces. */
const MOST_CELLS = 2 ** 20;
/** What a row takes besides its values, with a flaw and its message. */
const CELLS_A_ROW = 64;

/** A share may give a file its full size at once, and fill it in later. */
function unwritten(text: string, line: number): Unreadable {
  const found = problem("encoding", nulAdvice(Buffer.from(text.slice(0, 12))), { line, cause: "NUL" });
  return new Unreadable(found, text.includes("\0\0\0\0") ? "it has a stretch that is not written yet" : null);
}

/** Yields after each piece how long it was, and returns what the parser's `end` does. */
export async function* parseInSteps(
  { syntax, bytes, encoding, ...options }: Source,
  listener: Listener & { parser?: Pick<Parser, "line" | "position"> },
  { isNested, pieceBytes = PIECE_BYTES }: Pick<ParserOptions, "isNested"> & { pieceBytes?: number },
): AsyncGenerator<number, boolean> {
  const parser = (await syntax.loadParser())(listener, { ...options, isNested });
  listener.parser = parser;
  const pieces = textPieces(encoding.toUtf8(bytes), pieceBytes);
  for (let next = await pieces.next(); ; next = await pieces.next()) {
    if (next.done) {
      const isClosed = parser.end();
      // Had the document been cut within that character, it would not have been closed.
      if (!next.value) throw ofFile(options.badBytes, parser.line());
      return isClosed;
    }
    const nul = next.value.indexOf("\0");
    if (nul > 12) parser.write(next.value.slice(0, nul));
    if (nul >= 0) throw unwritten(next.value, parser.line());
    parser.write(next.value);
    if (parser.line() > MOST_LINES) throw tooManyLines();
    yield next.value.length;
  }
}

/** `pieces` throws `Unreadable` where it cannot go on. `isClosed` is known once they have ended. */
export function readRows(source: Source, spec: DocumentSpec) {
  const walker = new Walker(source.syntax.name, spec, source.limits);
  const width = spec.columns.length;
  const pieceBytes = Math.min(PIECE_BYTES, Math.ceil(MOST_CELLS / width));
  let isClosed = false;

  async function* pieces(): AsyncGenerator<Row[]> {
    const steps = parseInSteps(source, walker, { isNested: spec.records?.path !== undefined, pieceBytes });
    let size = 0;
    for (let step = await steps.next(); ; step = await steps.next()) {
      if (step.done) {
        isClosed = step.value;
        return yield walker.rows;
      }
      walker.checkLength();
      if ((size += step.value) < CHUNK_BYTES && walker.rows.length * (width + CELLS_A_ROW) < MOST_CELLS) continue;
      if (walker.survey.records > MOST_LINES) throw tooManyLines();
      yield walker.rows;
      [walker.rows, size] = [[], 0];
    }
  }
  return { pieces: pieces(), survey: walker.survey, isClosed: () => isClosed };
}
