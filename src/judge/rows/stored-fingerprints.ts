import { keyColumns, type EntitySpec } from "../../spec/entity-spec.js";
import { newArena } from "../../values/arena.js";
import { fromStored } from "../../values/canonical.js";
import { LOAD_WORD, VALUES_WORD, WORDS } from "../../values/fingerprint.js";
import { bufferOf } from "../../values/packed-rows.js";
import { Cells } from "./cells.js";
import { rowHasher } from "./hash-rows.js";

/** A stored version's key, then the digest of its values in hex, its load and its line. */
export type StoredRow = (string | null)[];

/** A version keeps only the digest of its values. That of its key is worked out again. Each result is good until the next. */
export function storedFingerprints(spec: EntitySpec): (rows: StoredRow[]) => Int32Array {
  const key = keyColumns(spec);
  const cells = new Cells(key);
  const hash = rowHasher(cells, spec.key, spec.key);
  const arena = newArena();
  return (rows) => {
    arena.used = 0;
    cells.startBatch(new Uint8Array(0), rows.length);
    key.forEach((column, i) =>
      rows.forEach((row, at) => cells.put(cells.vectors[i]!, at, fromStored(column, row[i]!))),
    );
    const lines = Int32Array.from(rows, (row) => Number(row[key.length + 2]));
    const fingerprints = hash(lines, new Uint8Array(rows.length), arena);
    cells.endBatch();
    const bytes = bufferOf(fingerprints);
    rows.forEach((row, at) => {
      bytes.write(row[key.length] ?? "", 4 * (at * WORDS + VALUES_WORD), 8, "hex");
      fingerprints[at * WORDS + LOAD_WORD] = Number(row[key.length + 1]);
    });
    return fingerprints;
  };
}
