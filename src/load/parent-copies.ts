// Finding a stored row by its key costs ten times as much as scanning past it. So once a file has asked for a fair share
// of a parent, the columns that its lookup reads are copied into a hash table, if they fit.
import type { Cell, Database } from "../db/database.js";
import { keyColumns } from "../spec/entity-spec.js";
import { hashOf } from "../values/text.js";
import { thresholds } from "../values/thresholds.js";
import { byPrecedence, readVersions, scanVersions, type Key, type VersionsWanted } from "../warehouse/keys.js";
import { lastLoad } from "../warehouse/loads.js";

/** For all of a file's lookups: about 2,500,000 versions of a short key and an id. */
const MOST_BYTES = 96 * 2 ** 20;
const ROWS_FOR_ONE_KEY = 20;
/** An entry is the place of the next in its chain, the length of its text, and its cells joined by NUL. */
const HEAD_BYTES = 8;
const LEAST_ENTRY_BYTES = 24;

type Copy = (keys: Key[]) => Cell[][];

interface Demand {
  keys: number;
  rows?: Promise<number>;
  /** Null if it does not fit. */
  copy?: Promise<Copy | null>;
}

const nameOf = (key: Cell[]) => (key.length === 1 ? (key[0] ?? "") : key.join("\0"));

/** Answers as `readVersions` does, for as long as the parents do not change. */
export function parentCopies(mostBytes = MOST_BYTES): typeof readVersions {
  const demands = new Map<string, Demand>();
  let room = mostBytes;

  async function copyOf(db: Database, wanted: VersionsWanted, rows: number): Promise<Copy | null> {
    const width = wanted.parent.key.length;
    const chains = new Int32Array(rows + 1).fill(-1);
    const chainOf = (name: string) => (hashOf(name) >>> 0) % chains.length;
    // Pages that are never written take no memory.
    const bytes = Buffer.allocUnsafeSlow(mostBytes);
    let used = 0;
    for await (const versions of scanVersions(db, wanted)) {
      for (const version of versions) {
        const text = version.join("\0");
        if (HEAD_BYTES + 3 * text.length > room) {
          room += used;
          return null;
        }
        const chain = chainOf(nameOf(version.slice(0, width)));
        const length = bytes.write(text, used + HEAD_BYTES);
        bytes.writeInt32LE(chains[chain]!, used);
        bytes.writeInt32LE(length, used + 4);
        chains[chain] = used;
        used += HEAD_BYTES + length;
        room -= HEAD_BYTES + length;
      }
    }
    return (keys) => {
      const found: Cell[][] = [];
      keys.forEach((key, place) => {
        const name = nameOf(key);
        for (let at = chains[chainOf(name)]!; at >= 0; at = bytes.readInt32LE(at)) {
          const text = bytes.toString("utf8", at + HEAD_BYTES, at + HEAD_BYTES + bytes.readInt32LE(at + 4));
          if (text[name.length] !== "\0" || !text.startsWith(name)) continue;
          found.push(cellsAfter(text, name.length, [String(place)]));
        }
      });
      return byPrecedence(found, wanted.sources);
    };
  }

  return async (db, wanted, keys) => {
    const name = JSON.stringify({ ...wanted, parent: wanted.parent.entity });
    const demand = demands.get(name) ?? demands.set(name, { keys: 0 }).get(name)!;
    demand.keys += keys.length;
    if (demand.keys > thresholds.lookupKeys && hasOneSpelling(wanted)) {
      const rows = await (demand.rows ??= currentRows(db, wanted));
      if (demand.keys * ROWS_FOR_ONE_KEY > rows && rows * LEAST_ENTRY_BYTES < room)
        demand.copy ??= copyOf(db, wanted, rows);
    }
    return (await demand.copy)?.(keys) ?? readVersions(db, wanted, keys);
  };
}

/** Adds the cells that follow the NUL at `end`. No stored text is empty, so an empty cell is NULL. */
function cellsAfter(text: string, end: number, cells: Cell[]): Cell[] {
  while (end >= 0) {
    const start = end + 1;
    end = text.indexOf("\0", start);
    cells.push(text.slice(start, end < 0 ? text.length : end) || null);
  }
  return cells;
}

/** A database spells other types in its own way. */
function hasOneSpelling({ parent }: VersionsWanted): boolean {
  return keyColumns(parent).every(({ type }) => type === "text" || type === "integer" || type === "date");
}

async function currentRows(db: Database, { parent: { entity }, sources }: VersionsWanted): Promise<number> {
  let rows = 0;
  for (const source of sources ?? [null]) rows += (await lastLoad(db, { entity, source }))?.currentRows ?? 0;
  return rows;
}
