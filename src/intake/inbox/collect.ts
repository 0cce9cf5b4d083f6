// One look at the inboxes: records what is arriving, and takes what is ready.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { quickTransaction } from "../../control/control.js";
import { addFile, filesWithStatus, forgetFile, updateFile, type FileRecord } from "../../control/files.js";
import type { Home } from "../../home/home.js";
import { withLock } from "../../home/locks.js";
import type { Specs } from "../../spec/entity-spec.js";
import { localInboxes, remoteInboxes } from "../../spec/inbox-settings.js";
import { hasCode } from "../../system/disk.js";
import { compareText } from "../../values/compare.js";
import { faultOf, type Fault } from "../fault.js";
import { inboxOf } from "../places.js";
import { assess } from "./assess.js";
import { claim, resumeClaim, type RecordedArrival } from "./claim.js";
import { isReady } from "./clock-steps.js";
import { byArrival, findIn, type Arrival, type RemoteListing } from "./find.js";
import { findCompanions, keptBack } from "./gate.js";

export interface Collected {
  taken: number;
  /** When a file that is only settling is worth another look. One that has stalled is not waited for. */
  lookAgainAt: number | null;
  faults: Fault[];
}

/** Files share commits, and their waits for the disk overlap, this many at a time. */
const BATCH = 32;

interface Collecting {
  /** For a caller that will soon look again. */
  watching?: boolean;
  /** To look at the copies from one inbox on a connection, and not at the folders here. */
  remote?: RemoteListing;
}

export function collect(home: Home, specs: Specs, { watching = false, remote }: Collecting = {}): Promise<Collected> {
  return withLock(home, "collect", async () => {
    const faults: Fault[] = [];
    const arrivals = await findArrivals(home, specs, remote, faults);
    findCompanions(home, specs, arrivals);

    // Every file is on record before any is taken, and they are taken in date order: a load may be running.
    const seen: RecordedArrival[] = [];
    for (const batch of batchesOf(arrivals)) seen.push(...(await lookAt(home, specs, batch, watching, faults)));
    const settled = new Set<Arrival>(seen.filter(isSettled));
    const kept = keptBack(home, specs, arrivals, (arrival) => settled.has(arrival));
    const ready = seen
      .filter((arrival) => settled.has(arrival) && !kept.has(arrival))
      .sort((a, b) => compareText(a.record.date ?? "", b.record.date ?? ""));

    const failed = new Set<Arrival>();
    for (const batch of batchesOf(ready)) {
      (await claim(home, batch)).forEach((error, index) => {
        if (!error) return;
        failed.add(batch[index]!);
        noteFault(home, batch[index]!, error, faults);
      });
    }

    const waiting = seen.filter((arrival) => arrival.record.status === "arriving" && !failed.has(arrival));
    const lookAgainAt = waiting
      .filter(({ record: { sighting }, inbox }) => sighting!.state !== "short" || inbox.stall <= inbox.settle)
      .filter((arrival) => !arrival.remote || !(arrival.remote.waits || settled.has(arrival)))
      .reduce((latest, { record }) => Math.max(latest, record.sighting!.readyAt), 0);
    const taken = ready.filter(({ record }) => record.status === "held");
    return { taken: taken.length, lookAgainAt: lookAgainAt || null, faults };
  });
}

function isSettled({ record: { sighting }, remote }: RecordedArrival): boolean {
  return sighting!.state !== "unread" && !remote?.waits && isReady(sighting!, remote?.listedAt);
}

/** The files in the inboxes, and those whose taking was cut short, each with its record if it has one. */
async function findArrivals(home: Home, specs: Specs, remote: RemoteListing | undefined, faults: Fault[]) {
  const { settle, stall } = home.settings;
  const inboxes = remote ? [remote.inbox] : localInboxes(home.settings.inboxes);
  const copies = remoteInboxes(home.settings.inboxes).map(({ path }) => path);
  const isOwn = (record: FileRecord) =>
    remote ? inboxOf(record) === remote.inbox.path : !copies.includes(inboxOf(record));
  const arrivals: Arrival[] = [];
  const unmatched = new Map<string, FileRecord>();
  for (const record of filesWithStatus(home, "arriving").filter(isOwn)) {
    const aside = record.path === null ? null : resumeClaim(home, record);
    const { name, origin, entities } = record;
    if (aside) {
      const inbox = inboxes.find(({ path }) => path === inboxOf(record)) ?? { entities, settle, stall };
      arrivals.push({ name, origin, inbox, ...aside, isLoneSidecar: false, record });
    } else if (record.status === "arriving") unmatched.set(origin, record);
  }

  const paired = new Set(arrivals.map(({ sidecar }) => sidecar?.path));
  const unreadable = new Set<string>();
  for (const inbox of inboxes) {
    try {
      for (const arrival of await findIn(home, inbox, specs, remote)) {
        if (!paired.has(arrival.origin)) arrivals.push({ ...arrival, record: unmatched.get(arrival.origin) });
        unmatched.delete(arrival.origin);
      }
    } catch (error) {
      unreadable.add(inbox.path);
      faults.push(faultOf(error));
    }
  }

  // One that is being taken may lie set aside on a share that is away, behind an empty mount point.
  const gone = [...unmatched.values()].filter((record) => !unreadable.has(inboxOf(record)) && record.path === null);
  if (gone.length > 0) quickTransaction(home, () => gone.forEach((record) => forgetFile(home, record)));
  return arrivals.sort(byArrival);
}

/** Brings the files' records up to date, and returns those that could be read. */
async function lookAt(home: Home, specs: Specs, arrivals: Arrival[], watching: boolean, faults: Fault[]) {
  // One at a time, since a large workbook keeps tens of megabytes of its strings in memory.
  const results: PromiseSettledResult<Awaited<ReturnType<typeof assess>>>[] = [];
  for (const arrival of arrivals) results.push(...(await Promise.allSettled([assess(home, specs, arrival, watching)])));
  if (results.some((result) => result.status === "rejected" || result.value)) {
    quickTransaction(home, () => {
      results.forEach((result, index) => {
        const arrival = arrivals[index]!;
        if (result.status === "rejected") noteFault(home, arrival, result.reason, faults);
        else if (result.value) save(home, arrival, result.value);
      });
    });
  }
  // Small files are read without yielding, and `serve` has a page to answer.
  await yieldToEventLoop();
  return arrivals.filter((_, index) => results[index]!.status === "fulfilled") as RecordedArrival[];
}

function save(home: Home, arrival: Arrival, changes: Partial<FileRecord>): void {
  const { name, origin, file, inbox, record } = arrival;
  const fields = { size: file.size, entities: inbox.entities, ...changes };
  if (record) updateFile(home, record, fields);
  else arrival.record = addFile(home, { name, origin, status: "arriving", ...fields });
}

function noteFault(home: Home, arrival: Arrival, error: unknown, faults: Fault[]): void {
  if (hasCode(error, "ENOENT")) return;
  const fault = faultOf(error, `${arrival.origin} could not be taken`);
  // Windows keeps others out of a file while it is written.
  const isBusy = hasCode(error, "EBUSY");
  if (!isBusy) faults.push(fault);
  const reason = isBusy ? "Its writer has it locked." : fault.message;
  if (arrival.record?.reason !== reason) quickTransaction(home, () => save(home, arrival, { reason }));
}

function* batchesOf<T>(items: T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += BATCH) yield items.slice(start, start + BATCH);
}
