// A file beside a data file with its MD5, SHA-1 or SHA-256: bare, or as md5sum, openssl or certutil writes it.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { posix } from "node:path";
import type { Limits } from "../../spec/limits.js";
import { problem, type Problem } from "../../values/problem.js";
import { CHUNK_BYTES, openContent, withContent } from "../bytes/content.js";
import { encodingOf } from "../bytes/encoding.js";
import type { ExtractFile } from "../extract.js";
import { nameKey } from "./sets.js";

const KINDS: Record<number, string> = { 32: "MD5", 40: "SHA-1", 64: "SHA-256" };
const HEX = "([0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64})";
const SUM_FIRST = new RegExp(String.raw`^\\?${HEX}(?:\s+\*?(.+))?$`, "i");
const NAME_FIRST = new RegExp(String.raw`^[\w-]+ ?\((.+)\) ?= ?${HEX}$`, "i");

/** The text of a small file, such as a checksum or a marker. */
export function smallText({ path }: ExtractFile, limits: Limits): Promise<string> {
  return withContent(openContent(path, limits), async ({ head }) =>
    (await encodingOf(head, "utf-8")).decodeLoosely(head).replace(/^\ufeff/, ""),
  );
}

/** A lone sum is the file's whatever name it gives, since senders rename what they have summed. */
function statedSum(text: string, name: string): string | undefined {
  const sums = text.split(/[\r\n]+/).flatMap((line) => {
    const [, hex, named] = SUM_FIRST.exec(line.trim()) ?? [];
    const [, tagged, taggedHex] = NAME_FIRST.exec(line.trim()) ?? [];
    return (hex ?? taggedHex) ? { hex: (hex ?? taggedHex)!.toLowerCase(), name: named ?? tagged ?? "" } : [];
  });
  const baseOf = (path: string) => nameKey(posix.basename(path.replaceAll("\\", "/")));
  return (sums.length === 1 ? sums[0] : sums.find((sum) => baseOf(sum.name) === baseOf(name)))?.hex;
}

async function sumOf(path: string, kind: string): Promise<string> {
  const hash = createHash(kind.replace("-", ""));
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES })) hash.update(chunk);
  return hash.digest("hex");
}

/** Null if the file's bytes, as they were sent or before they were encrypted, are those that its checksum file states. */
export async function checksumProblem(
  file: ExtractFile,
  checksum: ExtractFile,
  limits: Limits,
): Promise<Problem | null> {
  const stated = statedSum(await smallText(checksum, limits), file.name);
  if (stated === undefined) {
    const message = `${checksum.name} holds no MD5, SHA-1 or SHA-256 of ${file.name}. Have both files sent again.`;
    return problem("manifest-invalid", message, { cause: "no checksum" });
  }
  const kind = KINDS[stated.length]!;
  const actual = await sumOf(file.originalPath ?? file.path, kind);
  if (actual === stated || (file.decryptedPath && (await sumOf(file.decryptedPath, kind)) === stated)) return null;
  return problem(
    "hash-mismatch",
    `${checksum.name} gives the ${kind} ${stated}, but that of ${file.name} is ${actual}. ` +
      "The file was cut short or changed on its way. Have both sent again, in binary mode.",
    { value: stated, cause: "checksum differs" },
  );
}
