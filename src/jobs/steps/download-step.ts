import { unescape } from "node:querystring";
import { stampFile, StampRefusal } from "../../format/write.js";
import { pgpFormOf } from "../../pgp/framing.js";
import type { DownloadStep } from "../../spec/jobs/job-spec.js";
import { fillTemplate } from "../../spec/jobs/template.js";
import { download } from "../download.js";
import { StepFailure } from "../step-failure.js";
import { headingOf, type Task } from "./task.js";

export async function runDownload(task: Task, step: DownloadStep): Promise<number | null> {
  const { home, specs, dates, scratch } = task;
  const { feed } = step;
  if (feed && specs.entities.get(feed.entity)?.convert !== undefined) {
    throw new StepFailure(
      `${feed.entity}'s files are converted, so they cannot be given a manifest. Remove the step's entity: the file's name picks its spec.`,
    );
  }
  const url = new URL(fillTemplate(step.url, dates, feed?.source));
  // A file's own count and hash show whether it is whole. Those of a manifest put on here would not.
  await download(home, { ...step, url, unsized: step.unsized || feed === null }, scratch);
  const name = unescape(url.pathname).split(/[/\\]/).findLast(Boolean) ?? "download";
  if (feed === null) return task.handIn(scratch, name).then(() => null);

  if (pgpFormOf(scratch))
    throw new StepFailure("The download is a PGP file, so it cannot be given a manifest. Remove the step's entity.");
  const stamped = `${scratch}-stamped`;
  const options = { spec: specs.entities.get(feed.entity), limits: home.settings.limits };
  const { count } = await stampFile(scratch, stamped, headingOf(task, feed), options).catch((error) => {
    throw error instanceof StampRefusal
      ? new StepFailure("The download cannot be given a manifest.", { cause: error })
      : error;
  });
  await task.handIn(stamped, name);
  return count;
}
