// The outline of a PGP file (RFC 9580, sections 4 and 6). It needs no key, and does not load the library.
import { closeSync, openSync, readSync } from "node:fs";
import { constants, inflateRawSync, inflateSync } from "node:zlib";

export type PgpForm = "binary" | "armoured" | "clear-signed" | "other-armour";

export const TAG = { forKey: 1, signature: 2, forPassword: 3, onePass: 4, compressed: 8, marker: 10, literal: 11 };
/** The packets that hold encrypted data. */
export const ENCRYPTED_TAGS = [9, 18, 20];

const HEAD_BYTES = 4096;
const FIRST_LINE = /^(?:\xef\xbb\xbf)?\s*-----BEGIN PGP ([A-Z ,/\d]+)-----[ \t]*[\r\n]/;

export interface Stretch {
  /** Where its bytes start. */
  start: number;
  /** Infinity for one that runs to the end of the file. */
  length: number;
  /** Whether another stretch of the same packet follows. */
  isPartial: boolean;
}

/** Reads the length that starts at `at`. Bytes past the end count as zero. */
export function stretchAt(bytes: Buffer, at: number): Stretch {
  const first = bytes[at] ?? 0;
  if (first < 192) return { start: at + 1, length: first, isPartial: false };
  if (first < 224) return { start: at + 2, length: (first - 191) * 256 + (bytes[at + 1] ?? 0) - 64, isPartial: false };
  if (first < 255) return { start: at + 1, length: 2 ** (first & 31), isPartial: true };
  return { start: at + 5, length: numberAt(bytes, at + 1, 4), isPartial: false };
}

const numberAt = (bytes: Buffer, at: number, size: number) =>
  at + size <= bytes.length ? bytes.readUIntBE(at, size) : 0;

/** Null where no packet starts. */
export function packetAt(bytes: Buffer, at: number): (Stretch & { tag: number }) | null {
  const first = bytes[at] ?? 0;
  if (first < 0x80) return null;
  if (first >= 0xc0) return { tag: first & 63, ...stretchAt(bytes, at + 1) };
  const size = [1, 2, 4, 0][first & 3]!;
  const length = size === 0 ? Infinity : numberAt(bytes, at + 1, size);
  return { tag: (first >> 2) & 15, start: at + 1 + size, length, isPartial: false };
}

function unpackedStart(body: Buffer): Buffer | null {
  const inflate = body[0] === 1 ? inflateRawSync : body[0] === 2 ? inflateSync : null;
  try {
    return inflate && inflate(body.subarray(1), { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return null;
  }
}

/** EBCDIC letters and packed numbers can look like a packet's first bytes, so its fields and its follower count too. */
function startsMessage(head: Buffer): boolean {
  const packet = packetAt(head, 0);
  if (!packet) return false;
  const { tag, start, length, isPartial } = packet;
  const body = head.subarray(start, start + length);
  const [version = 0, second = 0] = body;
  const isFollowedBy = (...tags: number[]) =>
    !isPartial &&
    length < HEAD_BYTES - 8 &&
    (start + length >= head.length || tags.includes(packetAt(head, start + length)?.tag ?? 0));
  const beforeEncrypted = [TAG.forKey, TAG.forPassword, ...ENCRYPTED_TAGS];
  const beforeSigned = [TAG.onePass, TAG.signature, TAG.compressed, TAG.literal];

  if (tag === TAG.marker) return body.toString("latin1") === "PGP";
  if (tag === TAG.forKey) {
    const hasAlgorithm = version === 3 ? [1, 2, 16, 18, 25, 26].includes(body[9]!) : version === 6 && second <= 33;
    return length > 40 && hasAlgorithm && isFollowedBy(...beforeEncrypted);
  }
  if (tag === TAG.forPassword)
    return version === 4 && second <= 13 && body[2]! <= 4 && length >= 4 && isFollowedBy(...beforeEncrypted);
  if (tag === TAG.onePass)
    return (version === 3 ? length === 13 : version === 6) && second <= 1 && isFollowedBy(...beforeSigned);
  if (tag === TAG.signature) {
    const hasAlgorithm = [1, 17, 19, 22, 27, 28].includes(body[2]!);
    return [4, 6].includes(version) && second <= 1 && hasAlgorithm && length > 60 && isFollowedBy(...beforeSigned);
  }
  if (tag !== TAG.compressed) return false;
  if (body.toString("latin1", 0, 4) === "\x03BZh") return true;
  const inside = unpackedStart(body);
  return inside !== null && packetAt(inside, 0)?.tag !== TAG.compressed && startsMessage(inside);
}

export function pgpFormIn(start: Buffer): PgpForm | null {
  const head = start.subarray(0, HEAD_BYTES);
  const label = FIRST_LINE.exec(head.toString("latin1", 0, 256))?.[1];
  if (label === undefined) return startsMessage(head) ? "binary" : null;
  return label === "MESSAGE" ? "armoured" : label === "SIGNED MESSAGE" ? "clear-signed" : "other-armour";
}

/** Null for a file that is not PGP. */
export function pgpFormOf(path: string): PgpForm | null {
  const head = Buffer.allocUnsafe(HEAD_BYTES);
  const fd = openSync(path, "r");
  try {
    return pgpFormIn(head.subarray(0, readSync(fd, head, 0, HEAD_BYTES, 0)));
  } finally {
    closeSync(fd);
  }
}
