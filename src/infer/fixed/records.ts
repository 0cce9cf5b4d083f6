import type { SampleOptions, SampleRecord } from "../sample.js";
import { isTrailerLine, lineCutter } from "./layout.js";
import type { FixedLayout } from "./places.js";

/** Gives a function that cuts each record, which is a whole line so far, into its columns. */
export function recordSplitter(fixed: FixedLayout, options: SampleOptions) {
  const cut = lineCutter(fixed, options);
  let first: string | undefined;
  return (record: SampleRecord, line: string): SampleRecord => {
    first ??= line;
    if (record.text === undefined || !isTrailerLine(line, first)) return { ...record, fields: cut(line) };
    return { ...record, isTrailer: true };
  };
}
