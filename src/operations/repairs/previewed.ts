// The repairs that list what they will touch, and ask: rewind, replace, rebuild and prune, and on the page a forced retry.
import { fileById } from "../../control/files.js";
import type { Home } from "../../home/home.js";
import { distinct, type Fault } from "../../intake/fault.js";
import { openHomeTarget, openTargetToRebuild, withTarget } from "../../intake/home-target.js";
import { applyRepair } from "../../repair/apply.js";
import { namedDate, namedSlot, type Decider } from "../../repair/named.js";
import { checkAllAtHand } from "../../repair/needed-files.js";
import { OutOfDate, type Planner } from "../../repair/plan.js";
import { planRebuild } from "../../repair/plan-rebuild.js";
import { planReplace, planSecondChance } from "../../repair/plan-replace.js";
import { planReplaceAll } from "../../repair/plan-replace-all.js";
import { planRewind } from "../../repair/plan-rewind.js";
import { planPrune, pruneFiles } from "../../repair/prune.js";
import { recoverRecords } from "../../repair/recover-records.js";
import { CalledOff } from "../../repair/newcomer.js";
import { forcible } from "../../repair/whole-bundles.js";
import type { Specs } from "../../spec/entity-spec.js";
import { UsageError } from "../../values/errors.js";
import { feedName, parseFeed } from "../../values/feed.js";
import { plural } from "../../values/words.js";
import type { Target } from "../../warehouse/target.js";
import { tablesToDrop } from "../../warehouse/undo.js";
import { changesBeforeDeciding } from "../changes/before-deciding.js";
import { fileView } from "../file-view.js";
import { knownFile } from "../files.js";
import { exportInWords, previewOfPlan, previewOfPrune, type Preview } from "./preview.js";
import { loadFreed, repairing, type RepairListener } from "./repairing.js";

export type { Preview };

/** As an admin typed it. With `force`, a repair goes ahead even if a file would not load again. */
export type Repair =
  | { action: "rewind"; feed: string; date: string }
  | { action: "replace"; id: string | number; force?: boolean }
  | { action: "replace"; all: true; feed?: string; force?: boolean }
  | { action: "retry"; id: string | number; force?: boolean }
  | { action: "rebuild"; entity: string; force?: boolean }
  | { action: "prune"; before: string };

/** What the repair would touch. It throws where that alone shows that the repair cannot be made. */
export function preview(home: Home, request: Repair): Promise<Preview> {
  async function look(specs: Specs, target: Target): Promise<Preview> {
    const context = { home, specs, db: target.db };
    if (request.action === "prune") {
      const before = namedDate(request.before);
      return previewOfPrune(home, before, await planPrune(context, before));
    }
    const plan = await plannerOf(home, request)(context);
    checkAllAtHand(home, plan);
    const listed = previewOfPlan(home, plan, await tablesToDrop(target, plan.remade));
    if ("force" in request && request.force)
      listed.notes.unshift(
        "This is forced: if a file would not load again, its feed stops there, and later files are held.",
      );
    // A back-fill's files, and a retried one, take no other's place, so they can remove nothing.
    const isWorthShowing = request.action !== "retry" && !("all" in request);
    const shown = plan.newcomers.filter(({ replaces }) => isWorthShowing || replaces.length > 0);
    const { changes, notes } = await changesBeforeDeciding(
      home,
      specs,
      shown.map(({ record }) => record),
    );
    return { ...listed, changes, notes: [...listed.notes, ...notes] };
  }
  return repairing(home, (specs) => withTarget(home, (target) => look(specs, target), openerFor(request)));
}

/** Makes the repair. Given a preview's `token`, it refuses to touch anything else than that preview listed. */
export function repair(home: Home, request: Repair, by: Decider, listener: RepairListener, token?: string) {
  return repairing(home, async (specs): Promise<Fault[]> => {
    if (request.action !== "prune") {
      const options = { token, open: openerFor(request), force: "force" in request && request.force };
      return makeRepair(home, specs, plannerOf(home, request), by, listener, options);
    }
    const before = namedDate(request.before);
    const plan = await withTarget(home, ({ db }) => planPrune({ home, specs, db }, before));
    if (token !== undefined && token !== previewOfPrune(home, before, plan).token) throw new OutOfDate();
    pruneFiles(home, plan.files, before, by);
    for (const record of plan.files) listener.onFile(fileView(home, record));
    listener.onNote(`Deleted ${plural(plan.files.length, "file")} from the archive.`);
    return [];
  });
}

const openerFor = ({ action }: Repair) => (action === "rebuild" ? openTargetToRebuild : openHomeTarget);

function plannerOf(home: Home, request: Exclude<Repair, { action: "prune" }>): Planner {
  if ("all" in request) {
    const feed = request.feed === undefined ? null : parseFeed(request.feed);
    return forcible((context) => planReplaceAll(context, feed), request.force);
  }
  if (request.action === "replace")
    return forcible((context) => planReplace(context, knownFile(home, request.id)), request.force);
  if (request.action === "retry") {
    const record = knownFile(home, request.id);
    if (record.status !== "loaded")
      throw new UsageError(`File ${record.id}, ${record.name}, is ${record.status} now. Retry it without force.`);
    return forcible((context) => planSecondChance(context, record), request.force);
  }
  if (request.action === "rewind")
    return (context) => planRewind(context, parseFeed(request.feed), namedSlot(request.date));
  const { entity, source } = parseFeed(request.entity);
  if (source !== null) throw new UsageError(`All sources share their tables, so name the entity alone: ${entity}`);
  return forcible((context) => recoverRecords(context).then(() => planRebuild(context, entity)), request.force);
}

/** Needs the `load` lock. */
export async function makeRepair(
  home: Home,
  specs: Specs,
  planner: Planner,
  by: Decider,
  listener: RepairListener & { onCalledOff?(note: string): void },
  { token, force, open }: { token?: string; force?: boolean; open?: typeof openHomeTarget },
): Promise<Fault[]> {
  const applied = await withTarget(
    home,
    (target) => applyRepair({ home, specs, target }, planner, { by, token, force, onProgress: listener.onProgress }),
    open,
  ).catch((error: unknown) => (error instanceof CalledOff ? error : Promise.reject(error)));
  const faults = await loadFreed(
    home,
    specs,
    applied instanceof CalledOff ? [applied.fileId] : applied.fileIds,
    listener,
  );
  if (applied instanceof CalledOff) (listener.onCalledOff ?? listener.onNote)(applied.message);
  else {
    noteLeftOver(home, applied.fileIds, listener);
    // The other repairs have listed these before they asked.
    const stale = applied.plan.action === "retry" ? previewOfPlan(home, applied.plan).exports : [];
    for (const record of stale) listener.onNote(`Now stale: ${exportInWords(record)}`);
  }
  return distinct(faults);
}

/** Says where each feed stands whose files could not all load again. */
function noteLeftOver(home: Home, fileIds: number[], { onNote }: RepairListener): void {
  const left = fileIds.map((id) => fileById(home, id)!).filter(({ replay }) => replay !== null);
  const feedOf = ({ entity, source }: (typeof left)[number]) => feedName({ entity: entity!, source });
  for (const feed of new Set(left.map(feedOf))) {
    const [first, ...later] = left.filter((file) => feedOf(file) === feed);
    const { id, name, status, date } = first!;
    const behind = later.length > 0 ? `, with ${plural(later.length, "later file")} behind it` : "";
    onNote(
      `${feed} has not loaded ${date} again: ${name} is ${status}${behind}. Nothing is lost, and held files ` +
        `load by themselves once they can. For what to do: gateway show ${id}`,
    );
  }
}
