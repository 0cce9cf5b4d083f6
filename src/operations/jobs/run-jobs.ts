// Running jobs: what is due, or one that an admin asks for.
import { recordDecision } from "../../control/decisions.js";
import type { Home } from "../../home/home.js";
import { distinct, faultOf, specFaults, type Fault } from "../../intake/fault.js";
import { clockOf, contextOf } from "../../jobs/context.js";
import { dismissRuns, type RunsOfDate } from "../../jobs/dismiss.js";
import { askForRun, runNow, tickJob, type RunRequest, type Tried } from "../../jobs/runs.js";
import type { Decider } from "../../repair/named.js";
import { UsageError } from "../../values/errors.js";
import { notify, raiseFaults } from "../alerts/notify.js";
import { jobNamed, jobsOf } from "./find.js";
import { runView, type RunView } from "./run-view.js";

export type { RunRequest };

export interface TriedRun {
  run: RunView;
  result: Tried["result"];
}

/** One job after another. Those that wait for a load go last, since an earlier one may bring it. */
export async function tick(home: Home, onRun: (tried: TriedRun) => void): Promise<Fault[]> {
  const found = jobsOf(home);
  const context = contextOf(home, found.specs);
  const faults = specFaults(found);
  const jobs = [...found.jobs.values()].sort(
    (a, b) => Math.sign(a.ready.loaded.length) - Math.sign(b.ready.loaded.length),
  );
  for (const job of jobs) {
    try {
      for (const { run, result } of await tickJob(context, job)) onRun({ run: runView(home, run), result });
    } catch (error) {
      faults.push(faultOf(error, `Job ${job.job}`));
    }
  }
  raiseFaults(home, "jobs", faults);
  return distinct([
    ...faults,
    ...context.faults,
    ...(await notify(home, found.specs, context.faults, { complete: false })),
  ]);
}

/** Runs it in this process, and waits. `tried` is null where the job is running already. */
export async function runJob(home: Home, name: string, request: RunRequest, who: string) {
  const found = jobsOf(home);
  const job = jobNamed(found, name);
  const context = contextOf(home, found.specs);
  const tried = await runNow(context, job, request);
  if (tried && tried.result !== "already-done") noteDecision(home, tried, who);
  const warnings = await notify(home, found.specs, context.faults, { complete: false });
  return {
    tried: tried && { run: runView(home, tried.run), result: tried.result },
    faults: distinct([...context.faults, ...warnings]),
  };
}

/** Returns at once, and leaves the run to `serve` or the next tick. Null where the job is running already. */
export async function queueJob(home: Home, name: string, request: RunRequest, who: string): Promise<TriedRun | null> {
  const found = jobsOf(home);
  const asked = await askForRun(clockOf(home), jobNamed(found, name), request);
  if (asked && asked.result !== "already-done") noteDecision(home, asked, who);
  return asked && { run: runView(home, asked.run), result: asked.result };
}

/** Gives unfinished runs up. Nothing that their finished steps did is undone. */
export function dismissJob(home: Home, runs: RunsOfDate, by: Decider): RunView[] {
  if (!by.reason?.trim()) throw new UsageError(`Say why the run is given up, with --reason "…".`);
  return dismissRuns(clockOf(home), { ...runs, job: runs.job.toUpperCase() }, by).map((run) => runView(home, run));
}

function noteDecision(home: Home, { run }: Tried, who: string): void {
  recordDecision(home, { who, action: "jobs run", subject: `${run.job} ${run.date}`, fileId: null, reason: null });
}
