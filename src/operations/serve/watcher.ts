// Takes files out of the inboxes, and wakes the loader. A listing is the truth, and an event only brings it forward.
import { setTimeout as sleep } from "node:timers/promises";
import { watch, type FSWatcher } from "chokidar";
import { faultOf } from "../../intake/fault.js";
import { collect } from "../../intake/inbox/collect.js";
import { inboxName, localInboxes } from "../../spec/inbox-settings.js";
import { startLoader } from "./loader.js";
import { startPoller } from "./poller.js";
import { repeat } from "./repeat.js";
import { noteFaults, type Configuration, type Service } from "./service.js";

const LIST_EVERY_MS = 500;
/** A file that is being written raises events without end, and files that are dropped together belong together. */
const LEAST_PAUSE_MS = 50;
/** A large or distant inbox is listed less often, so that listing takes at most a tenth of the time. */
const PAUSE_PER_LISTING = 10;
const LONGEST_PAUSE_MS = 10_000;

export const watcher: Service = async (serving) => {
  const loader = startLoader(serving);
  const stopPoller = startPoller(serving, loader.wake);
  let known: Configuration | undefined;
  let events: { watched: string; watcher: FSWatcher } | undefined;

  /** A share that has been away needs a new watch, so a change of faults makes one too. */
  async function watchInboxes({ home }: Configuration): Promise<void> {
    const paths = localInboxes(home.settings.inboxes).map(({ path }) => path);
    const watched = JSON.stringify([paths, serving.faults.get("inboxes") ?? []]);
    if (events?.watched === watched) return;
    await events?.watcher.close();
    // The folders' own events are enough. A watch on each file would cost a backlog its memory.
    const watcher = watch(paths, {
      depth: 0,
      ignoreInitial: true,
      ignored: (_, stats) => !!stats && !stats.isDirectory(),
    });
    watcher.on("raw", () => looking.wake()).on("error", (error) => serving.log.debug(faultOf(error).message));
    events = { watched, watcher };
  }

  const looking = repeat(async () => {
    await sleep(LEAST_PAUSE_MS);
    const startedAt = Date.now();
    try {
      const configuration = serving.current();
      await watchInboxes(configuration);
      const { taken, faults } = await collect(configuration.home, configuration.specs, { watching: true });
      noteFaults(serving, "inboxes", faults);
      if (taken > 0 || configuration !== known) loader.wake();
      known = configuration;
      if (taken > 0) return LIST_EVERY_MS;
    } catch (error) {
      noteFaults(serving, "inboxes", [faultOf(error)]);
    }
    return Math.min(Math.max(LIST_EVERY_MS, (Date.now() - startedAt) * PAUSE_PER_LISTING), LONGEST_PAUSE_MS);
  });

  const inboxes = serving.current().home.settings.inboxes.map(inboxName);
  serving.log.info(`Watching ${inboxes.join(", ")}`);
  return async () => {
    await Promise.all([looking.stop(), stopPoller(), loader.stop()]);
    await events?.watcher.close();
  };
};
