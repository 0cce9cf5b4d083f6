// Turns judged rows into the rows of a versions table, by adding the cells that only the warehouse knows.
import type { Database } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import { FINGERPRINT_BYTES, KEY_WORDS, VALUES_WORD, WORDS, type FingerprintedBlock } from "../values/fingerprint.js";
import {
  binaryTag,
  bufferOf,
  copyBytes,
  INT64_TAG,
  NULL_TAG,
  textTag,
  viewOf,
  type RowBlock,
} from "../values/packed-rows.js";
import { mintIds } from "./mint-ids.js";

const HASH_BYTES = 8;

export interface Lineage extends Feed {
  id: number;
  date: IsoDate;
}

export async function* versionRows(
  db: Database,
  spec: EntitySpec,
  load: Lineage,
  blocks: Iterable<FingerprintedBlock> | AsyncIterable<FingerprintedBlock>,
): AsyncGenerator<RowBlock> {
  const keyed = spec.key.length > 0;
  const date = viewOf(Buffer.from(load.date));
  const tags = [
    ...(spec.id ? [INT64_TAG] : []),
    textTag(date.byteLength),
    ...(spec.mode === "append" ? [] : [NULL_TAG]),
    ...(keyed ? [binaryTag(HASH_BYTES)] : []),
  ];
  const added = tags.length + (spec.id ? 8 : 0) + date.byteLength + (keyed ? HASH_BYTES : 0);
  let bytes = new Uint8Array(0);

  function extend({ bytes: source, offsets, lines, fingerprints }: FingerprintedBlock, ids: number[] | null): RowBlock {
    const size = offsets[lines.length]! + added * lines.length;
    if (bytes.length < size) bytes = new Uint8Array(2 * size);
    const extended = new Int32Array(offsets.length);
    extendRows(viewOf(source), offsets, fingerprints, ids, viewOf(bytes), extended);
    return { bytes, offsets: extended, lines };
  }

  function extendRows(
    from: DataView,
    offsets: Int32Array,
    fingerprints: Int32Array,
    ids: number[] | null,
    to: DataView,
    extended: Int32Array,
  ): void {
    for (let row = 0, at = 0; row + 1 < offsets.length; extended[++row] = at) {
      const start = offsets[row]! + 2;
      const tagsSize = from.getUint16(start - 2, true);
      to.setUint16(at, tagsSize + tags.length, true);
      at = copyBytes(from, start, start + tagsSize, to, at + 2);
      for (let i = 0; i < tags.length; i++) to.setUint8(at++, tags[i]!);
      at = copyBytes(from, start + tagsSize, offsets[row + 1]!, to, at);
      if (ids) to.setBigInt64((at += 8) - 8, BigInt(ids[row]!));
      at = copyBytes(date, 0, 10, to, at);
      if (!keyed) continue;
      to.setInt32(at, fingerprints[row * WORDS + VALUES_WORD]!, true);
      to.setInt32(at + 4, fingerprints[row * WORDS + VALUES_WORD + 1]!, true);
      at += HASH_BYTES;
    }
  }

  for await (const block of blocks) yield extend(block, spec.id ? await mintIds(db, load, keyDigests(block)) : null);
}

function keyDigests({ fingerprints, lines }: FingerprintedBlock): string[] {
  const bytes = bufferOf(fingerprints);
  return Array.from(lines, (_, row) =>
    bytes.toString("hex", row * FINGERPRINT_BYTES, row * FINGERPRINT_BYTES + 4 * KEY_WORDS),
  );
}
