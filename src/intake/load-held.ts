// Goes through the held files in order. Each loads, turns out a duplicate, is quarantined, or stays held.
import { isDeepStrictEqual } from "node:util";
import { quickTransaction } from "../control/control.js";
import { filesWithStatus, updateFile, type FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import { distinct, faultOf, type Fault } from "./fault.js";
import { startFiling, type Filing } from "./filing.js";
import { checkUpToDate } from "./home-target.js";
import { loadRecord } from "./load-record.js";
import { feedsSeenBy, MOST_CRASHES, replayBefore, resendOf, settlingBefore } from "./neighbours.js";
import { isAtHand } from "./places.js";
import { feedKey, inLoadOrder, parentEntities, scheduleLoads } from "./queue.js";
import { digestOf } from "./reading.js";
import { recognise } from "./recognise.js";
import { recordWait, refusal } from "./record-outcome.js";
import { joinHeldSidecars } from "./sidecars.js";
import type { TargetPool } from "./target-pool.js";
import { emptyLoadFolder } from "./work-folder.js";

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

/** Needs the `load` lock. It also finishes any moves that a crash cut short. */
export async function loadHeld(home: Home, specs: Specs, targets: TargetPool, options: PassOptions): Promise<Fault[]> {
  const pass: Pass = {
    ...options,
    home,
    specs,
    targets,
    filing: startFiling(home, options.onDecided),
    faults: [],
    stopped: new Map(),
    checked: new Set(),
    waiting: new Map(),
    advanced: new Set(),
  };
  await pass.filing.move();
  emptyLoadFolder(home);
  try {
    let files = await joinHeldSidecars(home, specs, filesWithStatus(home, "held"));
    // A target that is down is a fault even where no file needs it.
    const isParallel = await targets
      .use(async ({ db }) => db.dialect.takesParallelWriters)
      .catch((error: unknown) => void pass.faults.push(faultOf(error)));
    const width = isParallel ? home.settings.target.parallel : 1;

    for (const file of files) if (isUnplaced(specs, file)) await processFile(pass, file, { onlyPlace: true });
    files = files.filter((file) => file.status === "held" && !isUnplaced(specs, file));
    for (let round = files; round.length > 0; round = files.filter((file) => mayBeFree(pass, file))) {
      pass.waiting.clear();
      pass.advanced.clear();
      await scheduleLoads(specs, inLoadOrder(specs, round), width, (file) => processFile(pass, file));
    }
  } finally {
    pass.faults.push(...(await pass.filing.move()));
  }
  return distinct(pass.faults);
}

/** Its feed and date must be known before it can be given a place in the order. */
function isUnplaced(specs: Specs, file: FileRecord): boolean {
  return file.date === null || !specs.entities.has(file.entity ?? "");
}

/** Only a change in its own feed or in a parent can free a held file, so no other is tried twice. */
function mayBeFree({ specs, advanced }: Pass, file: FileRecord): boolean {
  return file.status === "held" && [feedKey(file), ...parentEntities(specs, file)].some((name) => advanced.has(name));
}

async function processFile(pass: Pass, file: FileRecord, { onlyPlace = false } = {}): Promise<void> {
  const { home } = pass;
  if (pass.signal?.aborted || file.status !== "held") return;
  if (file.crashes >= MOST_CRASHES) return setAside(pass, file);
  if (!onlyPlace && isStillBehind(pass, file)) return;

  const { crashes } = file;
  const tell = (stage: Progress["stage"], share: number) =>
    pass.onProgress?.({ id: file.id, file: file.name, size: file.size, stage, share });
  tell("reading", 0);
  // Counted beforehand, and taken back by anything but a crash.
  quickTransaction(home, () => updateFile(home, file, { crashes: crashes + 1 }));
  try {
    await tryFile(pass, file, onlyPlace, tell);
  } catch (error) {
    const fault = faultOf(error);
    pass.faults.push(fault);
    if (!onlyPlace) pass.stopped.set(feedKey(file), fault.message);
    recordWait(home, file, fault.message, crashes);
  }
  if (file.crashes > crashes) quickTransaction(home, () => updateFile(home, file, { crashes }));
  tell("done", 1);

  if (file.status === "held" && !pass.waiting.has(feedKey(file))) pass.waiting.set(feedKey(file), holdOf(home, file));
  await pass.filing.moveIfDue();
}

async function tryFile(
  pass: Pass,
  file: FileRecord,
  onlyPlace: boolean,
  onProgress: (stage: Progress["stage"], share: number) => void,
) {
  const { home, specs } = pass;
  if (!isAtHand(home, file)) return giveUpMissing(home, file);
  const recognised = await recognise(home, specs, file);
  const { stated, extract } = recognised;
  const hasMoved = stated.entity !== file.entity || stated.source !== file.source || stated.date !== file.date;
  if (hasMoved || !isDeepStrictEqual(stated.manifest, file.manifest))
    quickTransaction(home, () => updateFile(home, file, stated));
  if (!extract) return pass.filing.record(file, refusal(recognised.problems), null);

  const feed = feedKey(file);
  // A changed spec can give a file another feed or date, and so another place in the order.
  if (onlyPlace || hasMoved) return void pass.advanced.add(feed);

  const settling = file.replay === null ? settlingBefore(home, file) : undefined;
  const replay = replayBefore(home, specs, file);
  const reason =
    pass.stopped.get(feed) ??
    (settling && `It waits for ${settling.name}, which is just arriving.`) ??
    (replay && `It waits for ${replay.name} (file ${replay.id}), which a repair has yet to load again.`);
  if (reason) return recordWait(home, file, reason);

  const outcome = await pass.targets.use(async (target) => {
    if (!pass.checked.has(feed))
      for (const seen of feedsSeenBy(specs, file)) await checkUpToDate(home, target.db, seen);
    pass.checked.add(feed);
    return loadRecord(home, specs, target, file, { extract, onProgress });
  });
  await pass.filing.record(file, outcome, extract.spec);
  // A duplicate may show that another home has moved the feed on.
  if (outcome.status === "loaded" || outcome.status === "duplicate") pass.advanced.add(feed).add(file.entity!);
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
function giveUpMissing(home: Home, file: FileRecord): void {
  if (!resendOf(home, file)) {
    throw new Error(
      `${file.name} is gone from ${file.path}. Have it sent again, or give it up: gateway discard ${file.id} --reason "why"`,
    );
  }
  quickTransaction(home, () => updateFile(home, file, { status: "replaced", path: null, reason: null, replay: null }));
}

function setAside({ home, faults }: Pass, file: FileRecord): void {
  const reason =
    `The gateway died ${MOST_CRASHES} times in a row while loading ${file.name}, so it is set aside. ` +
    `Look for a lack of memory or a forced stop, then run: gateway retry ${file.id}`;
  recordWait(home, file, reason);
  faults.push({ kind: "surroundings", message: reason });
}
