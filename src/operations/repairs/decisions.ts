// The repairs that need no asking: retry, approve, discard, skip and backup.
import { fileById, type FileRecord } from "../../control/files.js";
import { findingsOf } from "../../control/findings.js";
import type { Home } from "../../home/home.js";
import { withLock } from "../../home/locks.js";
import { distinct, type Fault } from "../../intake/fault.js";
import { withTarget } from "../../intake/home-target.js";
import { backUp } from "../../repair/backup.js";
import { allFor, decideFiles, whyNot, type Verdict } from "../../repair/decide.js";
import { namedDates, type Decider } from "../../repair/named.js";
import { specOf } from "../../repair/plan.js";
import { planSecondChance } from "../../repair/plan-replace.js";
import { skipDates } from "../../repair/skip.js";
import { UsageError } from "../../values/errors.js";
import { feedName, parseFeed } from "../../values/feed.js";
import { datesInWords, plural } from "../../values/words.js";
import { knownFile } from "../files.js";
import { makeRepair } from "./previewed.js";
import { loadFreed, repairing, type RepairListener } from "./repairing.js";

export type { Decider, RepairListener, Verdict };

/** Files by id, or all that the verdict is for. An entity alone stands for all of its sources. */
export type Selection = { ids: (string | number)[] } | { all: true; feed?: string };

/** What an admin can do with a file now. */
export function choicesFor(home: Home, id: string | number): (Verdict | "replace")[] {
  const record = knownFile(home, id);
  const verdicts = (["approve", "retry", "discard"] as const).filter((verdict) => !whyNot(home, verdict, record));
  const isPassed = findingsOf(home, record.id).problems.some(({ code }) => code === "date-passed");
  if (record.path === null) return verdicts.filter((verdict) => verdict === "discard");
  return isPassed || record.status === "replaced" ? ["replace", ...verdicts] : verdicts;
}

/** Retries, approves or discards files, and loads whatever can then load. If one cannot be so decided, none is. */
export function decide(
  home: Home,
  verdict: Verdict,
  selection: Selection,
  by: Decider,
  listener: RepairListener,
): Promise<Fault[]> {
  return repairing(home, async (specs) => {
    const feed = "all" in selection && selection.feed !== undefined ? parseFeed(selection.feed) : null;
    const records = "all" in selection ? allFor(home, verdict, feed) : named(home, verdict, selection.ids);
    if (records.length === 0 && feed) specOf(specs, feed.entity);
    if (records.length === 0) listener.onNote(`There is no file to ${verdict}.`);

    const loaded = records.filter(({ status }) => status === "loaded");
    const others = records.filter(({ status }) => status !== "loaded");
    await decideFiles(home, specs, verdict, others, by);
    const ids = others.map(({ id }) => id);
    const faults = ids.length > 0 ? await loadFreed(home, specs, ids, listener) : [];
    for (const { id } of loaded) {
      const record = fileById(home, id)!;
      if (record.status !== "loaded") continue;
      faults.push(...(await makeRepair(home, specs, (scene) => planSecondChance(scene, record), by, listener, { id })));
    }
    for (const id of verdict === "approve" ? ids : [])
      if (choicesFor(home, id).includes("replace")) listener.onNote(`It is approved. Now run: gateway replace ${id}`);
    return distinct(faults);
  });
}

function named(home: Home, verdict: Verdict, ids: (string | number)[]): FileRecord[] {
  const records = new Map(ids.map((id) => knownFile(home, id)).map((record) => [record.id, record]));
  for (const record of records.values()) {
    const why = whyNot(home, verdict, record);
    if (why) throw new UsageError(`File ${record.id}, ${record.name}, ${why}.`);
  }
  return [...records.values()];
}

/** Declares that a date, or `FROM..TO`, will not come. A null feed stands for every feed. */
export async function skip(home: Home, feed: string | null, dates: string, by: Decider, listener: RepairListener) {
  const { from, date: to } = namedDates(dates);
  if (!by.reason?.trim()) throw new UsageError(`Say why the date will not come, with --reason "…".`);
  return repairing(home, async (specs): Promise<Fault[]> => {
    // A feed whose spec cannot be read would be left out in silence.
    if (feed === null && specs.broken[0]) throw new UsageError(specs.broken[0].message);
    const feeds = await withTarget(home, ({ db }) =>
      skipDates({ home, specs, db }, feed === null ? null : parseFeed(feed), from, to, by),
    );
    const whose = feeds.length === 1 ? feedName(feeds[0]!) : plural(feeds.length, "feed");
    listener.onNote(`Skipped ${datesInWords(from, to)} for ${whose}.`);
    return loadFreed(home, specs, [], listener);
  });
}

/** A consistent copy of the home's databases, in a folder that holds none yet. */
export function backup(home: Home, dir: string, by: Decider) {
  return withLock(home, "load", () => backUp(home, dir, by));
}
