// The child process of `serve` that does what is due of one job, and ends.
import type { Run } from "../../control/job-runs.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { tickJob } from "../../jobs/runs.js";
import type { JobSpec } from "../../spec/jobs/job-spec.js";
import { followParent } from "./child-process.js";
import type { Configuration } from "./service.js";

export type ToJobWorker = Configuration & { job: JobSpec };
export type FromJobWorker = { runs: Run[] } | { fault: Fault };

process.once("message", async ({ home, specs, job }: ToJobWorker) => {
  const answer: FromJobWorker = await tickJob({ home, specs, now: () => new Date(), faults: [] }, job).then(
    (tried) => ({ runs: tried.map(({ run }) => run) }),
    (error) => ({ fault: faultOf(error, `Job ${job.job}`) }),
  );
  process.send!(answer, () => process.exit());
});
followParent();
