// Starts each job that is due in a process of its own, so that a slow or failing one holds up nothing else.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { faultOf, type Fault } from "../../intake/fault.js";
import { nextDue, planRuns } from "../../jobs/due.js";
import { isRunning } from "../../jobs/job-lock.js";
import type { Jobs, JobSpec } from "../../spec/jobs/job-spec.js";
import { readJobs } from "../../spec/jobs/read-jobs.js";
import { jobFaults } from "../jobs/find.js";
import { forkWorker } from "./child-process.js";
import type { FromJobWorker, ToJobWorker } from "./job-worker.js";
import { repeat } from "./repeat.js";
import { noteFaults, type Configuration, type Service } from "./service.js";

const LOOK_EVERY_MS = 1000;
const MOST_AT_ONCE = 4;
/** How long a job may take to finish once `serve` is told to stop. After that it resumes at the next start. */
const STOP_GRACE_MS = 3000;
const PAUSE_AFTER_FAULT_MS = 30_000;

export const scheduler: Service = async (serving) => {
  const children = new Map<string, ChildProcess>();
  const troubles = new Map<string, { fault: Fault; until: number }>();
  let read: (Jobs & { under: Configuration }) | undefined;

  function start(configuration: Configuration, job: JobSpec): void {
    const child = forkWorker("./job-worker.js");
    const noteTrouble = (fault: Fault) => troubles.set(job.job, { fault, until: Date.now() + PAUSE_AFTER_FAULT_MS });
    children.set(job.job, child);
    child.on("message", (message: FromJobWorker) => {
      if ("fault" in message) return noteTrouble(message.fault);
      troubles.delete(job.job);
      // Logs are shipped elsewhere, and a database's error may quote data.
      for (const { id, date, from, to, status } of message.runs) {
        const level = status === "failed" || status === "never-ready" ? "warn" : "info";
        serving.log[level](
          { job: job.job, run: id, date, from, to, result: status },
          `Job ${job.job} for ${date}: ${status}`,
        );
      }
    });
    child.on("error", (error) => noteTrouble(faultOf(error, `Job ${job.job} could not be started`)));
    child.on("close", () => children.delete(job.job));
    child.send({ ...configuration, job } satisfies ToJobWorker, () => {});
  }

  const looking = repeat(async () => {
    try {
      const configuration = serving.current();
      const { home, specs } = configuration;
      if (read?.under !== configuration) read = { ...readJobs(home.dir, home.settings, specs), under: configuration };
      const clock = { home, now: () => new Date() };
      for (const [name, job] of read.jobs) {
        planRuns(clock, job);
        const mayStart =
          !children.has(name) && children.size < MOST_AT_ONCE && (troubles.get(name)?.until ?? 0) < Date.now();
        if (mayStart && nextDue(clock, job) && !isRunning(home, name)) start(configuration, job);
      }
      noteFaults(serving, "jobs", [...jobFaults(read), ...[...troubles.values()].map(({ fault }) => fault)]);
    } catch (error) {
      noteFaults(serving, "jobs", [faultOf(error)]);
    }
    return LOOK_EVERY_MS;
  });

  return async () => {
    await looking.stop();
    const running = [...children.values()];
    const timer = setTimeout(() => running.forEach((child) => child.kill("SIGKILL")), STOP_GRACE_MS);
    await Promise.allSettled(running.map((child) => once(child, "close")));
    clearTimeout(timer);
  };
};
