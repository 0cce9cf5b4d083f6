import { latestTries, triesOf, type Run, type StepTry } from "../../control/job-runs.js";
import type { Home } from "../../home/home.js";
import { DIED, isRunning } from "../../jobs/job-lock.js";
import { fileOf } from "../../jobs/step-files.js";

interface StepView extends Omit<StepTry, "id" | "runId" | "fileKey" | "refused"> {
  fileId: number | null;
}

/** `error`, `errors`, `reason` and a step's `error` may repeat a database's words, and so hold data values. */
export interface RunView extends Omit<Run, "key" | "triedAt" | "asked"> {
  /** Why it stands failed. */
  error: string | null;
  rows: number;
  /** Where each step and site stands or, in a log, every try at each. */
  steps: StepView[];
}

/** A run that has lost its lock shows as failed at once, before the next tick has recorded that. */
export function runView(home: Home, run: Run, { everyTry = false } = {}): RunView {
  const { key, triedAt, asked, ...facts } = run;
  const { job, errors } = run;
  const isDead = run.status === "running" && !isRunning(home, job);
  const latest = latestTries(home, run);
  const steps = (everyTry ? triesOf(home, run) : latest).map((tried): StepView => {
    const { step, name, source, status, parameters, startedAt, finishedAt, rows, error } = tried;
    const fate = isDead && status === "running" ? ({ status: "failed", error: DIED } as const) : { status, error };
    return {
      step,
      name,
      source,
      ...fate,
      rows,
      fileId: fileOf(home, tried)?.id ?? null,
      parameters,
      startedAt,
      finishedAt,
    };
  });
  return {
    ...facts,
    status: isDead ? "failed" : run.status,
    error: isDead ? DIED : run.status === "failed" ? errors.at(-1)!.message : null,
    rows: latest.reduce((sum, { status, rows }) => sum + (status === "done" ? (rows ?? 0) : 0), 0),
    steps,
  };
}
