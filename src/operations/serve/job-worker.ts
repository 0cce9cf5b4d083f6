// The child process of `serve` that does what is due of one job.
import type { Run } from "../../control/job-runs.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { contextOf } from "../../jobs/context.js";
import { tickJob } from "../../jobs/runs.js";
import type { JobSpec } from "../../spec/jobs/job-spec.js";
import { answerParent } from "./child-process.js";
import type { Configuration } from "./service.js";

const calls = {
  tick: ({ home, specs }: Configuration, job: JobSpec): Promise<{ runs: Run[]; fault?: Fault }> =>
    tickJob(contextOf(home, specs), job).then(
      (tried) => ({ runs: tried.map(({ run }) => run) }),
      (error) => ({ runs: [], fault: faultOf(error, `Job ${job.job}`) }),
    ),
};
export type JobWorker = typeof calls;

answerParent(calls);
