import { visible } from "./visible.js";

const LONGEST_QUOTED = 60;

/** Counts characters as SQL does: by code point, not by UTF-16 unit. */
export function characterCount(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += text.codePointAt(at)! > 0xffff ? 2 : 1) count++;
  return count;
}

/** The UTF-16 index that is `count` characters after `start`, or the text's end. */
export function skipCharacters(text: string, start: number, count: number): number {
  let at = start;
  for (; count > 0 && at < text.length; count--) at += text.codePointAt(at)! > 0xffff ? 2 : 1;
  return at;
}

/** A value as a message shows it: in quotes, on one line, shortened, and with invisible characters spelt out. */
export function quoted(text: string): string {
  const end = skipCharacters(text, 0, LONGEST_QUOTED);
  return `"${visible(text.slice(0, end))}${end < text.length ? "…" : ""}"`;
}

/**
 * Decodes many short pieces of the same UTF-8. A call to Node's decoder takes several times as long as slicing a string,
 * so it is kept for the pieces that are not ASCII.
 */
export function textSlicer(bytes: Buffer): (start: number, end: number) => string {
  const latin1 = bytes.toString("latin1");
  return (start, end) => {
    for (let at = start; at < end; at++) if (bytes[at]! > 0x7f) return bytes.toString("utf8", start, end);
    return latin1.slice(start, end);
  };
}

/** 53 bits: plenty for a guess or a hash table. */
export function hashOf(text: string): number {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul((high << 5) ^ (high >>> 27) ^ code, 0x85ebca6b);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** A literal text as the source of a regular expression. */
export const escapeRegExp = (literal: string): string => literal.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
