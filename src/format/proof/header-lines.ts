// A file's first lines, where its spec says that they are the sender's header.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { type Problem, problem } from "../../values/problem.js";
import { UTF8, linesOf } from "../bytes/encoding.js";
import { excerpt, withoutPadding } from "../text/fields.js";
import { lineSorter } from "../text/line-kinds.js";
import type { Top } from "../text/top-rows.js";
import { foreignKind } from "../unreadable.js";
import { type Line, type Stated, lineReaders, together } from "./stated-lines.js";

export interface HeaderLines extends Stated {
  lines: Line[];
  /** The top of the body, from the line below them. */
  below: Top;
}

/** Blank and skipped lines may come before a header line. The problem says that one is not there. */
export function readHeaderLines(top: Top, spec: EntitySpec): HeaderLines | Problem {
  const readers = lineReaders(spec, "header");
  const kindOf = lineSorter(spec);
  const found: (Stated & Line)[] = [];
  let [below, other]: [Top, Line?] = [top];
  for (const { number, start, end, next } of linesOf(top.bytes, UTF8)) {
    if (found.length === readers.length) break;
    const line = { line: top.firstLine + number - 1, text: top.bytes.toString("utf8", start, end) };
    if (withoutPadding(line.text) === "") continue;
    const stated = readers[found.length]!(line);
    if (stated) {
      found.push({ ...stated, ...line });
      below = { ...top, bytes: top.bytes.subarray(next), firstLine: line.line + 1 };
    } else if (kindOf(line.text).kind !== "skipped") {
      other = line;
      break;
    }
  }
  if (found.length === readers.length) return { ...together(found), lines: found, below };

  const finding = other ? `has "${excerpt(other.text)}" there` : "has too few lines";
  const message = `The file should start with the header "${spec.manifest!.header![found.length]}", but ${finding}. Ask for it again, or correct "manifest.header" in ${spec.file}.`;
  return problem("manifest-invalid", foreignKind(top.bytes) ?? message, {
    line: other?.line ?? null,
    cause: "no header",
  });
}
