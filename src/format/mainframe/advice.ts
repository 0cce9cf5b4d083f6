import { isUtf8 } from "node:buffer";
import { isUtf8Name } from "../../spec/encodings.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { problem } from "../../values/problem.js";
import { isParquet } from "../parquet/signature.js";
import { Unreadable } from "../unreadable.js";
import { looksEbcdic } from "./looks-ebcdic.js";

const SAMPLED_BYTES = 4096;

/** Whether bytes that were cut from a longer text are UTF-8. The cut may lie within a character. */
const startsAsUtf8 = (bytes: Buffer): boolean =>
  [0, 1, 2, 3].some((cut) => isUtf8(bytes.subarray(0, -cut || undefined)));

/** Every record of such a file would be refused, with advice to name a code page that garbles it. */
export function unstatedEbcdic(head: Buffer, encoding: string, spec: EntitySpec): Unreadable | null {
  const sample = head.subarray(0, SAMPLED_BYTES);
  if (!isUtf8Name(encoding) || startsAsUtf8(sample) || isParquet(head) || !looksEbcdic(sample)) return null;
  const message =
    `The file looks like EBCDIC, a mainframe's encoding. Put its code page in ${spec.file}, such as "encoding: cp037", ` +
    `and "recordLength" if it has no line ends. "gateway spec infer" suggests both.`;
  return new Unreadable(problem("encoding", message, { cause: "EBCDIC" }));
}
