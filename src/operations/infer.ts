import { isHome, openHome } from "../home/home.js";
import { inferSpec, type InferOptions } from "../infer/infer-spec.js";
import { isEncoding } from "../spec/encodings.js";
import { LONGEST_RECORD } from "../spec/limits.js";
import { isSafeName, SAFE_NAME } from "../spec/safe-name.js";
import { UsageError } from "../values/errors.js";
import { withOpenedSamples } from "./opened-samples.js";

export type { InferOptions };

/** A spec that fits these files. Only PGP files need a home, for its keys. */
export async function infer(
  paths: string[],
  options: InferOptions,
  homeDir: string,
): Promise<{ entity: string; spec: string }> {
  if (options.entity !== undefined && !isSafeName(options.entity))
    throw new UsageError(`--entity must be ${SAFE_NAME}.`);
  if (options.encoding !== undefined && !isEncoding(options.encoding)) {
    throw new UsageError("--encoding must be an encoding such as utf-8, windows-1252, iso-8859-2 or utf-16le.");
  }
  const { recordLength = 1 } = options;
  if (!Number.isInteger(recordLength) || recordLength < 1 || recordLength > LONGEST_RECORD)
    throw new UsageError(`--record-length must be a number of bytes from 1 to ${LONGEST_RECORD}.`);
  const { entity, text } = await withOpenedSamples(
    () => (isHome(homeDir) ? openHome(homeDir) : null),
    (open) => inferSpec(paths, options, open),
  );
  return { entity, spec: text };
}
