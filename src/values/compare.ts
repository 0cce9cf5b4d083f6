import type { Value } from "./column-type.js";

const FIRST_SURROGATE = 0xd800;

/** Surrogates stand for code points above every other UTF-16 unit. */
const rankOf = (unit: number): number => (unit >= FIRST_SURROGATE && unit < 0xe000 ? unit + 0x10000 : unit);

export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    const left = a.charCodeAt(at);
    const right = b.charCodeAt(at);
    if (left !== right) return rankOf(left) < rankOf(right) ? -1 : 1;
  }
  return Math.sign(a.length - b.length);
}

/** Orders two values of one type and scale: -1, 0 or 1. Text goes by code point, as its UTF-8 bytes do. */
export function compareValues(a: NonNullable<Value>, b: NonNullable<Value>): number {
  if (typeof a === "string") return compareText(a, b as string);
  return a < b ? -1 : a > b ? 1 : 0;
}
