import { expect, test } from "vitest";
import { compareSpecs } from "../../src/spec/spec-change.js";
import { specOf } from "./home.js";

const SPEC = `entity: A
mode: delta
key: [K]
sources: [X]
columns:
  K: integer
  T: { type: text, length: 10 }
  D: { type: decimal, scale: 2 }
`;

function changeOf(from: string, to: string) {
  const { added, widened, breaking } = compareSpecs(specOf(SPEC), specOf(SPEC.replace(from, to)));
  return [...added.map(({ name }) => `added ${name}`), ...widened.map(({ to }) => `widened ${to.name}`), ...breaking];
}

test.each([
  ["[X]", "[Y, Z]", []],
  ["  T: {", "  t: { required: true,", []],
  ["columns:", "derive: { M: { type: integer, from: K } }\ncolumns:\n  N: date", ["added N", "added M"]],
  ["length: 10", "length: 11", ["widened T"]],
  [", length: 10", "", ["widened T"]],
  ["scale: 2", "scale: 3, precision: 16", ["widened D"]],
  ["length: 10", "length: 9", ["T narrowed from 10 characters to 9 characters."]],
  ["scale: 2", "scale: 3", [expect.stringContaining("D narrowed from 13 digits before the mark")]],
  ["scale: 2", "scale: 1, precision: 38", [expect.stringContaining("D narrowed")]],
  ["K: integer", "K: text", ["The type of K changed from integer to text."]],
  ["  T:", "  U:", ["added U", "The column T was removed."]],
  ["[K]", "[K, T]", ["The key changed from [k] to [k, t]."]],
  ["delta", "snapshot", ["The mode changed from delta to snapshot."]],
  ["sources: [X]", "id: N", ["The id changed from none to n.", "The sources changed from a list to none."]],
])("%j to %j", (from, to, expected) => expect(changeOf(from, to)).toEqual(expected));

test.each([
  [
    "timestamp, zone: Europe/Oslo",
    "timestamp, zone: UTC",
    "The zone of K, which is in the key, changed from Europe/Oslo to UTC.",
  ],
  [
    "timestamp, format: epoch",
    "timestamp, format: epoch, zone: Asia/Tokyo",
    "The zone of K, which is in the key, changed from UTC to Asia/Tokyo.",
  ],
  [
    "decimal, scale: 2",
    "decimal, scale: 2, impliedDecimals: true",
    "The implied decimals of K, which is in the key, changed from 0 to 2.",
  ],
  ["timestamp, zone: utc", "timestamp, zone: Etc/UTC, extraDigits: cut", undefined],
  ["timestamp", "timestamp, zone: UTC", undefined],
  ["decimal, scale: 2", "decimal, scale: 2, impliedDecimals: false, field: 2", undefined],
  ["date, format: ddMMyy", "date, format: ddMMyy, pivot: 1930", undefined],
])("a key of %s to one of %s", (from, to, expected) => {
  const withColumn = (old: string, name: string) => (type: string) =>
    specOf(SPEC.replace(old, `${name}: { type: ${type} }`));
  const [key, other] = [withColumn("K: integer", "K"), withColumn("T: { type: text, length: 10 }", "T")];
  expect(compareSpecs(key(from), key(to)).breaking).toEqual(expected ? [expected] : []);
  expect(compareSpecs(other(from), other(to)).breaking).toEqual([]);
});
