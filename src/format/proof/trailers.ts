// A file's last lines, where its spec says that they hold a count, totals or nothing of note.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { type Problem, problem } from "../../values/problem.js";
import { excerpt, tokenText } from "../text/fields.js";
import { lastRecords } from "../text/token-stream.js";
import type { Tokens } from "../text/tokenizer.js";
import { type Line, type Stated, lineReaders, together } from "./stated-lines.js";

/** `last` are the file's last lines. The problem says that they are not the trailers. */
export function readTrailers(last: Line[], spec: EntitySpec): Stated | Problem {
  const readers = lineReaders(spec, "trailer");
  const all: Stated[] = [];
  for (let back = 1; back <= readers.length; back++) {
    const line = last.at(-back);
    const stated = line && readers.at(-back)!(line);
    if (!stated) {
      const finding = line ? `but has "${excerpt(line.text)}" there` : "but has too few lines";
      const message = `The file should end with the trailer "${spec.manifest!.trailer.at(-back)}", ${finding}. It was probably cut short: ask for it again.`;
      return problem("count-mismatch", message, { line: line?.line ?? null, cause: "no trailer" });
    }
    all.push(stated);
  }
  return together(all);
}

/** Takes the trailers off a file's last piece, if they are there. */
export function cutTrailers(piece: Tokens, spec: EntitySpec, delimiter: number): Stated | Problem {
  const records = lastRecords(piece, spec.manifest?.trailer.length ?? 0, delimiter);
  const lines = records.map((record) => ({ line: piece.lines[record]!, text: tokenText(piece, record) }));
  const trailers = readTrailers(lines, spec);
  if (!("code" in trailers)) piece.count = records[0] ?? piece.count;
  return trailers;
}
