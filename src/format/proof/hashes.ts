// The hashes that cover a file's bytes.
import { createHash, createHmac } from "node:crypto";
import type { XXHashAPI } from "xxhash-wasm";

export type ByteHashKind = "xxh64" | "sha256" | "hmac";

export interface Hasher {
  update(bytes: Uint8Array): void;
  /** Ends the hashing. */
  hex(): string;
}

/** An HMAC covers the manifest's first three fields as well. */
export interface Signature {
  key: string;
  fields: string[];
}

let xxhash: Promise<XXHashAPI> | undefined;

export async function createHasher(kind: ByteHashKind, signature?: Signature): Promise<Hasher> {
  if (kind === "xxh64") {
    xxhash ??= import("xxhash-wasm").then((library) => library.default());
    const state = (await xxhash).create64();
    return { update: (bytes) => state.update(bytes), hex: () => state.digest().toString(16).padStart(16, "0") };
  }
  const state =
    kind === "hmac"
      ? createHmac("sha256", signature!.key).update(`${signature!.fields.slice(0, 3).join("|")}\n`)
      : createHash("sha256");
  let hex: string | undefined;
  return { update: (bytes) => state.update(bytes), hex: () => (hex ??= state.digest("hex")) };
}

export async function hashOf(chunks: AsyncIterable<Buffer> | Buffer[], hasher: Hasher): Promise<string> {
  for await (const chunk of chunks) hasher.update(chunk);
  return hasher.hex();
}
