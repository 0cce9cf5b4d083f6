import { inferSpec, type InferOptions } from "../infer/infer-spec.js";
import { isEncoding } from "../spec/encodings.js";
import { isSafeName, SAFE_NAME } from "../spec/safe-name.js";
import { UsageError } from "../values/errors.js";

export type { InferOptions };

/** A spec that fits these files. Needs no home. */
export async function infer(paths: string[], options: InferOptions): Promise<{ entity: string; spec: string }> {
  if (options.entity !== undefined && !isSafeName(options.entity))
    throw new UsageError(`--entity must be ${SAFE_NAME}.`);
  if (options.encoding !== undefined && !isEncoding(options.encoding)) {
    throw new UsageError("--encoding must be an encoding such as utf-8, windows-1252, iso-8859-2 or utf-16le.");
  }
  const { entity, text } = await inferSpec(paths, options);
  return { entity, spec: text };
}
