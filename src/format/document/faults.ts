// What stops the reading of a document.
import type { Limits } from "../../spec/limits.js";
import { problem } from "../../values/problem.js";
import { Unreadable, overLimit, sizeText } from "../unreadable.js";
import type { Flaw } from "./syntax.js";

export const MOST_DEPTH = 256;

export const ofFile = (flaw: Flaw, line: number): Unreadable => new Unreadable({ ...flaw, line, value: null });

export function tooDeep(line: number | null): Unreadable {
  const message = `The document is nested more than ${MOST_DEPTH} levels deep. Have it sent in a flatter form.`;
  return new Unreadable(problem("limit", message, { line, cause: "nested too deeply" }));
}

export function tooLong(what: string, limits: Limits, line: number, advice = ""): Unreadable {
  return overLimit(`${what} is longer than ${sizeText(limits.recordBytes)}.${advice}`, "recordBytes", line);
}

export function cutShort(kind: string, line: number): Unreadable {
  const message = `The file ends in the middle of its ${kind}, so it was cut short. Ask for it again.`;
  return new Unreadable(problem("row-shape", message, { line, cause: "cut short" }), `its ${kind} is not closed`);
}

export function malformed(kind: string, message: string, line: number, record?: string): Unreadable {
  return new Unreadable(problem("row-shape", message, { line, record, cause: `not ${kind}` }));
}
