// JSON Lines is told from other JSON, since there a line that is broken spoils no other.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Source } from "../document/syntax.js";
import type { Glance } from "../record-format.js";

function isValid(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Whether the first line is a whole object, or is broken and has another object below it. */
export function isJsonLines(head: string): boolean {
  const [, first, next] = /^\s*(\{[^\r\n]*)[\r\n]\s*(\S?)/.exec(head) ?? [];
  return first !== undefined && (isValid(first) || (next === "{" && !/[[,:]$/.test(first.trimEnd())));
}

const [LF, OPEN_BRACE, CLOSE_BRACE] = [0x0a, 0x7b, 0x7d];

/** Counts the lines, where each starts as an object does, and the last ends so. */
export async function countLines(
  { top, bytes, encoding }: Source,
  spec: Pick<EntitySpec, "records">,
): Promise<Glance | null> {
  if (spec.records?.path !== undefined || !isJsonLines(top)) return null;
  let [records, startsLine] = [0, true];
  let last: Buffer = Buffer.alloc(0);
  for await (const chunk of encoding.toUtf8(bytes)) {
    for (let at = 0; at < chunk.length; at++) {
      if (startsLine && chunk[at] !== OPEN_BRACE) return null;
      if (startsLine) records++;
      at = chunk.indexOf(LF, at);
      if (!(startsLine = at >= 0)) break;
    }
    last = Buffer.concat([last, chunk.subarray(-3)]).subarray(-3);
  }
  // Without its line break, a last line may have been cut just after an object within it.
  return startsLine && last.includes(CLOSE_BRACE) ? { records, isClosed: false } : null;
}
