// The child process that does whatever would keep the page from answering: all that touches the target or a whole file.
import type { Home } from "../../home/home.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { WouldNotLoadAgain } from "../../repair/needed-files.js";
import { readSpecs } from "../../spec/read-specs.js";
import { loadSent, type Sent } from "../api/load-sent.js";
import { history, reconcile, rejects, report } from "../audit.js";
import { verdictOf } from "../checked-figures.js";
import { changes } from "../changes/changes.js";
import { erase, type EraseRequest, previewErase } from "../repairs/erase.js";
import { mend, type MendRequest } from "../repairs/mends.js";
import { decide, previewApproval, type Decider, type Selection, type Verdict } from "../repairs/decisions.js";
import { previewSkip, skip, unskip } from "../repairs/skips.js";
import { preview, repair, type Preview, type Repair } from "../repairs/previewed.js";
import { answerParent } from "../serve/child-process.js";
import { askTarget } from "./ask-target.js";
import { loadUploads, type Upload } from "./uploads.js";

/** What is shown first, and done once the admin has said yes. A null feed stands for every feed. */
export type Previewed =
  | Repair
  | MendRequest
  | EraseRequest
  | { action: "skip"; feed: string | null; dates: string }
  | { action: "approve"; ids: number[] };

export type Work =
  | { kind: "decide"; verdict: Verdict; selection: Selection }
  | { kind: "unskip"; feed: string; dates: string }
  | { kind: "upload"; uploads: Upload[]; folder?: string }
  | { kind: "send"; sent: Sent }
  | { kind: "preview"; repair: Previewed; uploads?: Upload[] }
  | { kind: "repair"; repair: Previewed; token: string; uploads?: Upload[] }
  | { kind: "reconcile"; entity?: string }
  | { kind: "workbook"; entity?: string; out: string }
  | { kind: "rejects" | "changes"; id: number; out: string; format: "xlsx" | "text" };

export interface Outcome {
  /** Why it failed or, if it did not, what else it came across. */
  faults: Fault[];
  /** Left out where the work was done, and its files tell the rest. */
  ended?: "failed" | "called off" | ReturnType<typeof verdictOf>;
  preview?: Preview;
  /** Set where it failed only because a file would not load again. */
  mayForce?: boolean;
}

async function perform(home: Home, work: Work, by: Decider): Promise<Outcome> {
  switch (work.kind) {
    case "decide":
      return changing(home, (told) => decide(home, work.verdict, work.selection, by, told));
    case "unskip":
      return changing(home, (told) => unskip(home, work.feed, work.dates, by, told));
    case "upload":
      return changing(home, (told) => loadUploads(home, work, by, told));
    case "send":
      return changing(home, (told) => loadSent(home, work.sent, told));
    case "preview":
      return showFirst(home, work.repair, by);
    case "repair":
      return changing(home, (told) => goAhead(home, work.repair, by, told, work.token));
    case "changes":
      return changes(home, work.id, work).then(() => ({ faults: [] }));
    case "reconcile":
      return reconciling(home, work.entity);
    case "workbook":
      return report(home, work.out, work.entity).then(() => ({ faults: [] }));
    case "rejects":
      return rejects(home, work.id, work.out, work.format).then(() => ({ faults: [] }));
  }
}

async function showFirst(home: Home, asked: Previewed, by: Decider): Promise<Outcome> {
  if (asked.action === "skip") return { faults: [], preview: await previewSkip(home, asked.feed, asked.dates) };
  if (asked.action === "approve") return { faults: [], preview: await previewApproval(home, asked) };
  if (asked.action === "erase") return { faults: [], preview: await previewErase(home, asked) };
  if (asked.action !== "mend") return { faults: [], preview: await preview(home, asked) };
  // A mend that needs no answer is made at once.
  let shown: Preview | undefined;
  const outcome = await changing(home, async (told) => {
    const result = await mend(home, asked, by, told);
    shown = result.preview;
    return result.faults;
  });
  return { ...outcome, preview: shown };
}

async function goAhead(home: Home, asked: Previewed, by: Decider, told: typeof listener, token: string) {
  if (asked.action === "skip") return skip(home, asked.feed, asked.dates, by, told);
  if (asked.action === "approve") return decide(home, "approve", asked, by, told);
  if (asked.action === "mend") return (await mend(home, asked, by, told, { token })).faults;
  if (asked.action === "erase") return erase(home, asked, by, told, token);
  return repair(home, asked, by, told, token);
}

/** Work that fails throws. The faults that it returns are those of the pass that followed it. */
async function changing(home: Home, work: (told: typeof listener) => Promise<Fault[]>): Promise<Outcome> {
  let ended: Outcome["ended"];
  const told = {
    ...listener,
    onCalledOff(note: string) {
      ended = "called off";
      listener.onNote(note);
    },
  };
  const faults = await work(told);
  // A file that a broken spec holds up says so itself.
  const { broken } = readSpecs(home.dir, home.settings);
  return { ended, faults: faults.filter(({ message }) => !broken.some((spec) => spec.message === message)) };
}

async function reconciling(home: Home, entity: string | undefined): Promise<Outcome> {
  const verdicts = new Set<string>();
  const faults = await reconcile(home, entity, (result) => {
    const verdict = verdictOf(result);
    verdicts.add(verdict);
    listener.onNote(`${result.entity} ${verdict === "partly checked" ? "could be only partly checked" : verdict}.`);
  });
  if (verdicts.has("differs")) return { faults, ended: "differs" };
  if (faults.length > 0) return { faults, ended: verdicts.size > 0 ? "partly checked" : "failed" };
  return { faults, ended: verdicts.has("partly checked") ? "partly checked" : "agrees" };
}

const failed = (error: unknown) => ({
  faults: [faultOf(error)],
  ended: "failed" as const,
  mayForce: error instanceof WouldNotLoadAgain,
});
const calls = {
  askTarget,
  perform: (home: Home, work: Work, by: Decider): Promise<Outcome> => perform(home, work, by).catch(failed),
  changes: (home: Home, id: number) =>
    Promise.resolve()
      .then(async () => ({ found: await changes(home, id) }))
      .catch((error) => ({ fault: faultOf(error).message })),
  history: (home: Home, feed: string, key: string[]) =>
    Promise.resolve()
      .then(async () => ({ faults: [] as Fault[], events: await history(home, feed, key) }))
      .catch((error) => ({ ...failed(error), events: [] })),
};
export type PageWorker = typeof calls;

const listener = answerParent(calls);
