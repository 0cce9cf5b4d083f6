// An XML document is all there once its root element has closed.
import { recordSteps } from "../../spec/document-path.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Source } from "../document/syntax.js";
import type { Glance } from "../record-format.js";

const TAIL_BYTES = 1024;

export async function glanceAtLastTag(
  { bytes, encoding }: Source,
  spec: Pick<EntitySpec, "records">,
): Promise<Glance | null> {
  const [root, ...within] = recordSteps("xml", spec.records?.path)!.map(({ name }) => name);
  if (within.includes(root!)) return null;
  let tail: Buffer = Buffer.alloc(0);
  for await (const chunk of encoding.toUtf8(bytes))
    tail = Buffer.concat([tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
  const closed = /<\/(?:[^<>:]+:)?([^<>:\s]+)\s*>\s*$/.exec(tail.toString())?.[1];
  return closed === root ? { records: 0, isClosed: true } : null;
}
