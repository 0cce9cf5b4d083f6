// A 128-bit digest of each record's bytes, by the rounds of MurmurHash3 x86 128. A call into a hash library for each
// record would cost more than reading it. The digests are stored, but a change here needs no migration: they only miss.
import { createHash } from "node:crypto";
import { specUnder, type Extract, type Header, type RecordBatch } from "../../format/extract.js";
import { mayLack } from "../../format/text/columns.js";
import { wordsOf } from "../../values/arena.js";
import { DIGEST_WORDS } from "../../values/fingerprint.js";
import { withFixedArrays } from "../../values/fixed-arrays.js";
import { bufferOf } from "../../values/packed-rows.js";

/** A thread that reads ahead makes the digests too. */
export type DigestedBatch = RecordBatch & { digests?: Int32Array };

/** The build fills it in with a digest of the source. */
declare const SOURCE_DIGEST: string | undefined;

const BLOCK_BYTES = 4 * DIGEST_WORDS;
const C1 = 0x239b961b;
const C2 = 0xab0e9789 | 0;
const C3 = 0x38b34ae5;
const C4 = 0xa1e38b93 | 0;
const SPACES = [0x09, 0x20];

/**
 * All that decides a record's values and problems, besides its bytes. It seeds the digests, so none that was made under
 * another spec, order of columns or version of the gateway can match. The date itself is left out: a later one only
 * makes more two-digit years acceptable.
 */
function seedOf({ spec, manifest, hasLoadedBefore = false }: Extract, header: Header): Int32Array {
  const program = [typeof SOURCE_DIGEST === "string" ? SOURCE_DIGEST : null, process.versions];
  const lacking = spec.columns.map((column) => mayLack(column, manifest.date));
  const setting = JSON.stringify([program, specUnder(header, spec), header.fieldOf, lacking, hasLoadedBefore]);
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
    seeds: new Int32Array(2 * DIGEST_WORDS),
    mayOpenQuote: new Uint8Array(256),
    /** For each length of a last block, the bits of its four words that belong to it. */
    masks: Int32Array.from({ length: BLOCK_BYTES * DIGEST_WORDS }, (_, at) => {
      const bytes = (at >> 2) - 4 * (at & 3);
      return bytes >= 4 ? -1 : bytes <= 0 ? 0 : ~(-1 << (8 * bytes));
    }),
  };

  /**
   * Starts each digest, from the second seed if a field may open with the quote. Each separator becomes a NUL, which no
   * field holds, so that the bytes alone show where the fields end.
   */
  function start(rows: number, stride: number): void {
    const { bytes, bounds, digests, seeds, mayOpenQuote } = arrays;
    for (let row = 0, first = 0; row < rows; row++, first += stride) {
      let seed = mayOpenQuote[bytes[bounds[first]! + 1]!]!;
      for (let bound = first + stride - 2; bound > first; bound--) {
        const at = bounds[bound]!;
        seed |= mayOpenQuote[bytes[at + 1]!]!;
        bytes[at] = 0;
      }
      for (let word = 0; word < DIGEST_WORDS; word++)
        digests[row * DIGEST_WORDS + word] = seeds[seed * DIGEST_WORDS + word]!;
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

  return { ...arrays, start, addBytes };
});

/** Fields that the spec does not read are left out. Each result is good until the next. */
export function recordDigester(extract: Extract, header: Header): (batch: RecordBatch) => Int32Array {
  const seed = seedOf(extract, header);
  const runs = runsOf(header.fieldOf);
  return ({ bytes, bounds, lines, width, quote }) => {
    const rows = lines.length;
    const digester = digesterFor(Math.max(bytes.length, bounds.length, rows * DIGEST_WORDS));
    bufferOf(bytes).copy(digester.bytes);
    bufferOf(bounds).copy(bufferOf(digester.bounds));
    digester.seeds.set(seed);
    digester.seeds[DIGEST_WORDS]! ^= quote;
    digester.mayOpenQuote.fill(0);
    for (const byte of quote < 0 ? [] : [quote, ...SPACES]) digester.mayOpenQuote[byte] = 1;
    digester.start(rows, width + 1);
    for (let run = 0; run < runs.length; run += 2) digester.addBytes(rows, width + 1, runs[run]!, runs[run + 1]!);
    return digester.digests.subarray(0, rows * DIGEST_WORDS);
  };
}
