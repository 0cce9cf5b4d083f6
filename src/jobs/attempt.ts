// One try at a run: the gate if it has not started, then each step that is not done. Needs the job's lock.
import { isAfterEnd } from "../calendar/position.js";
import { raiseAlerts } from "../control/alerts.js";
import { transaction } from "../control/control.js";
import { storedCredential } from "../control/credentials.js";
import { lastDone, latestTries, openRuns, updateRun, updateTry, type Run } from "../control/job-runs.js";
import { safeMessage } from "../creds/redact.js";
import type { Home } from "../home/home.js";
import { endOf, stepName, type JobSpec } from "../spec/jobs/job-spec.js";
import { plural } from "../values/words.js";
import { minuteNow, type Clock, type JobContext } from "./context.js";
import { DIED } from "./job-lock.js";
import { whyNotReady } from "./ready.js";
import { runStep, type PartResult } from "./run-step.js";
import { hoursOf, windowStart } from "./schedule.js";

const MOST_SITES_NAMED = 10;

function resumeCommand({ job, date, kind, from, to }: Run): string {
  return `gateway jobs run ${job} --date ${date}${kind === "range" ? ` --from ${from} --to ${to}` : ""}`;
}

/** Returns whether anything went wrong. */
export async function attempt(
  context: JobContext,
  job: JobSpec,
  run: Run,
  { skipReady = false } = {},
): Promise<boolean> {
  const { home } = context;
  const now = () => context.now().toISOString();
  const byHand = run.asked;
  updateRun(home, run, { triedAt: now(), asked: false });
  const from =
    run.from ?? windowStart(job.window, run.kind === "init" ? null : lastDone(home, job.job, run.date), run.date);
  if (run.startedAt === null && !skipReady) {
    const gate = await askGate(context, job, run, from);
    if (gate !== "open") return gate === "broken";
  }
  const changed = changedStep(home, job, run);
  if (changed) {
    fail(context, run, changed, changed);
    return true;
  }

  updateRun(home, run, { status: "running", from, startedAt: run.startedAt ?? now(), finishedAt: null, reason: null });
  for (let number = 1; number <= job.steps.length; number++) {
    if (isAfterEnd({ end: endOf(context.specs, job.steps[number - 1]!) }, run.date)) continue;
    const results = await runStep({ ...context, job, run, byHand }, number);
    const failed = results.filter(({ tried }) => tried.status === "failed");
    const waiting = results.filter(({ tried }) => tried.status === "waiting");
    if (failed.length > 0) {
      const refused = failed.every(({ tried }) => tried.refused === failed[0]!.tried.refused)
        ? failed[0]!.tried.refused
        : null;
      fail(
        context,
        run,
        describe(failed, ({ tried }) => tried.error),
        describe(failed, ({ brief }) => brief),
        refused,
      );
      return true;
    }
    if (waiting.length > 0) {
      updateRun(home, run, { status: "waiting", reason: describe(waiting, ({ brief }) => brief) });
      return false;
    }
  }
  finish(context, job, run);
  return false;
}

/** A gate that cannot be asked is asked again like one that says no: a source is often down until it is ready. */
async function askGate(context: JobContext, job: JobSpec, run: Run, from: string): Promise<"open" | "shut" | "broken"> {
  const { home } = context;
  let broken = false;
  const reason = await whyNotReady(context, job, run, from).catch((error) => {
    broken = true;
    return `Its readiness could not be checked. ${safeMessage(error)}`;
  });
  if (reason === null) return "open";

  const closes = job.schedule && hoursOf(job, job.schedule, run.date).closes;
  const isOver = closes !== null && minuteNow(context) > closes;
  const about = { subject: job.job, cause: run.key };
  const [name, command] = [`Job ${job.job} for ${run.date}`, resumeCommand(run)];
  transaction(home, () => {
    updateRun(home, run, { status: isOver ? "never-ready" : "not-ready", reason });
    if (broken) {
      const text = `${name} failed to check its readiness. See: gateway jobs log ${job.job}`;
      raiseAlerts(home, [{ ...about, kind: "job-failed", cause: `${run.key} ready`, text }]);
    }
    if (isOver) {
      const text = `${name} was never ready by ${closes}. ${broken ? "" : `${reason} `}When it is, run: ${command}`;
      raiseAlerts(home, [{ ...about, kind: "job-never-ready", text }]);
    }
  });
  return broken ? "broken" : "shut";
}

/** Done marks go by a step's place, so a step put in above one that is done would be passed over. */
function changedStep(home: Home, job: JobSpec, run: Run): string | null {
  const names = job.steps.map(stepName);
  const moved = latestTries(home, run).find(
    ({ status, step, name }) => status !== "failed" && names[step - 1] !== name,
  );
  if (!moved) return null;
  return (
    `Step ${moved.step} was "${moved.name}" when this run began, and ${job.file} has changed since. ` +
    `Put the step back, or start again with: ${resumeCommand(run)} --restart`
  );
}

function describe(results: PartResult[], why: (result: PartResult) => string | null): string {
  const { step, name, source } = results[0]!.tried;
  if (source === null) return `Step ${step}, ${name}: ${why(results[0]!)}`;
  const lines = results.slice(0, MOST_SITES_NAMED).map((result) => `\n  ${result.tried.source}: ${why(result)}`);
  const more = results.length > lines.length ? `\n  and ${results.length - lines.length} more` : "";
  return `Step ${step}, ${name}, at ${plural(results.length, "site")}:${lines.join("")}${more}`;
}

/** The alert commits with the failure. A run alerts once, and so do all of a job's runs that one refusal fails. */
function fail({ home, now }: Clock, run: Run, message: string, brief: string, refused: string | null = null): void {
  const at = now().toISOString();
  const cause = refused === null ? run.key : `${run.job} ${refused} ${storedCredential(home, refused)?.refusedAt}`;
  const text = `Job ${run.job} for ${run.date} failed. ${brief}\nSee "gateway jobs log ${run.job}". To resume: ${resumeCommand(run)}`;
  transaction(home, () => {
    updateRun(home, run, { status: "failed", finishedAt: at, reason: null, errors: [...run.errors, { at, message }] });
    raiseAlerts(home, [{ kind: "job-failed", subject: run.job, cause, text }]);
  });
}

function finish({ home, specs, now }: JobContext, job: JobSpec, run: Run): void {
  // A step that this run passed over has covered no earlier date.
  const ends = job.steps.flatMap((step) => endOf(specs, step) ?? []).filter((end) => end < run.date);
  const isCovered = ({ date, kind, status }: Run) =>
    kind !== "range" && status !== "waiting" && run.from! <= date && date < run.date && ends.every((end) => end < date);
  transaction(home, () => {
    updateRun(home, run, { status: "done", finishedAt: now().toISOString() });
    if (!job.window || run.kind === "range") return;
    const reason = `The window of the run for ${run.date} covered it.`;
    for (const other of openRuns(home, job.job).filter(isCovered))
      updateRun(home, other, { status: "superseded", reason });
  });
}

/** Whoever holds the job's lock knows that nothing is running. The dead run is resumed at the next tick. */
export function noteDeadRuns(context: Clock, job: string): void {
  const { home } = context;
  for (const run of openRuns(home, job).filter(({ status }) => status === "running")) {
    transaction(home, () => {
      const cut = latestTries(home, run).filter(({ status }) => status === "running");
      for (const tried of cut) updateTry(home, tried, { status: "failed", error: DIED });
      const message = cut[0] ? `Step ${cut[0].step}, ${cut[0].name}: ${DIED}` : DIED;
      fail(context, run, message, message);
      updateRun(home, run, { triedAt: null });
    });
  }
}
