// A 128-bit digest of each record's bytes, by the rounds of MurmurHash3 x86 128. A call into a hash library for each
// record would cost more than reading it. The digests are stored, but a change here needs no migration: they only miss.
import { createHash } from "node:crypto";
import type { RecordBatch } from "../../format/extract.js";
import { mayLack } from "../../format/text/columns.js";
import { wordsOf } from "../../values/arena.js";
import { DIGEST_WORDS } from "../../values/fingerprint.js";
import { withFixedArrays } from "../../values/fixed-arrays.js";
import { bufferOf } from "../../values/packed-rows.js";
import type { BatchSetup } from "../judge-batch.js";

/** The build fills it in with a digest of the source. */
declare const SOURCE_DIGEST: string | undefined;

const BLOCK_BYTES = 4 * DIGEST_WORDS;
const C1 = 0x239b961b;
const C2 = 0xab0e9789 | 0;
const C3 = 0x38b34ae5;
const C4 = 0xa1e38b93 | 0;
const SPACE = 0x20;

/**
 * All that decides a record's values and problems, besides its bytes. It seeds the digests, so none that was made under
 * another spec, order of columns or version of the gateway can match.
 */
function seedOf({ spec, fieldOf, date, hasLoadedBefore }: BatchSetup): Int32Array {
  const program = [typeof SOURCE_DIGEST === "string" ? SOURCE_DIGEST : null, process.versions];
  const lacking = spec.columns.map((column) => mayLack(column, date));
  const setting = JSON.stringify([program, spec, fieldOf, lacking, hasLoadedBefore]);
  return wordsOf(createHash("sha256").update(setting).digest());
}

/** Each run of neighbouring fields that the spec reads, as its first and the one after its last. */
function runsOf(fieldOf: number[]): Int32Array {
  const fields = new Set(fieldOf.filter((field) => field >= 0).sort((a, b) => a - b));
  const edgesOf = (field: number) => [
    ...(fields.has(field - 1) ? [] : [field]),
    ...(fields.has(field + 1) ? [] : [field + 1]),
  ];
  return Int32Array.from([...fields].flatMap(edgesOf));
}

const rotated = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));

function avalanche(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b | 0);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35 | 0);
  return word ^ (word >>> 16);
}

const digesterFor = withFixedArrays(2 ** 19, (room) => {
  const buffer = new ArrayBuffer(room + BLOCK_BYTES);
  const arrays = {
    bytes: new Uint8Array(buffer),
    view: new DataView(buffer),
    bounds: new Int32Array(room),
    digests: new Int32Array(room),
    /** For each length of a last block, the bits of its four words that belong to it. */
    masks: Int32Array.from({ length: BLOCK_BYTES * DIGEST_WORDS }, (_, at) => {
      const bytes = (at >> 2) - 4 * (at & 3);
      return bytes >= 4 ? -1 : bytes <= 0 ? 0 : ~(-1 << (8 * bytes));
    }),
  };

  /** Takes in where a run's fields end, and the quote if any of them may start with it. */
  function addLayout(rows: number, stride: number, first: number, stop: number, quote: number): void {
    const { bytes, bounds, digests } = arrays;
    for (let row = 0, at = 0; row < rows; row++, at += stride) {
      const start = bounds[at + first]!;
      let layout = 0;
      for (let bound = at + first + 1; bound <= at + stop; bound++)
        layout = (Math.imul(layout, C1) + bounds[bound]! - start) | 0;
      digests[row * DIGEST_WORDS] = digests[row * DIGEST_WORDS]! ^ avalanche(layout);
      for (let bound = at + first; quote >= 0 && bound < at + stop; bound++) {
        const byte = bytes[bounds[bound]! + 1]!;
        if (bounds[bound]! + 1 === bounds[bound + 1] || (byte !== quote && byte > SPACE)) continue;
        digests[row * DIGEST_WORDS + 1] = digests[row * DIGEST_WORDS + 1]! ^ avalanche(quote);
        break;
      }
    }
  }

  /** The hot loop. A run always ends in a block that is not full, which is padded with zeros. */
  function addBytes(rows: number, stride: number, first: number, stop: number): void {
    const { view, bounds, digests, masks } = arrays;
    for (let row = 0, to = 0; row < rows; row++, to += DIGEST_WORDS) {
      const start = bounds[row * stride + first]! + 1;
      const end = bounds[row * stride + stop]!;
      let a = digests[to]!;
      let b = digests[to + 1]!;
      let c = digests[to + 2]!;
      let d = digests[to + 3]!;
      for (let at = start; at <= end; at += BLOCK_BYTES) {
        let k1 = view.getInt32(at, true);
        let k2 = view.getInt32(at + 4, true);
        let k3 = view.getInt32(at + 8, true);
        let k4 = view.getInt32(at + 12, true);
        if (end - at < BLOCK_BYTES) {
          const mask = (end - at) * DIGEST_WORDS;
          k1 &= masks[mask]!;
          k2 &= masks[mask + 1]!;
          k3 &= masks[mask + 2]!;
          k4 &= masks[mask + 3]!;
        }
        a ^= Math.imul(rotated(Math.imul(k1, C1), 15), C2);
        a = (Math.imul((rotated(a, 19) + b) | 0, 5) + 0x561ccd1b) | 0;
        b ^= Math.imul(rotated(Math.imul(k2, C2), 16), C3);
        b = (Math.imul((rotated(b, 17) + c) | 0, 5) + 0x0bcaa747) | 0;
        c ^= Math.imul(rotated(Math.imul(k3, C3), 17), C4);
        c = (Math.imul((rotated(c, 15) + d) | 0, 5) + (0x96cd1c35 | 0)) | 0;
        d ^= Math.imul(rotated(Math.imul(k4, C4), 18), C1);
        d = (Math.imul((rotated(d, 13) + a) | 0, 5) + 0x32ac3b17) | 0;
      }
      a = ((a ^ (end - start)) + b + c + d) | 0;
      b = avalanche((b + a) | 0);
      c = avalanche((c + a) | 0);
      d = avalanche((d + a) | 0);
      a = (avalanche(a) + b + c + d) | 0;
      digests[to] = a;
      digests[to + 1] = b + a;
      digests[to + 2] = c + a;
      digests[to + 3] = d + a;
    }
  }

  function start(rows: number, seed: Int32Array): void {
    const { digests } = arrays;
    for (let at = 0; at < rows * DIGEST_WORDS; at++) digests[at] = seed[at & 3]!;
  }

  return { ...arrays, start, addLayout, addBytes };
});

/** Fields that the spec does not read are left out. Each result is good until the next. */
export function recordDigester(setup: BatchSetup): (batch: RecordBatch) => Int32Array {
  const seed = seedOf(setup);
  const runs = runsOf(setup.fieldOf);
  return ({ bytes, bounds, lines, width, quote }) => {
    const rows = lines.length;
    const digester = digesterFor(Math.max(bytes.length, bounds.length, rows * DIGEST_WORDS));
    bufferOf(bytes).copy(digester.bytes);
    bufferOf(bounds).copy(bufferOf(digester.bounds));
    digester.start(rows, seed);
    for (let run = 0; run < runs.length; run += 2) {
      digester.addLayout(rows, width + 1, runs[run]!, runs[run + 1]!, quote);
      digester.addBytes(rows, width + 1, runs[run]!, runs[run + 1]!);
    }
    return digester.digests.subarray(0, rows * DIGEST_WORDS);
  };
}
