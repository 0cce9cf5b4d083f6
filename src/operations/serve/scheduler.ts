// Starts each job that is due in a process of its own, so that a slow or failing one holds up nothing else.
import type { Logger } from "pino";
import type { Run } from "../../control/job-runs.js";
import { faultOf, specFaults, type Fault } from "../../intake/fault.js";
import { clockOf } from "../../jobs/context.js";
import { nextDue, planRuns } from "../../jobs/due.js";
import { isRunning } from "../../jobs/job-lock.js";
import type { Jobs, JobSpec } from "../../spec/jobs/job-spec.js";
import { readJobs } from "../../spec/jobs/read-jobs.js";
import { ChildEnded, startChild, withinGrace } from "./child-process.js";
import type { JobWorker } from "./job-worker.js";
import { repeat } from "./repeat.js";
import { noteFaults, type Configuration, type Service } from "./service.js";

const LOOK_EVERY_MS = 1000;
const MOST_AT_ONCE = 4;
const PAUSE_AFTER_FAULT_MS = 30_000;

export const scheduler: Service = async (serving) => {
  const children = new Map<string, { stop(): Promise<void>; done: Promise<void> }>();
  const troubles = new Map<string, { fault: Fault; until: number }>();
  let read: (Jobs & { under: Configuration }) | undefined;

  function start(configuration: Configuration, job: JobSpec): void {
    const child = startChild<JobWorker>("./job-worker.js", `runs ${job.job}`);
    const noteTrouble = (fault: Fault) => troubles.set(job.job, { fault, until: Date.now() + PAUSE_AFTER_FAULT_MS });
    const done = child.calls
      .tick(configuration, job)
      .then(({ runs, fault }) => {
        if (fault) noteTrouble(fault);
        else troubles.delete(job.job);
        for (const run of runs) logRun(serving.log, run);
      })
      // A run that has died is found, and alerted, by the next look.
      .catch(
        (error) => error instanceof ChildEnded || noteTrouble(faultOf(error, `Job ${job.job} could not be started`)),
      )
      .then(child.stop)
      .then(() => void children.delete(job.job));
    children.set(job.job, { stop: child.stop, done });
  }

  const looking = repeat(async () => {
    try {
      const configuration = serving.current();
      const { home, specs } = configuration;
      if (read?.under !== configuration) read = { ...readJobs(home.dir, home.settings, specs), under: configuration };
      const clock = clockOf(home);
      for (const [name, job] of read.jobs) {
        planRuns(clock, job);
        const mayStart =
          !children.has(name) && children.size < MOST_AT_ONCE && (troubles.get(name)?.until ?? 0) < Date.now();
        if (mayStart && nextDue(clock, job) && !isRunning(home, name)) start(configuration, job);
      }
      noteFaults(serving, "jobs", [...specFaults(read), ...[...troubles.values()].map(({ fault }) => fault)]);
    } catch (error) {
      noteFaults(serving, "jobs", [faultOf(error)]);
    }
    return LOOK_EVERY_MS;
  });

  return async () => {
    await looking.stop();
    await withinGrace(Promise.all([...children.values()].map(({ done }) => done)));
    await Promise.all([...children.values()].map(({ stop }) => stop()));
  };
};

/** Without its error: logs are shipped elsewhere, and a database's error may quote data. */
function logRun(log: Logger, { id, job, date, from, to, status }: Run): void {
  const level = status === "failed" || status === "never-ready" ? "warn" : "info";
  log[level]({ job, run: id, date, from, to, result: status }, `Job ${job} for ${date}: ${status}`);
}
