// Goes once through the files that have not been searched since an erasure, and rewrites those that hold its values.
import { transaction } from "../../control/control.js";
import { erasuresOf, markSearched, unsearchedFiles, type RecordedErasure } from "../../control/erasures.js";
import { fileById, sharesOf, type FileRecord } from "../../control/files.js";
import { deleteListed } from "../../control/journal.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import type { Progress } from "../../intake/load-held.js";
import { finishMoves } from "../../intake/moves.js";
import { isAtHand } from "../../intake/places.js";
import { erasureRules } from "../../spec/erased-cells.js";
import { mentionsAny, textOfProblem, withoutValues } from "../../values/erasure.js";
import type { Problem } from "../../values/problem.js";
import { recordRewrite } from "../../warehouse/erasures.js";
import type { RepairContext } from "../plan.js";
import { scrubber, scrubFindings, scrubRejects } from "./problems.js";
import { draftCopies, swapIn, type Rewritten } from "./rewrite-file.js";
import { searchFile, type SearchedFile } from "./search-file.js";

export interface SearchListener {
  onProgress?(progress: Progress): void;
  onRewritten?(record: FileRecord): void;
  /** For a file whose rows cannot be told apart. */
  onUnread?(record: FileRecord): void;
  signal?: AbortSignal;
}

/** A file that fails is tried again next time. Needs the `load` lock. */
export async function eraseInFiles(context: RepairContext, listener: SearchListener): Promise<Fault[]> {
  const { home } = context;
  const erasures = erasuresOf(home).filter(({ isInherited }) => !isInherited);
  const entities = erasures.map(({ entity }) => entity);
  const faults: Fault[] = [];
  const done = new Set<number>();
  for (const { id, name, size } of erasures.length > 0 ? unsearchedFiles(home, entities) : []) {
    const record = fileById(home, id)!;
    const latest = erasures.findLast(({ entity }) => entity === (record.entity ?? entity))!;
    if (done.has(id) || listener.signal?.aborted || awaitsProof(record, latest)) continue;
    const tell = (stage: Progress["stage"]) => listener.onProgress?.({ id, file: name, size, stage, share: 0 });
    tell("reading");
    try {
      for (const share of await eraseInDelivery(context, record, latest, listener)) done.add(share.id);
    } catch (error) {
      faults.push(faultOf(error, `Erased values may still be in ${name} (file ${id}), and each pass tries it again`));
    }
    tell("done");
  }
  return faults;
}

/** A later file keeps its bytes for as long as a retry might prove it by them. */
function awaitsProof({ status, sound, arrivedAt }: FileRecord, { at }: RecordedErasure): boolean {
  return (status === "held" || status === "quarantined") && sound === null && arrivedAt > at;
}

/** The other shares of a file have the same bytes, so all are rewritten together. Returns the records that it dealt with. */
async function eraseInDelivery(
  context: RepairContext,
  record: FileRecord,
  erasure: RecordedErasure,
  listener: SearchListener,
): Promise<FileRecord[]> {
  const { home, db } = context;
  const shares = sharesOf(home, record).filter(({ id }) => id !== record.id);
  if ([record, ...shares].some(({ movingFrom }) => movingFrom !== null)) await settleFiles(context);
  const searched = [await searchFile(context, fileById(home, record.id)!)];
  const isTouched = searched[0]!.hasValues;
  for (const { id } of isTouched ? shares : []) searched.push(await searchFile(context, fileById(home, id)!));
  for (const each of searched) await scrubProblems(context, each, erasure);
  await settleFiles(context);

  const drafts: Rewritten[] = [];
  for (const each of searched) {
    // Scrubbing has moved a quarantined file onto itself.
    each.record.movingFrom = null;
    if (!isTouched || !each.parts) continue;
    drafts.push(await draftCopies(context, each));
    const oldDigest = each.record.sound?.body ?? null;
    await recordRewrite(db, { fileKey: each.record.key, oldDigest, newDigest: drafts.at(-1)!.digest }, erasure);
  }
  transaction(home, () => {
    for (const draft of drafts) swapIn(home, draft, { who: erasure.who, reason: erasure.reason });
    for (const each of searched) markSearched(home, each.record);
  });
  await settleFiles(context);
  for (const each of searched) if (!each.parts && isAtHand(home, each.record)) listener.onUnread?.(each.record);
  for (const draft of drafts) listener.onRewritten?.(draft.record);
  return searched.map((each) => each.record);
}

async function settleFiles({ home }: RepairContext): Promise<void> {
  deleteListed(home);
  const [fault] = await finishMoves(home);
  if (fault) throw new Error(fault.message);
}

async function scrubProblems(
  { home, db }: RepairContext,
  { record, spec, load, parts }: SearchedFile,
  erasure: RecordedErasure,
): Promise<void> {
  const erasures = erasuresOf(home);
  if (!spec) {
    const keys = erasures.flatMap((each) => (each.isInherited ? [] : each.keys));
    return scrubFindings(home, record, (each) => (mentionsAny(textOfProblem(each), keys) ? withoutValues(each) : each));
  }
  // What was judged since the erasure never saw the values.
  const judgedAt = load?.status === "loaded" ? load.startedAt.replace(" ", "T") : record.arrivedAt;
  if (judgedAt > erasure.at) return;
  const isErased = ({ file, line }: Problem) =>
    parts!.some(({ extract, lines }) => (parts!.length === 1 || extract.file.name === file) && lines.has(line!));
  const scrub = scrubber(spec, erasureRules(spec, erasures, record.source), parts ? isErased : undefined);
  if (load?.status === "loaded") await scrubRejects(home, db, load, scrub);
  scrubFindings(home, record, scrub);
}
