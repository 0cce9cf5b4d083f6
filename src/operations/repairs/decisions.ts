// The repairs that need no asking: retry, approve, discard and backup.
import { fileById, type FileRecord } from "../../control/files.js";
import { findingsOf } from "../../control/findings.js";
import { isPassed } from "../../control/passed-files.js";
import type { Home } from "../../home/home.js";
import { withLock } from "../../home/locks.js";
import { distinct, type Fault } from "../../intake/fault.js";
import { replaceWords } from "../../intake/report/next-steps.js";
import { backUp } from "../../repair/backup.js";
import { allFor, decideFiles, whyNot, type Verdict } from "../../repair/decide.js";
import type { Decider } from "../../repair/named.js";
import { specOf } from "../../repair/plan.js";
import { planSecondChance } from "../../repair/plan-replace.js";
import { forcible } from "../../repair/whole-bundles.js";
import { readSpecs } from "../../spec/read-specs.js";
import { UsageError } from "../../values/errors.js";
import { parseFeed } from "../../values/feed.js";
import { plural } from "../../values/words.js";
import { changesBeforeDeciding, withShares } from "../changes/before-deciding.js";
import { knownFile } from "../files.js";
import { previewInWords, type Preview } from "./preview.js";
import { makeRepair } from "./previewed.js";
import { loadFreed, repairing, type RepairListener } from "./repairing.js";

export type { Decider, RepairListener, Verdict };

/** Files by id, or all that the verdict is for. An entity alone stands for all of its sources. */
export type Selection = { ids: (string | number)[] } | { all: true; feed?: string };

/** What an admin can do with a file now. */
export function choicesFor(home: Home, id: string | number): (Verdict | "replace")[] {
  const record = knownFile(home, id);
  const verdicts = (["approve", "retry", "discard"] as const).filter((verdict) => !whyNot(home, verdict, record));
  const wasPassed = findingsOf(home, record.id).problems.some(({ code }) => code === "date-passed");
  if (record.path === null) return verdicts.filter((verdict) => verdict === "discard");
  return wasPassed || record.status === "replaced" ? ["replace", ...verdicts] : verdicts;
}

/** Retries, approves or discards files, and loads whatever can then load. If one cannot be so decided, none is. */
export function decide(
  home: Home,
  verdict: Verdict,
  selection: Selection,
  by: Decider,
  listener: RepairListener,
  { force = false } = {},
): Promise<Fault[]> {
  return repairing(home, async (specs) => {
    const [feed, records] = [feedOf(selection), selected(home, verdict, selection)];
    if (records.length === 0 && feed) specOf(specs, feed.entity);
    if (records.length === 0) listener.onNote(`There is no file to ${verdict}.`);

    const loaded = records.filter(({ status }) => status === "loaded");
    const others = records.filter(({ status }) => status !== "loaded");
    const ids = await decideFiles(home, specs, verdict, others, by);
    const faults = ids.length > 0 ? await loadFreed(home, specs, ids, listener) : [];
    for (const { id } of loaded) {
      const record = fileById(home, id)!;
      if (record.status !== "loaded") continue;
      const planner = forcible((context) => planSecondChance(context, record), force);
      faults.push(...(await makeRepair(home, specs, planner, by, listener, { force })));
    }
    const approved = verdict === "approve" ? others.flatMap(({ id }) => fileById(home, id) ?? []) : [];
    const toReplace = approved.filter((record) => isPassed(home, record));
    for (const words of new Set(toReplace.map((record) => replaceWords(home, record).join(" "))))
      listener.onNote(`It is approved. Now run: gateway replace ${words}`);
    return distinct(faults);
  });
}

/** What the files that `decide` would approve would change. */
export async function previewApproval(home: Home, selection: Selection): Promise<Preview> {
  const records = withShares(home, selected(home, "approve", selection));
  const shown = await changesBeforeDeciding(home, readSpecs(home.dir, home.settings), records);
  const summary = `This approves ${plural(records.length, "file")}.`;
  return previewInWords(summary, { isEmpty: records.length === 0, ...shown });
}

const feedOf = (selection: Selection) =>
  "all" in selection && selection.feed !== undefined ? parseFeed(selection.feed) : null;

const selected = (home: Home, verdict: Verdict, selection: Selection): FileRecord[] =>
  "all" in selection ? allFor(home, verdict, feedOf(selection)) : named(home, verdict, selection.ids);

function named(home: Home, verdict: Verdict, ids: (string | number)[]): FileRecord[] {
  const records = new Map(ids.map((id) => knownFile(home, id)).map((record) => [record.id, record]));
  for (const record of records.values()) {
    const why = whyNot(home, verdict, record);
    if (why) throw new UsageError(`File ${record.id}, ${record.name}, ${why}.`);
  }
  return [...records.values()];
}

/** A consistent copy of the home's databases, in a folder that holds none yet. */
export function backup(home: Home, dir: string, by: Decider) {
  return withLock(home, "load", () => backUp(home, dir, by));
}
