import type { Extract } from "../format/extract.js";
import type { Findings } from "../judge/findings.js";
import { judgeFile, modeOf } from "../judge/judge-file.js";
import { withoutLookups } from "../spec/without-lookups.js";
import type { LoadContext } from "./context.js";
import { withLookups } from "./lookups.js";

/** Judges all that needs no database, as if the file were its feed's first. */
export async function checkFile(
  whole: Extract,
  context: LoadContext,
  onProgress?: (share: number) => void,
): Promise<Findings & { valid: boolean }> {
  // Only a snapshot's self-reference can be answered from the file alone.
  const needTarget = whole.spec.lookups.filter(
    ({ entity }) => entity !== whole.spec.entity || modeOf(whole) !== "snapshot",
  );
  const { spec } = withoutLookups(
    whole.spec,
    needTarget.map(({ name }) => name),
  );
  const extract = { ...whole, spec };
  const { findings, changes, close } = await withLookups(extract, null, context, (lookups) =>
    judgeFile(extract, { ...context, ...lookups, loadId: null, baseline: null, waived: [], onProgress }),
  );
  close();
  return { ...findings, valid: changes !== null };
}
