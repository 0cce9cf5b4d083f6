// The child process that does whatever would keep the page from answering: all that touches the target or a whole file.
import type { Home } from "../../home/home.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { history, reconcile, rejects, report } from "../audit.js";
import { decide, type Decider, type Selection, type Verdict } from "../repairs/decisions.js";
import { skip } from "../repairs/skips.js";
import { preview, repair, type Preview, type Repair } from "../repairs/previewed.js";
import { answerParent } from "../serve/child-process.js";
import { askTarget } from "./standing.js";
import { loadUploads, type Upload } from "./uploads.js";

export type Work =
  | { kind: "decide"; verdict: Verdict; selection: Selection }
  | { kind: "skip"; feed: string | null; dates: string }
  | { kind: "upload"; uploads: Upload[] }
  | { kind: "preview"; repair: Repair }
  | { kind: "repair"; repair: Repair; token: string }
  | { kind: "reconcile"; entity?: string }
  | { kind: "workbook"; entity?: string; out: string }
  | { kind: "rejects"; id: number; out: string };

export interface Outcome {
  faults: Fault[];
  preview?: Preview;
}

async function perform(home: Home, work: Work, by: Decider): Promise<Outcome> {
  switch (work.kind) {
    case "decide":
      return { faults: await decide(home, work.verdict, work.selection, by, listener) };
    case "skip":
      return { faults: await skip(home, work.feed, work.dates, by, listener) };
    case "upload":
      return { faults: await loadUploads(home, work.uploads, by, listener) };
    case "preview":
      return { faults: [], preview: await preview(home, work.repair) };
    case "repair":
      return { faults: await repair(home, work.repair, by, listener, work.token) };
    case "reconcile":
      return {
        faults: await reconcile(home, work.entity, ({ entity, status }) => listener.onNote(`${entity} ${status}.`)),
      };
    case "workbook":
      return report(home, work.out, work.entity).then(() => ({ faults: [] }));
    case "rejects":
      return rejects(home, work.id, work.out).then(() => ({ faults: [] }));
  }
}

const failed = (error: unknown) => ({ faults: [faultOf(error)] });
const calls = {
  askTarget,
  perform: (home: Home, work: Work, by: Decider): Promise<Outcome> => perform(home, work, by).catch(failed),
  history: (home: Home, feed: string, key: string[]) =>
    Promise.resolve()
      .then(async () => ({ faults: [] as Fault[], events: await history(home, feed, key) }))
      .catch((error) => ({ ...failed(error), events: [] })),
};
export type PageWorker = typeof calls;

const listener = answerParent(calls);
