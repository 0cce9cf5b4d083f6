// What comes before a file's rows: its hash, columns and count; then duplicates and dates; then holds.
import type { Database } from "../db/database.js";
import { surveyDelivery } from "../format/delivery/records.js";
import { fileFindings, type Findings } from "../judge/findings.js";
import type { Specs } from "../spec/entity-spec.js";
import { problem, type Problem } from "../values/problem.js";
import { isSameSlot, slotInWords } from "../values/slot.js";
import { loadInSlot, loadsOfBody, type Load } from "../warehouse/loads.js";
import { readNumbering } from "../warehouse/numbers.js";
import { readPositions } from "../warehouse/positions.js";
import type { LoadContext } from "./context.js";
import { parentsOf } from "./lookups.js";
import { numberGap, numberInvalid, numberUnexpected } from "./number-order.js";
import { dateGap, dateProblem, parentBehind } from "./order.js";
import type { Delivery, LoadRequest, Outcome } from "./delivery.js";

/**
 * Null if the delivery is its feed's next. It is then not read here: judging its rows checks the rest on the way.
 */
export async function checkOrder(db: Database, request: LoadRequest, context: LoadContext): Promise<Outcome | null> {
  const { delivery } = request;
  const { entity, source, extract } = delivery;
  const [position = { last: null, skips: [] }] = await readPositions(db, { entity, source });
  const numbering = extract.spec.sequence ? await readNumbering(db, delivery) : null;
  const last = numbering?.last ?? (position.last === null ? null : { date: position.last });
  const refusal =
    numberInvalid(delivery) ?? dateProblem(request, last) ?? (numbering && numberUnexpected(delivery, numbering));
  const hold = refusal
    ? null
    : (dateGap(request, position) ??
      (numbering && numberGap(request, numbering, position)) ??
      (await parentHold(db, delivery, context.specs)));
  // With nothing but its arrival to place it, a resend is known only by its body.
  const twin = numbering?.last && !request.isNew && mayRepeat(delivery, numbering.last) ? numbering.last : null;
  if (!refusal && !hold && !twin) return null;

  const findings = await soundness(request, context, refusal === null);
  const outcome = (status: Outcome["status"], problems: Problem[], loadId: number | null = null): Outcome => ({
    ...findings,
    problems,
    groups: fileFindings(problems).groups,
    status,
    loadId,
  });
  if (findings.bodyDigest === null) return outcome("quarantined", findings.problems);
  const inForce = refusal && (await loadInSlot(db, delivery, delivery));
  const same = [inForce, twin].find((load) => load?.bodyDigest === findings.bodyDigest);
  if (same) return { ...outcome("duplicate", [], same.id), ...(same === twin && { sequence: twin.sequence }) };
  if (!refusal && !hold) return null;
  const reason = refusal ?? (await repeatedBody(db, delivery, findings, context));
  return reason ? outcome("quarantined", [reason]) : outcome("held", [hold!]);
}

/** A file of a later date is no resend where it states that date, or where the calendar waits for it. */
function mayRepeat({ date, extract: { spec, manifest, hasLoadedBefore } }: Delivery, last: Load): boolean {
  if (!manifest.isByArrival || hasLoadedBefore) return false;
  return date === last.date || (spec.manifest?.date === "arrival" && spec.calendar.days === "any");
}

/** A file that is held again is not read again. */
async function soundness(
  { delivery: { extract }, soundDigest }: LoadRequest,
  { read }: LoadContext,
  mayWait: boolean,
): Promise<Findings> {
  if (mayWait && soundDigest) return { ...fileFindings([]), records: extract.manifest.count, bodyDigest: soundDigest };
  const ending = await surveyDelivery(extract, read);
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
  delivery: Delivery,
  { bodyDigest }: Findings,
  context: LoadContext,
): Promise<Problem | null> {
  const { extract, waived } = delivery;
  if (extract.spec.key.length > 0 || bodyDigest === null || waived.includes("repeat-body")) return null;
  const earlier = await loadOfBody(db, delivery, bodyDigest, context);
  if (!earlier || earlier.counts.received === 0) return null;
  const same = `These rows are byte for byte those of ${earlier.file}, loaded for ${slotInWords(earlier)}`;
  return problem(
    "repeat-body",
    `${same}. The sender may have sent old data under a new date. If they did happen again, approve the file.`,
  );
}

/** The rows of a file that was mended after it loaded are still in force, under its mended version's digest. */
async function loadOfBody(db: Database, delivery: Delivery, digest: string, { wasMended }: LoadContext) {
  const loads = await loadsOfBody(db, delivery, digest);
  const inForce = loads.find(({ status }) => status === "loaded");
  if (inForce || delivery.extract.hasLoadedBefore) return inForce;
  for (const load of loads) {
    const isOriginal = load.status === "replaced" && !isSameSlot(load, delivery) && wasMended?.(load.fileKey);
    if (isOriginal && (await loadInSlot(db, load, load))) return load;
  }
  return undefined;
}
