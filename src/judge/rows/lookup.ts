// One lookup, for a batch at a time. Parent rows are fetched by key and cached, so no thread holds a large parent.
import type { LookupSpec } from "../../spec/entity-spec.js";
import { canonicalText, fromCanonical } from "../../values/canonical.js";
import type { IsoDate, Value } from "../../values/column-type.js";
import { IN_BYTES, type Cells, type Vector } from "./cells.js";
import { trimSpaces } from "./column-rules.js";

/**
 * For each version of these keys: the key's place in the list, its first date, its end, then the columns read.
 * Where two versions of a key are both in force, the earlier in the list wins.
 */
export type FetchVersions = (lookup: string, keys: string[][]) => Promise<(string | null)[][]>;

interface Version {
  from: IsoDate;
  to: IsoDate | null;
  values: Value[];
  next: Version | null;
}

/** Roughly, as `sizeOf` counts them: some 30,000 keys. Each lookup has a cache on each thread. */
const MOST_CACHED_BYTES = 6 * 2 ** 20;

const sizeOf = (cells: (string | null)[]) => cells.reduce((size, cell) => size + 32 + (cell?.length ?? 0), 0);

export function lookupRunner(
  lookup: LookupSpec,
  cells: Cells,
  vectorOf: (name: string) => Vector,
  fetch: FetchVersions,
) {
  const vectors = lookup.on.map(({ ours }) => vectorOf(ours));
  const readers = vectors.map((vector) => cells.reader(vector));
  const dateOf = typeof lookup.asOf === "object" ? cells.reader(vectorOf(lookup.asOf.column)) : null;
  const cache = new Map<number | string, Version | null>();
  let cachedBytes = 0;
  let found: (Version | null | undefined)[] = [];

  const part = (vector: Vector, row: number) =>
    vector.numbers[row] === IN_BYTES ? cells.text(vector, row) : vector.numbers[row]!;
  const [only] = vectors as [Vector];
  const cacheKey =
    vectors.length === 1
      ? (row: number) => part(only, row)
      : (row: number) => vectors.map((vector) => part(vector, row)).join("\0");

  function isComplete(row: number): boolean {
    for (const vector of vectors) if (Number.isNaN(vector.numbers[row])) return false;
    return dateOf === null || dateOf(row) !== null;
  }

  // No stored key has spaces around it, though a quoted or derived value may.
  const keyOf = (row: number) => vectors.map((vector, i) => trimSpaces(canonicalText(vector.type, readers[i]!(row))!));

  /** Each key's versions, as a chain. */
  async function fetchChains(keys: string[][]): Promise<(Version | null)[]> {
    const chains = new Array<Version | null>(keys.length).fill(null);
    for (const version of (await fetch(lookup.name, keys)).reverse()) {
      const place = Number(version[0]);
      const values = lookup.reads.map((column, i) => fromCanonical(column, version[3 + i]!));
      chains[place] = { from: version[1]!, to: version[2]!, values, next: chains[place]! };
      cachedBytes += sizeOf(version);
    }
    for (const key of keys) cachedBytes += sizeOf(key);
    return chains;
  }

  /** Looks up each row that `applies` picks, and returns those that found nothing. */
  async function run(rows: number, applies: (row: number) => boolean): Promise<number[]> {
    found = new Array<undefined>(rows);
    const keys: string[][] = [];
    const places = new Map<number | string, number>();
    const placeOfRow = new Int32Array(rows).fill(-1);
    for (let row = 0; row < rows; row++) {
      if (!isComplete(row) || !applies(row)) continue;
      const name = cacheKey(row);
      if ((found[row] = cache.get(name)) !== undefined) continue;
      placeOfRow[row] = places.get(name) ?? keys.length;
      if (placeOfRow[row] === keys.length) places.set(name, keys.push(keyOf(row)) - 1);
    }
    const chains = keys.length > 0 ? await fetchChains(keys) : [];
    // A full cache stays as it is: the keys that come often are in it by then.
    if (cachedBytes < MOST_CACHED_BYTES) places.forEach((place, name) => cache.set(name, chains[place]!));

    const misses: number[] = [];
    for (let row = 0; row < rows; row++) {
      let version = placeOfRow[row]! < 0 ? found[row] : (found[row] = chains[placeOfRow[row]!]);
      if (version && dateOf) {
        const date = dateOfRow(row)!;
        while (version && (version.from > date || (version.to !== null && version.to <= date))) version = version.next;
        found[row] = version;
      }
      if (version === null) misses.push(row);
    }
    return misses;
  }

  const dateOfRow = (row: number) => dateOf && (dateOf(row) as string).slice(0, 10);

  function reader(sqlName: string): (row: number) => Value {
    const index = lookup.reads.findIndex((column) => column.sqlName === sqlName);
    return (row) => found[row]?.values[index] ?? null;
  }

  return { run, reader, keyOf, dateOfRow };
}
