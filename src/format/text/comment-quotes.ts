// A skipped line ends at its line break, even if a quote opens on it.
import { endOf, startOf } from "./fields.js";
import { CR, type Dialect, LF, type Tokens, tokenize } from "./tokenizer.js";

const SPACE = 0x20;
/** What follows such a line is read again a stretch at a time, so that many of them do not cost their square. */
const STRETCH_BYTES = 4096;

/** Blanks the first skipped line whose quote takes in the lines below. Returns where that line ends, or -1. */
function blankFirst(tokens: Tokens, isComment: (text: string) => boolean): number {
  const { bytes, count } = tokens;
  for (let record = 0; tokens.quoted && record <= count; record++) {
    const [start, stop] =
      record < count ? [startOf(tokens, record), endOf(tokens, record)] : [tokens.end, bytes.length];
    if (record === count && !tokens.faults.has(count)) break;
    if (record < count && tokens.lines[record + 1]! - tokens.lines[record]! === 1) continue;
    let end = start;
    while (end < stop && bytes[end] !== LF && bytes[end] !== CR) end++;
    if (end === stop || !isComment(bytes.toString("utf8", start, end))) continue;
    bytes.fill(SPACE, start, end);
    return end;
  }
  return -1;
}

/** Returns whether any was blanked. The bytes must then be tokenized again. */
export function blankOpenComments(tokens: Tokens, dialect: Dialect, isComment: (text: string) => boolean): boolean {
  const { bytes } = tokens;
  let at = blankFirst(tokens, isComment);
  if (at < 0) return false;
  for (let size = STRETCH_BYTES; ;) {
    const isRest = at + size >= bytes.length;
    const stretch = tokenize(bytes.subarray(at, at + size), dialect, 1, isRest && tokens.last);
    const end = blankFirst(stretch, isComment);
    if (end < 0 && isRest) return true;
    at += end < 0 ? stretch.end : end;
    size = end < 0 ? 2 * size : STRETCH_BYTES;
  }
}
