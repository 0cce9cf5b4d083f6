// Turns judged rows into the rows of a versions table, by adding the cells that only the warehouse knows.
import type { Database } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { cellAdder, type AddedCell } from "../values/added-cells.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import { FINGERPRINT_BYTES, KEY_WORDS, VALUES_WORD, type FingerprintedBlock } from "../values/fingerprint.js";
import { bufferOf, type RowBlock } from "../values/packed-rows.js";
import { mintIds } from "./mint-ids.js";

export interface Lineage extends Feed {
  id: number;
  date: IsoDate;
}

export async function* versionRows(
  db: Database,
  spec: EntitySpec,
  load: Lineage,
  blocks: Iterable<FingerprintedBlock>,
  earlierIds?: Database,
): AsyncGenerator<RowBlock> {
  const addCells = cellAdder(db.dialect.rowFormat);
  for (const block of blocks) {
    const cells: AddedCell[] = [];
    if (spec.id) {
      const ids = BigInt64Array.from(await mintIds(db, load, keyDigests(block), earlierIds), (id) => BigInt(id));
      cells.push({ type: "integer", bytes: bufferOf(ids).swap64(), stride: 8 });
    }
    cells.push({ type: "date", date: load.date });
    if (spec.mode !== "append") cells.push({ type: "null" });
    if (spec.key.length > 0) {
      const bytes = bufferOf(block.fingerprints).subarray(4 * VALUES_WORD);
      cells.push({ type: "binary", bytes, stride: FINGERPRINT_BYTES });
    }
    yield addCells(block, cells);
  }
}

function keyDigests({ fingerprints, lines }: FingerprintedBlock): string[] {
  const bytes = bufferOf(fingerprints);
  return Array.from(lines, (_, row) =>
    bytes.toString("hex", row * FINGERPRINT_BYTES, row * FINGERPRINT_BYTES + 4 * KEY_WORDS),
  );
}
