// Guesses the columns of fixed-width records from what each place holds, down all of them.
import type { Storage } from "../../values/reading.js";

export interface Place {
  /** Counted from 1. */
  start: number;
  width: number;
  stored?: Storage;
}

export interface FixedLayout {
  places: Place[];
  hasNames: boolean;
}

/** The characters at one place, one for each record. */
type Down = string[];

/** With fewer records, zeros or words that line up may be chance. */
const ENOUGH_RECORDS = 8;

const all = (down: Down | undefined, pattern: RegExp): boolean => !!down?.every((each) => pattern.test(each));
const some = (down: Down | undefined, pattern: RegExp): boolean => !!down?.some((each) => pattern.test(each));
const isBlank = (down?: Down) => all(down, / /);
const isDigit = (down?: Down) => all(down, /\d/);

/** Its letters are common in text too, so only a brace shows it. */
const isOverpunch = (downs: Down[], at: number): boolean =>
  isDigit(downs[at - 1]) && all(downs[at], /[\d{}A-R]/) && some(downs[at], /[{}]/);

function startsColumn(downs: Down[], at: number): boolean {
  const [before, here] = [downs[at - 1]!, downs[at]!];
  if (isBlank(here) || isOverpunch(downs, at)) return false;
  if (isOverpunch(downs, at - 1)) return true;
  // A few long values may share a gap between their words.
  if (isBlank(before)) return isBlank(downs[at - 2]) || !some(here, / /) || !some(here, /\p{L}/u);
  // Padding ends, though the longest values have none.
  const padded = before.filter((each) => each === " ").length;
  if (
    !some(here, / /) &&
    !some(before, /[\d-]/) &&
    (isDigit(here) ? padded > 0 : 2 * padded > Math.max(before.length, ENOUGH_RECORDS))
  )
    return true;
  if (!isDigit(before) || !isDigit(downs[at - 2])) return false;
  // A letter between digits is a part of a code or a timestamp.
  if (all(here, /[\p{L} ]/u)) return !isDigit(downs[at + 1]) || some(here, /[^T]/);
  const areZeros = [0, 1, 2].every((ahead) => all(downs[at + ahead], /0/));
  return here.length >= ENOUGH_RECORDS && areZeros && new Set(before).size > 2;
}

/** `downs` start at `offset` in the record. */
function textPlaces(downs: Down[], offset: number): Place[] {
  const starts = [...downs.keys()].filter((at) => at === 0 || startsColumn(downs, at));
  if (starts.length > 1 && downs.slice(0, starts[1]).every(isBlank)) starts.splice(1, 1);
  // A number that is set to the right grows to the left, so the gap before it is its own.
  const widened = starts.map((start, index) => {
    const filled = downs.slice(start, starts[index + 1]).filter((down) => !isBlank(down));
    const isRight = some(filled[0], / /) && !some(filled.at(-1), / /);
    while (index > 0 && isRight && isBlank(downs[start - 1])) start--;
    return start;
  });
  return widened.map((start, index) => {
    const end = widened[index + 1] ?? downs.length;
    const last = downs.findLastIndex((down, at) => at < end && !isBlank(down));
    const isZoned = isOverpunch(downs, last) && downs.slice(start, last).every(isDigit);
    return {
      start: offset + start + 1,
      width: (isZoned ? last + 1 : end) - start,
      ...(isZoned && { stored: "zoned" }),
    };
  });
}

function downsOf(lines: string[]): Down[] {
  const rows = lines.map((line) => [...line]);
  return Array.from({ length: Math.max(...rows.map(({ length }) => length)) }, (_, at) =>
    rows.map((row) => row[at] ?? " "),
  );
}

/** Null unless the lines are plainly in columns: one column of codes or of words is not. */
export function placesInLines(lines: string[]): Place[] | null {
  const places = textPlaces(downsOf(lines), 0);
  const isEven = lines.every(({ length }) => length === lines[0]!.length);
  const isPadded = lines.some((line) => /\S {2,}\S/.test(line));
  const isMixed =
    lines.every((line) => line.length >= 12 && /\d\p{L}/u.test(line)) && lines.some((line) => /[ {}]/.test(line));
  return lines.length > 1 && places.length > 1 && (isPadded || (isEven && isMixed)) ? places : null;
}

/** Under a row of names, the columns are parted where every line has a gap. Null unless each part has one name. */
export function placesUnderNames(names: string, lines: string[]): Place[] | null {
  const downs = downsOf([names, ...lines]);
  const starts = [...downs.keys()].filter((at) => !isBlank(downs[at]) && (at === 0 || isBlank(downs[at - 1])));
  const nameAt = (start: number, end?: number) => [...names].slice(start, end).join("").trim();
  // A gap within a column's values has no name after it.
  const named = starts
    .filter((start, index) => nameAt(start, starts[index + 1]) !== "")
    .map((start, index) => index && start);
  if (named.length < 2 || !lines.some((line) => /\S {2,}\S/.test(line))) return null;
  return named.map((start, index) => ({ start: start + 1, width: (named[index + 1] ?? downs.length) - start }));
}

function packedPlaces(records: Buffer[], isBinary: boolean[]): Place[] {
  const every = (at: number, test: (high: number, low: number) => boolean) =>
    records.every((record) => test(record[at]! >> 4, record[at]! & 0x0f));
  const places: Place[] = [];
  for (let last = 0, free = 0; last < isBinary.length; last++) {
    if (!every(last, (high, low) => high <= 9 && [0x0c, 0x0d, 0x0f].includes(low))) continue;
    let first = last;
    while (first > free && last - first < 15 && every(first - 1, (high, low) => high <= 9 && low <= 9)) first--;
    // Spaces and ASCII digits would pass for packed digits too.
    while (first <= last && !isBinary[first]) first++;
    if (first > last) continue;
    places.push({ start: first + 1, width: last + 1 - first, stored: "packed" });
    free = last + 1;
  }
  return places;
}

/** `lines` stand for the `records`, with a Braille sign for each byte that has no character. */
export function placesInRecords(lines: string[], records: Buffer[]): Place[] {
  const downs = downsOf(lines);
  const isBinary = downs.map((down) => some(down, /[\u2800-\u28ff]/));
  const packed = packedPlaces(records, isBinary);
  const places: Place[] = [];
  for (let at = 0; at < downs.length; at = places.at(-1)!.start - 1 + places.at(-1)!.width) {
    const next = packed.find(({ start }) => start > at);
    const stop = next ? next.start - 1 : downs.length;
    let end = at;
    while (end < stop && isBinary[end] === isBinary[at]) end++;
    if (at === stop) places.push(next!);
    else if (!isBinary[at]) places.push(...textPlaces(downs.slice(at, end), at));
    // A binary number's last byte may happen to be a character in every record.
    else places.push({ start: at + 1, width: Math.min(end - at > 2 ? 4 : 2, stop - at), stored: "binary" });
  }
  return places;
}
