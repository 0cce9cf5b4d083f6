// The two ways in which a run starts: the clock, and an admin.
import { isAfterEnd } from "../calendar/position.js";
import { transaction } from "../control/control.js";
import { addRun, openRuns, updateRun, type Run } from "../control/job-runs.js";
import type { JobSpec } from "../spec/jobs/job-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";
import { attempt, noteDeadRuns } from "./attempt.js";
import { minuteNow, type Clock, type JobContext } from "./context.js";
import { nextDue, planRuns, runFor } from "./due.js";
import { tryJobLock } from "./job-lock.js";
import { businessDate } from "./schedule.js";

export interface Tried {
  run: Run;
  /** `failed` includes a gate that could not be asked. */
  result: "asked" | "tried" | "failed" | "already-done";
}

export interface RunRequest {
  date?: IsoDate;
  range?: { from: IsoDate; to: IsoDate };
  init?: boolean;
  restart?: boolean;
}

/** Null where the job is running already. */
async function withJob<T>(clock: Clock, job: JobSpec, work: () => T | Promise<T>): Promise<T | null> {
  const release = tryJobLock(clock.home, job.job);
  if (!release) return null;
  try {
    noteDeadRuns(clock, job.job);
    return await work();
  } finally {
    release();
  }
}

/** Tries each run that is due, once. */
export async function tickJob(context: JobContext, job: JobSpec): Promise<Tried[]> {
  const tried: Tried[] = [];
  await withJob(context, job, async () => {
    planRuns(context, job);
    const justTried = new Set<number>();
    for (let run; (run = nextDue(context, job, justTried));) {
      justTried.add(run.id);
      tried.push({ run, result: (await attempt(context, job, run)) ? "failed" : "tried" });
    }
  });
  return tried;
}

/** Resumes the run that the request names, or starts it. */
export function runNow(context: JobContext, job: JobSpec, request: RunRequest & { skipReady?: boolean }) {
  return withJob(context, job, async (): Promise<Tried> => {
    const { run, result } = ask(context, job, request);
    if (result === "already-done") return { run, result };
    return { run, result: (await attempt(context, job, run, request)) ? "failed" : "tried" };
  });
}

/** Makes that run due, for the next tick. */
export function askForRun(clock: Clock, job: JobSpec, request: RunRequest): Promise<Tried | null> {
  return withJob(clock, job, () => ask(clock, job, request));
}

function ask(clock: Clock, job: JobSpec, request: RunRequest): Tried {
  const { home } = clock;
  const { range, init = false, restart = false } = request;
  const today = minuteNow(clock).slice(0, 10);
  const date = request.date ?? range?.to ?? businessDate(job, today);
  checkRequest(job, request, date, today);

  const isSameRange = (run: Run) =>
    run.kind === "range" && run.date === date && run.from === range?.from && run.to === range.to;
  return transaction(home, () => {
    let run = range ? openRuns(home, job.job).find(isSameRange) : runFor(home, job.job, date);
    if (run?.status === "done" && !restart && !init) return { run, result: "already-done" };
    if (!run || restart || run.status === "done" || run.status === "superseded" || (init && run.kind !== "init")) {
      if (run && run.status !== "done") updateRun(home, run, { status: "superseded", reason: "It was started again." });
      const kind = range ? "range" : init || (restart && run?.kind === "init") ? "init" : "regular";
      run = addRun(home, { job: job.job, date, kind, planned: run?.planned ?? null, ...range });
    }
    // It goes on from where it was given up, so that no finished step runs twice.
    if (run.status === "dismissed")
      updateRun(home, run, { status: run.errors.length > 0 ? "failed" : "planned", reason: null });
    updateRun(home, run, { asked: true });
    return { run, result: "asked" };
  });
}

function checkRequest(job: JobSpec, { range, init }: RunRequest, date: IsoDate, today: IsoDate): void {
  if (range && init)
    throw new UsageError("--init starts at the window's start, so it does not go with --from and --to.");
  if (range && range.from > range.to) throw new UsageError(`--from ${range.from} is after --to ${range.to}.`);
  if (range && range.to > date) throw new UsageError(`--to ${range.to} is after the run's date, ${date}.`);
  if (init && !job.window) throw new UsageError(`--init needs a window, and ${job.file} has none.`);
  if (isAfterEnd(job, date))
    throw new UsageError(`${date} is after ${job.end}, the end of this job's feeds. Give an earlier --date.`);
  if (!job.window && date > today)
    throw new UsageError(`${date} is in the future: today's data would load under that date, in place of its own.`);
  if (!job.window || range) return;
  if (date < job.window.start) throw new UsageError(`${date} is before the window's start, ${job.window.start}.`);
  if (date > today)
    throw new UsageError(`${date} is in the future: the window would move past rows that have yet to come.`);
}
