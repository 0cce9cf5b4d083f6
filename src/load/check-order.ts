// What comes before a file's rows: its hash, columns and count; then duplicates and dates; then holds.
import type { Database } from "../db/database.js";
import { survey } from "../format/records.js";
import { fileFindings, type Findings } from "../judge/findings.js";
import type { Specs } from "../spec/entity-spec.js";
import { problem, type Problem } from "../values/problem.js";
import { loadOfBody, loadOfDate } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import type { LoadContext } from "./context.js";
import { parentsOf } from "./lookups.js";
import { dateGap, dateProblem, parentBehind } from "./order.js";
import type { Delivery, LoadRequest, Outcome } from "./delivery.js";

/**
 * Null if the delivery is its feed's next. It is then not read here: judging its rows checks the rest on the way.
 */
export async function checkOrder(db: Database, request: LoadRequest, context: LoadContext): Promise<Outcome | null> {
  const { delivery } = request;
  const { entity, source, date } = delivery;
  const [position = { last: null, skips: [] }] = await readPositions(db, { entity, source });
  const refusal = dateProblem(request, position);
  const hold = refusal ? null : (dateGap(request, position) ?? (await parentHold(db, delivery, context.specs)));
  if (!refusal && !hold) return null;

  const findings = await soundness(request, context, hold !== null);
  const outcome = (status: Outcome["status"], problems: Problem[], loadId: number | null = null): Outcome => ({
    ...findings,
    problems,
    groups: fileFindings(problems).groups,
    status,
    loadId,
  });
  if (findings.bodyDigest === null) return outcome("quarantined", findings.problems);
  const inForce = refusal && (await loadOfDate(db, delivery, date));
  if (inForce?.bodyDigest === findings.bodyDigest) return outcome("duplicate", [], inForce.id);
  const reason = refusal ?? (await repeatedBody(db, delivery, findings));
  return reason ? outcome("quarantined", [reason]) : outcome("held", [hold!]);
}

/** A file that is held again is not read again. */
async function soundness(
  { delivery: { extract }, soundDigest }: LoadRequest,
  { read }: LoadContext,
  isHeld: boolean,
): Promise<Findings> {
  if (isHeld && soundDigest) return { ...fileFindings([]), records: extract.manifest.count, bodyDigest: soundDigest };
  const ending = await survey(extract, read);
  return fileFindings(ending.problems, ending.header, ending);
}

async function parentHold(db: Database, delivery: Delivery, specs: Specs): Promise<Problem | null> {
  for (const parent of parentsOf(delivery.extract.spec, specs)) {
    const behind = parentBehind(delivery, parent, await readPositions(db, { entity: parent.entity }));
    if (behind) return behind;
  }
  return null;
}

/** Without a key, nothing else would stop yesterday's rows loading again under today's date. */
export async function repeatedBody(
  db: Database,
  { extract, waived }: Delivery,
  { bodyDigest, records }: Findings,
): Promise<Problem | null> {
  if (extract.spec.key.length > 0 || bodyDigest === null || records === 0 || waived.includes("repeat-body"))
    return null;
  const earlier = await loadOfBody(db, extract.manifest, bodyDigest);
  if (!earlier) return null;
  const same = `These rows are byte for byte those of ${earlier.file}, loaded for ${earlier.date}`;
  return problem(
    "repeat-body",
    `${same}. The sender may have sent old data under a new date. If they did happen again, approve the file.`,
  );
}
