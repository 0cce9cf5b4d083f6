// One step of a run: does each part that is still missing, then loads the files that they made.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { addTry, latestTries, siteCovered, updateTry, type Run, type StepTry } from "../control/job-runs.js";
import { safeMessage } from "../creds/redact.js";
import { CredentialRefused } from "../creds/store.js";
import { withLock } from "../home/locks.js";
import { pathPart } from "../home/path-part.js";
import { processHeld } from "../pass/pass.js";
import { pathOf } from "../intake/places.js";
import { connectionsOf, stepName, type Connection, type JobSpec, type Step } from "../spec/jobs/job-spec.js";
import { digestOfFile } from "../system/disk.js";
import { removeTree } from "../system/file-tree.js";
import { addDays } from "../values/dates.js";
import { UsageError } from "../values/errors.js";
import type { JobContext } from "./context.js";
import { jobLockName } from "./job-lock.js";
import { windowStart } from "./schedule.js";
import { parametersOf } from "./sources/statements.js";
import { StepFailure } from "./step-failure.js";
import { fateOf, fileOf, handIn, statusFrom } from "./step-files.js";
import type { Task } from "./steps/task.js";

interface Attempt extends JobContext {
  job: JobSpec;
  run: Run;
  /** Whether an admin asked for it, and not the clock. */
  byHand: boolean;
}

/** A step, or one site's share of it. */
interface Part {
  number: number;
  step: Step;
  connection: Connection | undefined;
  /** The try before this one. */
  before: StepTry | undefined;
}

export interface PartResult {
  tried: StepTry;
  /** Why it failed or waits, in words that an alert may repeat. */
  brief: string | null;
}

export async function runStep(context: Attempt, number: number): Promise<PartResult[]> {
  const { home, specs, job, run } = context;
  const step = job.steps[number - 1]!;
  const earlier = new Map(
    latestTries(home, run).flatMap((each) => (each.step === number ? [[each.source, each]] : [])),
  );
  const parts = ("connections" in step ? connectionsOf(step) : [undefined])
    .map((connection) => ({ number, step, connection, before: earlier.get(connection?.site?.source ?? null) }))
    .filter((part) => !isDone(context, part));

  // It has the name of the job's lock, so that a pass can clear it after a kill.
  const folder = join(home.folders.work, pathPart(jobLockName(job.job)));
  removeTree(folder);
  mkdirSync(folder, { recursive: true });
  const limit = pLimit("parallel" in step ? step.parallel : 1);
  const results = await limit.map(parts, (part, index) => runPart(context, part, join(folder, `${index}`)));
  removeTree(folder);

  const handedIn = results.filter(({ tried }) => tried.status === "waiting");
  const isHeld = ({ tried }: PartResult) => fileOf(home, tried)?.status === "held";
  if (handedIn.some(isHeld)) {
    const faults = await withLock(home, "load", () => processHeld(home, specs));
    if (handedIn.some(isHeld)) context.faults.push(...faults);
  }
  for (const result of handedIn) followFile(context, result);
  return results;
}

/** A site that was down has nothing left to give once a later window has reached back over this one. */
function isDone({ home, job, run }: Attempt, { number, before }: Part): boolean {
  if (before?.status !== "failed" || !job.window || before.source === null || run.kind !== "regular") {
    return before?.status === "done";
  }
  return (siteCovered(home, job.job, number, before.source) ?? "") > run.date;
}

async function runPart(context: Attempt, part: Part, scratch: string): Promise<PartResult> {
  const { home, specs, job, run } = context;
  const { number, step, connection, before } = part;
  if (before?.status === "waiting") return { tried: before, brief: null };

  const dates = { date: run.date, from: fromOf(context, part), to: run.to, until: addDays(run.to, 1) };
  const lastFile = before && fileOf(home, before);
  const tried = addTry(home, {
    runId: run.id,
    step: number,
    source: connection?.site?.source ?? null,
    name: stepName(step),
    parameters: "command" in step ? parametersOf(connection!, step.command, dates) : dates,
    status: "running",
    startedAt: context.now().toISOString(),
    fileKey: lastFile?.key ?? null,
  });
  const task: Task = {
    home,
    specs,
    run,
    step: number,
    dates,
    scratch,
    fileFrom: job.window ? dates.from : run.date,
    async handIn(path, name) {
      // Unless an admin asks, the very bytes that were quarantined are not put there again.
      const stored = !context.byHand && lastFile?.status === "quarantined" ? pathOf(home, lastFile) : null;
      const refused = stored && lastFile!.contents ? join(stored, name) : stored;
      if (refused && (await digestOfFile(refused).catch(() => null)) === (await digestOfFile(path))) return;
      await handIn(home, tried, { path, name, origin: `job ${job.job}` });
    },
  };

  try {
    const rows = statusFrom(lastFile) === "failed" ? await perform(task, step, connection!) : null;
    const finishedAt = context.now().toISOString();
    updateTry(home, tried, tried.fileKey === null ? { status: "done", rows, finishedAt } : { status: "waiting", rows });
    return { tried, brief: null };
  } catch (error) {
    const refused = error instanceof CredentialRefused ? error.credential : null;
    const message = safeMessage(error);
    const inFull = error instanceof StepFailure && error.cause ? `${message} ${safeMessage(error.cause)}` : message;
    updateTry(home, tried, { status: "failed", error: inFull, refused, finishedAt: context.now().toISOString() });
    if (refused) return { tried, brief: `The credential "${refused}" is refused.` };
    const isPlain = error instanceof StepFailure || error instanceof UsageError || "syscall" in Object(error);
    return { tried, brief: isPlain ? message : "The database reported an error." };
  }
}

/** Each site has a window of its own, so that one that was down catches up without the others repeating a day. */
function fromOf({ home, job, run }: Attempt, { number, connection }: Part): string {
  const source = connection?.site?.source;
  if (source === undefined || run.kind !== "regular") return run.from!;
  return windowStart(job.window, siteCovered(home, job.job, number, source, run.date), run.date);
}

/** Returns how many rows it dealt with, where it knows. */
async function perform(task: Task, step: Step, connection: Connection): Promise<number | null> {
  switch (step.kind) {
    case "download":
      return (await import("./steps/download-step.js")).runDownload(task, step);
    case "extract":
      return (await import("./steps/extract-step.js")).runExtract(task, step, connection);
    case "sql":
      return (await import("./steps/sql-step.js")).runSql(task, step, connection);
    case "export":
      return (await import("./steps/export-step.js")).runExport(task, step);
  }
}

function followFile({ home, now }: JobContext, result: PartResult): void {
  const file = fileOf(home, result.tried)!;
  const status = statusFrom(file);
  if (status !== "done") result.brief = fateOf(home, file);
  if (status === "waiting") return;
  const rows = result.tried.rows ?? file.counts?.received ?? null;
  updateTry(home, result.tried, { status, rows, error: result.brief, finishedAt: now().toISOString() });
}
