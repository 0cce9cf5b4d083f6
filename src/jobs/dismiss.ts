// Gives up runs that can never succeed.
import { transaction } from "../control/control.js";
import { recordDecision, type Decision } from "../control/decisions.js";
import { openRuns, updateRun, type Run } from "../control/job-runs.js";
import type { IsoDate } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";
import { noteDeadRuns } from "./attempt.js";
import type { Clock } from "./context.js";
import { tryJobLock } from "./job-lock.js";

/** Every unfinished run for the date, or just the one with this id. */
export interface RunsOfDate {
  job: string;
  date: IsoDate;
  id?: number;
}

/** It needs no job file, since a run whose job has gone is one of those that can never succeed. */
export function dismissRuns(clock: Clock, { job, date, id }: RunsOfDate, by: Pick<Decision, "who" | "reason">): Run[] {
  const { home } = clock;
  const wanted = () => {
    const open = openRuns(home, job);
    const runs = open.filter((run) => run.date === date && (id ?? run.id) === run.id);
    if (runs.length > 0) return runs;
    const others = open.length > 0 ? ` Its oldest is for ${open[0]!.date}.` : "";
    throw new UsageError(`The job ${job} has no unfinished run for ${date}.${others}`);
  };
  // Only a job that is on record gets a lock file.
  wanted();
  const release = tryJobLock(home, job);
  if (!release) throw new UsageError(`The job ${job} is running. Wait until it has ended. Nothing was changed.`);
  try {
    noteDeadRuns(clock, job);
    return transaction(home, () => {
      const runs = wanted();
      const reason = `${by.who} gave it up: ${by.reason}`;
      for (const run of runs) updateRun(home, run, { status: "dismissed", asked: false, reason });
      recordDecision(home, { ...by, action: "jobs dismiss", subject: `${job} ${date}`, fileId: null });
      return runs;
    });
  } finally {
    release();
  }
}
