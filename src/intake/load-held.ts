// Goes through the held files in order. Each loads, turns out a duplicate, is quarantined, or stays held.
import { isDeepStrictEqual } from "node:util";
import { quickTransaction } from "../control/control.js";
import { filesWithStatus, updateFile, type FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import type { Home } from "../home/home.js";
import { readAhead, type ReadAhead } from "../judge/read-ahead/read-ahead.js";
import { allOrNone } from "../load/shares.js";
import type { Specs } from "../spec/entity-spec.js";
import { distinct, faultOf, type Fault } from "./fault.js";
import { startFiling, type Filing } from "./filing.js";
import { checkUpToDate } from "./home-target.js";
import { joinSets } from "./join-sets.js";
import { loadRecords, type Share } from "./load-record.js";
import { feedsSeenBy, MOST_CRASHES, replayBefore, resendOf, settlingBefore } from "./neighbours.js";
import { openHeld } from "./open-held.js";
import { followerIn, nextFileOf } from "./next-file.js";
import { isAtHand, setStatus } from "./places.js";
import { feedKey, inLoadOrder, parentEntities, scheduleLoads } from "./queue.js";
import { digestOf } from "./reading.js";
import { mayBeConverted, recognise, type Recognised } from "./recognise.js";
import { recordWait, refusal } from "./record-outcome.js";
import { holdIncomplete } from "./sent/hold.js";
import { joinHeldSidecars } from "./sidecars.js";
import { splitBundles } from "./split-bundles.js";
import type { TargetPool } from "./target-pool.js";
import { emptyLoadFolder, removeAbandonedFolders } from "./work-folder.js";

export interface Progress {
  id: number;
  file: string;
  size: number;
  stage: "reading" | "writing" | "done";
  /** Of the stage, from 0 to 1. */
  share: number;
}

export interface PassOptions {
  /** Once for each file that is no longer held, when it lies where it belongs. */
  onDecided?(record: FileRecord): void;
  onProgress?(progress: Progress): void;
  /** No further file is begun once this is aborted. */
  signal?: AbortSignal;
}

interface Pass extends PassOptions {
  home: Home;
  specs: Specs;
  targets: TargetPool;
  filing: Filing;
  readAhead: ReadAhead;
  faults: Fault[];
  /** Feeds that can go no further in this pass, and why. A later file must not overtake one that could not be tried. */
  stopped: Map<string, string>;
  /** Feeds that the target has been found to be up to date with. */
  checked: Set<string>;
  /** In this round: the feeds with a file that stayed held, each with the hold that the first of them met. */
  waiting: Map<string, string>;
  /** In this round: the feeds and entities that moved on. */
  advanced: Set<string>;
}

/** The records of one delivery: one for each entity that has a share in it, parents first. */
type Shares = FileRecord[];

/** Needs the `load` lock. It also finishes any moves that a crash cut short. */
export async function loadHeld(home: Home, specs: Specs, targets: TargetPool, options: PassOptions): Promise<Fault[]> {
  const pass: Pass = {
    ...options,
    home,
    specs,
    targets,
    filing: startFiling(home, options.onDecided),
    readAhead: readAhead(),
    faults: [],
    stopped: new Map(),
    checked: new Set(),
    waiting: new Map(),
    advanced: new Set(),
  };
  await pass.filing.move();
  emptyLoadFolder(home);
  removeAbandonedFolders(home);
  try {
    const paired = await joinHeldSidecars(home, specs, filesWithStatus(home, "held"));
    const held = await holdIncomplete(home, specs, paired);
    const deliveries = await splitBundles(home, specs, await joinSets(home, specs, held));
    // A target that is down is a fault even where no file needs it.
    const isParallel = await targets
      .use(async ({ db }) => db.dialect.takesParallelWriters)
      .catch((error: unknown) => void pass.faults.push(faultOf(error)));
    const width = isParallel ? home.settings.target.parallel : 1;

    const isUnplaced = (shares: Shares) => shares.some((file) => lacksPlace(specs, file));
    for (const shares of deliveries.filter(isUnplaced)) await processDelivery(pass, shares, { onlyPlace: true });
    // A delivery stands in the queue where its first share does.
    const sharesOf = new Map(deliveries.filter((shares) => !isUnplaced(shares)).map((shares) => [shares[0]!, shares]));
    const files = [...sharesOf.keys()];
    const mayGoOn = (file: FileRecord) => sharesOf.get(file)!.some((share) => mayBeFree(pass, share));
    for (let round = files; round.length > 0; round = files.filter(mayGoOn)) {
      pass.waiting.clear();
      pass.advanced.clear();
      const inOrder = inLoadOrder(specs, round);
      const after = followerIn(inOrder);
      await scheduleLoads(specs, inOrder, width, (file) => {
        const next = after(file);
        pass.readAhead.expect(next && mayReadAhead(next, file, width) ? nextFileOf(home, next) : null);
        return processDelivery(pass, sharesOf.get(file)!);
      });
    }
  } finally {
    pass.faults.push(...(await pass.filing.move()));
  }
  return distinct(pass.faults);
}

/** Another feed's file may be loading already. And after a crash each is read alone, so that the next is blamed rightly. */
function mayReadAhead(next: FileRecord, file: FileRecord, width: number): boolean {
  return (width === 1 || feedKey(next) === feedKey(file)) && file.crashes + next.crashes === 0;
}

/** Its feed and date must be known before it can be given a place in the order. */
function lacksPlace(specs: Specs, file: FileRecord): boolean {
  return file.date === null || !specs.entities.has(file.entity ?? "");
}

/** Only a change in its own feed or in a parent can free a held file, so no other is tried twice. */
function mayBeFree({ specs, advanced }: Pass, file: FileRecord): boolean {
  return file.status === "held" && [feedKey(file), ...parentEntities(specs, file)].some((name) => advanced.has(name));
}

async function processDelivery(pass: Pass, shares: Shares, { onlyPlace = false } = {}): Promise<void> {
  const { home } = pass;
  const file = shares[0]!;
  if (pass.signal?.aborted || shares.some(({ status }) => status !== "held")) return;
  if (file.crashes >= MOST_CRASHES) return setAside(pass, shares);
  if (!onlyPlace && shares.length === 1 && isStillBehind(pass, file)) return;

  const { crashes } = file;
  const tell = (stage: Progress["stage"], share: number) =>
    pass.onProgress?.({ id: file.id, file: file.name, size: file.size, stage, share });
  tell("reading", 0);
  // Counted beforehand, and taken back by anything but a crash.
  quickTransaction(home, () => updateFile(home, file, { crashes: crashes + 1 }));
  try {
    await tryDelivery(pass, shares, onlyPlace, tell);
  } catch (error) {
    const fault = faultOf(error);
    pass.faults.push(fault);
    for (const share of shares) {
      if (!onlyPlace) pass.stopped.set(feedKey(share), fault.message);
      recordWait(home, share, fault.message, share === file ? crashes : share.crashes);
    }
  }
  if (file.crashes > crashes) quickTransaction(home, () => updateFile(home, file, { crashes }));
  tell("done", 1);

  if (file.status === "held" && !pass.waiting.has(feedKey(file))) pass.waiting.set(feedKey(file), holdOf(home, file));
  await pass.filing.moveIfDue();
}

async function tryDelivery(
  pass: Pass,
  files: Shares,
  onlyPlace: boolean,
  onProgress: (stage: Progress["stage"], share: number) => void,
) {
  const { home, specs } = pass;
  if (!files.every((file) => isAtHand(home, file))) return giveUpMissing(home, files);
  const found: Recognised[] = [];
  let hasMoved = false;
  const mayConvert = files.every((file) => mayBeConverted(home, specs, file));
  const unopened = await openHeld(home, specs, files, { mayConvert });
  for (const file of files) {
    found.push(await recognise(home, specs, file, unopened));
    hasMoved = recordStated(home, file, found.at(-1)!.stated) || hasMoved;
  }
  if (found.some(({ extract }) => !extract)) {
    const feeds = files.map(({ entity, source }) => ({ delivery: { entity: entity ?? "", source } }));
    const outcomes = allOrNone(
      feeds,
      found.map((each) => (each.extract ? null : refusal(each.problems))),
    );
    return pass.filing.record(files.map((file, at) => ({ file, outcome: outcomes[at]!, spec: null })));
  }
  // A changed spec can give a file another feed or date, and so another place in the order.
  if (onlyPlace || hasMoved) return files.forEach((file) => pass.advanced.add(feedKey(file)));

  const reason = files.map((file) => reasonToWait(pass, file)).find(Boolean);
  if (reason) return files.forEach((file) => recordWait(home, file, reason));

  const shares: Share[] = files.map((record, at) => ({ record, extract: found[at]!.extract! }));
  const outcomes = await pass.targets.use(async (target) => {
    for (const file of files.filter((each) => !pass.checked.has(feedKey(each)))) {
      for (const seen of feedsSeenBy(specs, file)) await checkUpToDate(home, target.db, seen);
      pass.checked.add(feedKey(file));
    }
    return loadRecords(home, specs, target, shares, { onProgress, readAhead: pass.readAhead });
  });
  await pass.filing.record(
    shares.map(({ record, extract }, at) => ({ file: record, outcome: outcomes[at]!, spec: extract.spec })),
  );
  // A duplicate may show that another home has moved the feed on.
  for (const file of files.filter(({ status }) => status === "loaded" || status === "duplicate"))
    pass.advanced.add(feedKey(file)).add(file.entity!);
}

/** Returns whether the file has another place in the order than was on record. */
function recordStated(home: Home, file: FileRecord, stated: Recognised["stated"]): boolean {
  const hasMoved = (["entity", "source", "date", "sequence"] as const).some((name) => stated[name] !== file[name]);
  if (hasMoved || !isDeepStrictEqual(stated.manifest, file.manifest))
    quickTransaction(home, () => updateFile(home, file, stated));
  return hasMoved;
}

function reasonToWait({ home, specs, stopped }: Pass, file: FileRecord): string | undefined {
  const settling = file.replay === null ? settlingBefore(home, file) : undefined;
  const replay = replayBefore(home, specs, file);
  const isOfOther = replay && (file.bundle === null || replay.bundle !== file.bundle);
  return (
    stopped.get(feedKey(file)) ??
    (settling && `It waits for ${settling.name}, which is just arriving.`) ??
    (isOfOther ? `It waits for ${replay.name} (file ${replay.id}), which a repair has yet to load again.` : undefined)
  );
}

/** The date that a held file was last found to wait for, if it was one. */
const holdOf = (home: Home, { id }: FileRecord): string => findingsOf(home, id).problems[0]?.awaited ?? "";

/**
 * Behind a file that stays held, one that was judged before need not be judged again, unless it names another date as
 * the one that is missing. A range is always judged again, since it may cover the missing date.
 */
function isStillBehind({ home, specs, waiting, stopped }: Pass, file: FileRecord): boolean {
  const spec = specs.entities.get(file.entity!);
  if (stopped.has(feedKey(file))) return file.reason === stopped.get(feedKey(file));
  const awaited = waiting.get(feedKey(file));
  if (!spec || awaited === undefined || file.sound?.spec !== digestOf(spec)) return false;
  const [hold] = findingsOf(home, file.id).problems;
  return file.manifest?.from === file.date && file.crashes === 0 && !!hold && (!awaited || hold.awaited === awaited);
}

/** Somebody has deleted a held file. Its resend takes its place, and until then its feed waits. */
function giveUpMissing(home: Home, shares: Shares): void {
  const file = shares.find((share) => !isAtHand(home, share))!;
  if (!resendOf(home, file)) {
    throw new Error(
      `${file.name} is gone from ${file.path}. Have it sent again, or give it up: gateway discard ${file.id} --reason "why"`,
    );
  }
  quickTransaction(home, () => {
    for (const share of shares) {
      if (isAtHand(home, share)) setStatus(home, share, "replaced", { reason: null });
      else updateFile(home, share, { status: "replaced", path: null, reason: null, replay: null });
    }
  });
}

function setAside({ home, faults }: Pass, shares: Shares): void {
  const { id, name } = shares[0]!;
  const reason =
    `The gateway died ${MOST_CRASHES} times in a row while loading ${name}, so it is set aside. ` +
    `Look for a lack of memory or a forced stop, then run: gateway retry ${id}`;
  for (const share of shares) recordWait(home, share, reason);
  faults.push({ kind: "surroundings", message: reason });
}
