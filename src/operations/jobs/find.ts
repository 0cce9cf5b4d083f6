import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { Jobs, JobSpec } from "../../spec/jobs/job-spec.js";
import { readJobs } from "../../spec/jobs/read-jobs.js";
import { readSpecs } from "../../spec/read-specs.js";
import { didYouMean } from "../../spec/yaml/messages.js";
import { UsageError } from "../../values/errors.js";

export function jobsOf(home: Home, specs: Specs = readSpecs(home.dir, home.settings)): Jobs & { specs: Specs } {
  return { ...readJobs(home.dir, home.settings, specs), specs };
}

export function jobNamed({ jobs, broken }: Jobs, typed: string): JobSpec {
  const name = typed.toUpperCase();
  const job = jobs.get(name);
  if (job) return job;
  const own = broken.find((each) => each.job === name);
  const unnamed = broken.filter((each) => each.job === null).map(({ message }) => `\n${message}`);
  throw new UsageError(
    own?.message ?? `There is no job ${name} in spec/jobs.${didYouMean(name, jobs.keys())}${unnamed.join("")}`,
  );
}
