// One lookup, for a batch at a time. Parent rows are fetched by key and cached, so no thread holds a large parent.
import type { LookupSpec } from "../../spec/entity-spec.js";
import { ByteTable } from "../../values/byte-table.js";
import { canonicalText } from "../../values/canonical.js";
import type { Value } from "../../values/column-type.js";
import { dateNumber } from "../../values/dates.js";
import { viewOf } from "../../values/packed-rows.js";
import { IN_BYTES, type Cells, type Vector } from "./cells.js";
import { trimSpaces } from "./column-rules.js";
import { NO_VERSION, ParentVersions } from "./parent-versions.js";

/**
 * For each version of these keys: the key's place in the list, its first date, its end, then the columns read.
 * Where two versions of a key are both in force, the earlier in the list wins.
 */
export type FetchVersions = (lookup: string, keys: string[][]) => Promise<(string | null)[][]>;

/** Some 200,000 short keys with a number each. Each lookup has a cache on each thread. */
const MOST_CACHED_BYTES = 12 * 2 ** 20;
/** Besides its own bytes. */
const BYTES_A_KEY = 24;
/** In place of a version: the row was not looked up. */
const SKIPPED = -2;
/** UTF-8 has neither byte, so they keep the parts of a key apart. */
const [NUMBER_START, TEXT_END] = [0xfe, 0xff];

export function lookupRunner(
  lookup: LookupSpec,
  cells: Cells,
  vectorOf: (name: string) => Vector,
  fetch: FetchVersions,
) {
  const vectors = lookup.on.map(({ ours }) => vectorOf(ours));
  const readers = vectors.map((vector) => cells.reader(vector));
  const dates = typeof lookup.asOf === "object" ? vectorOf(lookup.asOf.column) : null;
  const dateOf = dates && cells.reader(dates);
  const versions = new ParentVersions(lookup.reads);
  const cachedKeys = new ByteTable();
  /** For each cached key, and for each row of the batch, the first of its versions. */
  const firstVersions: number[] = [];
  let found = new Int32Array(0);
  let name = new Uint8Array(0);
  let nameView = viewOf(name);

  /** Writes bytes into `name` that only the same key has, and returns how many. */
  function nameKey(row: number): number {
    const { bytes } = cells;
    let at = 0;
    for (const { numbers, starts, ends } of vectors) {
      const size = numbers[row] === IN_BYTES ? ends[row]! - starts[row]! : 8;
      if (at + size + 1 > name.length) {
        nameView = viewOf((name = new Uint8Array(2 * (at + size + 1))));
        return nameKey(row);
      }
      if (numbers[row] === IN_BYTES) {
        for (let from = starts[row]!, end = ends[row]!; from < end;) name[at++] = bytes[from++]!;
        name[at++] = TEXT_END;
      } else {
        name[at++] = NUMBER_START;
        nameView.setFloat64((at += 8) - 8, numbers[row]!);
      }
    }
    return at;
  }

  function isComplete(row: number): boolean {
    for (const vector of vectors) if (Number.isNaN(vector.numbers[row])) return false;
    return dates === null || !Number.isNaN(dates.numbers[row]);
  }

  // No stored key has spaces around it, though a quoted or derived value may.
  const keyOf = (row: number) => vectors.map((vector, i) => trimSpaces(canonicalText(vector.type, readers[i]!(row))!));

  /** Returns each key's first version. `names` has the same keys. */
  async function fetchVersions(keys: string[][], names: ByteTable): Promise<Int32Array> {
    const firsts = new Int32Array(keys.length).fill(NO_VERSION);
    for (const version of (await fetch(lookup.name, keys)).reverse()) {
      const place = Number(version[0]);
      firsts[place] = versions.add(version, firsts[place]!);
    }
    // A full cache stays as it is: the keys that come often are in it by then.
    const keyBytes = cachedKeys.usedBytes + names.usedBytes + BYTES_A_KEY * (cachedKeys.size + names.size);
    if (versions.bytes + keyBytes > MOST_CACHED_BYTES) return firsts;
    versions.keep();
    const { bytes, offsets } = names;
    firsts.forEach((first, i) => (firstVersions[cachedKeys.add(bytes, offsets[i]!, offsets[i + 1]!)] = first));
    return firsts;
  }

  /** Looks up each row that `applies` picks, and returns those that found nothing. */
  async function run(rows: number, applies: (row: number) => boolean): Promise<number[]> {
    versions.dropUnkept();
    found = new Int32Array(rows).fill(SKIPPED);
    const [keys, names] = [[] as string[][], new ByteTable()];
    const placeOfRow = new Int32Array(rows).fill(-1);
    for (let row = 0; row < rows; row++) {
      if (!isComplete(row) || !applies(row)) continue;
      const size = nameKey(row);
      const cached = cachedKeys.find(name, 0, size);
      if (cached >= 0) found[row] = firstVersions[cached]!;
      else if ((placeOfRow[row] = names.add(name, 0, size)) === keys.length) keys.push(keyOf(row));
    }
    const firsts = keys.length > 0 ? await fetchVersions(keys, names) : null;

    const misses: number[] = [];
    for (let row = 0; row < rows; row++) {
      if (placeOfRow[row]! >= 0) found[row] = firsts![placeOfRow[row]!]!;
      if (dates && found[row]! >= 0) {
        const date = dates.numbers[row] === IN_BYTES ? dateNumber(dateOfRow(row)!) : dates.numbers[row]!;
        found[row] = versions.inForce(found[row]!, date);
      }
      if (found[row] === NO_VERSION) misses.push(row);
    }
    return misses;
  }

  const dateOfRow = (row: number) => dateOf && (dateOf(row) as string).slice(0, 10);

  function reader(sqlName: string): (row: number) => Value {
    const read = versions.reader(lookup.reads.findIndex((column) => column.sqlName === sqlName));
    return (row) => (found[row]! >= 0 ? read(found[row]!) : null);
  }

  return { run, reader, keyOf, dateOfRow };
}
