import { exportEntity } from "../../audit/export.js";
import type { ExportStep } from "../../spec/jobs/job-spec.js";
import { placeName } from "../../spec/store-settings.js";
import { feedName } from "../../values/feed.js";
import { destinationOf } from "./destination.js";
import type { Task } from "./task.js";

export async function runExport(task: Task, { feed, changes, to, encryptTo }: ExportStep): Promise<number> {
  const exported = await exportEntity(task.home, task.specs, {
    feed: feedName(feed),
    asOf: { date: task.dates.date },
    changes,
    encryptTo,
    // The export writes a file for each source, and fills in their names.
    ...destinationOf(task, to, feed.source ?? "{source}"),
    // Not the folder, which may have the date in its name.
    receiver: `job ${task.run.job} to ${placeName(to)}`,
  });
  return exported.reduce((sum, { count }) => sum + count, 0);
}
