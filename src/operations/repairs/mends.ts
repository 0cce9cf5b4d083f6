// Loads a file with an admin's corrections. For a file that has loaded, that is a replace.
import { fileById, type FileRecord } from "../../control/files.js";
import { isPassed } from "../../control/passed-files.js";
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import { withTarget } from "../../intake/home-target.js";
import { finishMoves } from "../../intake/moves.js";
import { replaceWords } from "../../intake/report/next-steps.js";
import { emptyLoadFolder } from "../../intake/work-folder.js";
import { draftMend, type Corrections, type MendDraft } from "../../repair/mend/draft.js";
import { keepMend, mendedRecord } from "../../repair/mend/keep.js";
import type { Decider } from "../../repair/named.js";
import { checkAllAtHand } from "../../repair/needed-files.js";
import { OutOfDate, type Planner } from "../../repair/plan.js";
import { planPlacing, type Placed } from "../../repair/plan-replace.js";
import { forcible } from "../../repair/whole-bundles.js";
import type { Specs } from "../../spec/entity-spec.js";
import { UsageError } from "../../values/errors.js";
import { changesOf } from "../changes/changes.js";
import { knownFile } from "../files.js";
import { previewInWords, previewOfPlan, type Preview } from "./preview.js";
import { makeRepair } from "./previewed.js";
import { loadFreed, repairing, type RepairListener } from "./repairing.js";

export { namedCell } from "../../repair/mend/cells.js";

export type MendRequest = { action: "mend"; id: string | number; force?: boolean } & Corrections;

/**
 * Where the admin must be asked first, it changes nothing and returns what to show. `agreed` is the answer, with the
 * token of that preview if nothing else may be touched.
 */
export function mend(
  home: Home,
  request: MendRequest,
  by: Decider,
  listener: RepairListener,
  agreed?: { token?: string },
): Promise<{ faults: Fault[]; preview?: Preview }> {
  if (!by.reason?.trim())
    throw new UsageError("Say why the file is mended, with --reason. It is kept with the correction.");
  return repairing(home, async (specs) => {
    const record = knownFile(home, request.id);
    const isLoaded = record.status === "loaded";
    const plannerFor = (records: FileRecord[]): Planner =>
      forcible(
        async (context) => ({ ...(await planPlacing(context, records as Placed[])), subject: String(record.id) }),
        request.force,
      );
    emptyLoadFolder(home);
    try {
      const draft = await draftMend(home, specs, record, request, by);
      const listed = isLoaded ? await listReplay(home, specs, plannerFor(draft.shares)) : undefined;
      if (!agreed && (isLoaded || draft.doubts.length > 0))
        return { faults: [], preview: await previewOf(home, specs, draft, listed) };
      if (listed && (agreed?.token ?? listed.token) !== listed.token) throw new OutOfDate();

      const records = await keepMend(home, draft);
      const faults = isLoaded
        ? await replaceWith(home, specs, records, plannerFor(records), by, listener, request.force)
        : await loadMended(home, specs, records, listener);
      return { faults };
    } finally {
      emptyLoadFolder(home);
    }
  });
}

/** The originals stand in for their mended versions, which have no records yet. */
function listReplay(home: Home, specs: Specs, planner: Planner): Promise<Preview> {
  return withTarget(home, async ({ db }) => {
    const plan = await planner({ home, specs, db });
    checkAllAtHand(home, plan);
    const listed = previewOfPlan(home, plan);
    const files = listed.files.map((file) =>
      file.becomes === "loaded" ? { ...file, becomes: "mended" as const } : file,
    );
    return { ...listed, files };
  });
}

async function previewOf(home: Home, specs: Specs, draft: MendDraft, listed: Preview | undefined): Promise<Preview> {
  const { shares, steps, doubts } = draft;
  const changes = [];
  for (const share of shares.filter(({ entity }) => steps.some(({ entities }) => entities.includes(entity!)))) {
    // It is read as a file that has never loaded.
    const mended = { ...mendedRecord(share, draft), id: 0, key: "" };
    changes.push({ ...(await changesOf(home, specs, mended)), id: share.id });
  }
  if (listed) return { ...listed, changes, notes: [...doubts, ...listed.notes] };
  return previewInWords(doubts.join(" "), { changes });
}

async function loadMended(home: Home, specs: Specs, records: FileRecord[], listener: RepairListener) {
  const ids = records.map(({ id }) => id);
  const faults = await loadFreed(home, specs, ids, listener);
  const record = fileById(home, ids[0]!)!;
  if (record.status === "quarantined" && isPassed(home, record))
    listener.onNote(
      `It is mended, but its feed has passed its date. Now run: gateway replace ${replaceWords(home, record).join(" ")}`,
    );
  return faults;
}

/** If the repair cannot be made, the mended file is kept in quarantine, where `replace` can take it up. */
async function replaceWith(
  home: Home,
  specs: Specs,
  records: FileRecord[],
  planner: Planner,
  by: Decider,
  listener: RepairListener,
  force?: boolean,
): Promise<Fault[]> {
  await finishMoves(home);
  const current: Planner = (context) => {
    for (const record of records) Object.assign(record, fileById(home, record.id));
    return planner(context);
  };
  return makeRepair(home, specs, current, by, listener, { force }).catch(async (error: unknown) => {
    await loadMended(home, specs, records, listener);
    throw error;
  });
}
