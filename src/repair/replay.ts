// Loads a repair's files into a scratch database, through the same steps as any load. The target is only read.
import type { FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import { setPendingFindings, type FileChange } from "../control/journal.js";
import { todayIn } from "../home/clock.js";
import { loadContextOf } from "../intake/load-record.js";
import { feedsSeenBy } from "../intake/neighbours.js";
import { followerIn, nextFileOf } from "../intake/next-file.js";
import { recognise, type Recognised } from "../intake/recognise.js";
import { findingsToKeep, recordChanges, refusal } from "../intake/record-outcome.js";
import { readAhead } from "../judge/read-ahead/read-ahead.js";
import { deliveryOf, type Outcome } from "../load/delivery.js";
import { writeHistory, type AcceptedLoad } from "../load/history.js";
import { applyDelivery } from "../load/load-delivery.js";
import { withProblems } from "../load/unusual/review.js";
import type { Scratch } from "../load/writers/writer.js";
import { feedName, type Feed } from "../values/feed.js";
import { problem } from "../values/problem.js";
import { nextLoadId } from "../warehouse/loads.js";
import { inTransaction } from "../warehouse/statements.js";
import type { Progress } from "../intake/load-held.js";
import { checkReplayedFile, replayedFiles, wouldNotLoadAgain } from "./needed-files.js";
import { loadNewcomer, wouldNotLoad, type TryFile } from "./newcomer.js";
import type { Plan, RepairContext } from "./plan.js";
import { replayHistory, type Premises } from "./replay-history.js";
import { inReplayOrder } from "./replay-order.js";

export interface Replay {
  /** The files that have loaded, in order, each with what its record becomes. */
  loaded: (FileChange & { key: string; loadId: number })[];
  /** The feed of each of those. */
  feeds: Feed[];
  /** With `force`: the files that would not load, and those behind them. */
  leftOver: FileRecord[];
  /** The bundles of which one share has loaded and another is left over. Such a replay must not be committed. */
  split: string[];
  /** What the replay read from the target, which must still hold at the commit. */
  premises: Premises;
}

/** A file as today's specs see it. They may give it another date or source than it had. */
type Placed = FileRecord & { record: FileRecord; recognised: Recognised };

interface ReplayOptions {
  force?: boolean;
  /** The bundles that are left over untried, because one of their shares is known not to load. */
  heldBack: Set<string | null>;
  onProgress?(progress: Progress): void;
}

export async function replayPlan(
  context: RepairContext,
  scratch: Scratch,
  plan: Plan,
  { force, heldBack, onProgress }: ReplayOptions,
): Promise<Replay> {
  const { home, specs, db } = context;
  const { history, premises } = await replayHistory(context, scratch.db, plan);
  const loaded: Replay["loaded"] = [];
  const feeds: Feed[] = [];
  const loadContext = { ...loadContextOf(home, specs), readAhead: readAhead() };

  const destination = {
    // The loads get their real ids now. SQLite's next one does not move until the commit.
    nextLoadId: async () => Math.max(await nextLoadId(db), (loaded.at(-1)?.loadId ?? 0) + 1),
    write: (load: AcceptedLoad) => inTransaction(scratch.db, () => writeHistory(history, load)),
  };

  async function tryFile(file: Placed, ...[waived, options]: Parameters<TryFile>): Promise<Outcome> {
    const { id, key, name, size, recognised } = file;
    if (!recognised.extract) return refusal(recognised.problems);
    const { extract, stated } = recognised;
    if (!isInPlan(plan, extract.manifest))
      return refusal([problem("manifest-invalid", `It now names another feed, ${feedName(extract.manifest)}.`)]);

    const tell = (stage: Progress["stage"], share: number) => onProgress?.({ id, file: name, size, stage, share });
    const delivery = deliveryOf(extract, { key, waived });
    const request = { delivery, today: todayIn(home), isNew: true, onProgress: tell };
    const to = options?.isDryRun ? null : destination;
    const { outcome, close } = await applyDelivery(history, request, to, loadContext).finally(() => tell("done", 1));
    close();
    if (to && outcome.status === "loaded") {
      // A file that has loaded is not asked again what is unusual about it, so the first answer stays.
      const unusual = findingsOf(home, id).problems.filter(({ code }) => extract.hasLoadedBefore && code === "unusual");
      setPendingFindings(home, id, findingsToKeep(withProblems(outcome, unusual)));
      const changes = { ...stated, ...recordChanges(outcome, extract.spec), waived };
      loaded.push({ ...changes, id, key, status: "loaded", loadId: outcome.loadId! });
      feeds.push({ entity: extract.manifest.entity, source: extract.manifest.source });
    }
    return outcome;
  }

  async function place(record: FileRecord): Promise<Placed> {
    const recognised = await recognise(home, specs, record);
    return { ...record, ...(recognised.extract && recognised.stated), record, recognised };
  }

  const files: Placed[] = [];
  // A file that looked past its own date sees the newcomer, as if that had come first.
  for (const { record } of plan.newcomers) files.push({ ...(await place(record)), loadId: 0 });
  for (const record of replayedFiles(plan)) files.push(await place(record));

  const outcomes = new Map<Placed, Outcome>();
  const newcomers = new Map(plan.newcomers.map((newcomer) => [newcomer.record, newcomer]));
  const inOrder = inReplayOrder(specs, files);
  const after = followerIn(inOrder);
  const leftOver = await loadInRounds(context, inOrder, async (file) => {
    loadContext.readAhead.expect(nextFileOf(home, after(file)?.record));
    const newcomer = newcomers.get(file.record);
    if (newcomer) {
      const outcome = await loadNewcomer(context, plan, newcomer, file, (...settings) => tryFile(file, ...settings));
      if (outcome.status !== "loaded") outcomes.set(file, outcome);
      return outcome.status;
    }
    if (heldBack.has(file.bundle)) return "held";
    const outcome = await tryFile(file, file.waived);
    await checkReplayedFile(context, plan, file.record, file.recognised, outcome);
    if (outcome.status !== "loaded") outcomes.set(file, outcome);
    if (!force && outcome.status === "quarantined") throw wouldNotLoadAgain(context, file.record, outcome);
    return outcome.status;
  });
  const [first] = leftOver;
  // Force leaves files for later, but those that the repair is about must load.
  if (first && (!force || leftOver.some(({ record }) => newcomers.has(record)))) {
    const outcome = outcomes.get(first) ?? refusal([]);
    throw newcomers.has(first.record)
      ? wouldNotLoad(first.record, outcome)
      : wouldNotLoadAgain(context, first.record, outcome);
  }
  const left = new Set(leftOver);
  const loadedBundles = new Set(files.flatMap((file) => (left.has(file) ? [] : (file.bundle ?? []))));
  const split = leftOver.flatMap(({ bundle }) => (bundle !== null && loadedBundles.has(bundle) ? bundle : []));
  return { loaded, feeds, leftOver: leftOver.map(({ record }) => record), split, premises };
}

function isInPlan({ feeds, remade }: Plan, { entity, source }: Feed): boolean {
  return remade.some((spec) => spec.entity === entity) || feeds.some((f) => f.entity === entity && f.source === source);
}

/**
 * A file may have to wait for a later-dated file of its parent, such as a range or the parent's first. So those that are
 * held, and those behind them, are tried again for as long as any other loads. Returns the files that never did.
 */
async function loadInRounds(
  { specs }: RepairContext,
  files: Placed[],
  load: (file: Placed) => Promise<Outcome["status"]>,
): Promise<Placed[]> {
  const refused = new Set<Placed>();
  for (let pending = files; ;) {
    const stopped = new Set<string>();
    const waiting: Placed[] = [];
    for (const file of pending) {
      const [own, ...parents] = feedsSeenBy(specs, file).map(feedName);
      const isBehind = refused.has(file) || [own!, ...parents].some((feed) => stopped.has(feed));
      const status = isBehind ? "held" : await load(file);
      if (status === "loaded") continue;
      if (status !== "held") refused.add(file);
      stopped.add(own!);
      waiting.push(file);
    }
    if (waiting.length === pending.length) return waiting;
    pending = waiting;
  }
}
