// Leaves out of a sample what its spec's `manifest.header` and `records.skip` will.
import { UTF8, linesOf } from "../format/bytes/encoding.js";
import { lineMatcher, lineSorter } from "../format/text/line-kinds.js";
import type { Filter } from "./line-types.js";

const SPACE = 0x20;

export function sampleFilter(records: Filter, headerLine: number | undefined) {
  const kindOf = lineSorter({ records, quote: '"', columns: [] });
  const isComment = (text: string): boolean => kindOf(text).kind === "skipped";
  const types = (records.take ? records.skip : undefined)?.filter((pattern) => /^\w/.test(pattern)) ?? [];
  const matchers = types.map((pattern) => ({ pattern, fits: lineMatcher(pattern) }));
  /** How many lines of each other record type have been left out. A trailer may count them too. */
  const others = new Map(types.map((pattern) => [pattern, 0]));

  function skips(text: string): boolean {
    if (!isComment(text)) return false;
    const type = matchers.find(({ fits }) => fits(text) || fits(text.replaceAll('"', "")))?.pattern;
    if (type !== undefined) others.set(type, others.get(type)! + 1);
    return true;
  }

  /** A copy in which those lines are blank. */
  function withoutSkipped(head: Buffer, firstLine: number): Buffer {
    if (!records.skip && headerLine === undefined) return head;
    const bytes = Buffer.from(head);
    for (const { number, start, end } of linesOf(head, UTF8)) {
      if (firstLine + number - 1 === headerLine || isComment(head.toString("utf8", start, end)))
        bytes.fill(SPACE, start, end);
    }
    return bytes;
  }

  /** For the lines above the first record. */
  function countAbove(bytes: Buffer): void {
    for (const { start, end } of linesOf(bytes, UTF8)) skips(bytes.toString("utf8", start, end));
  }

  return { others, withoutSkipped, countAbove, ...(records.skip && { skips, isComment }) };
}
