import type { Logger } from "pino";
import { controlOf } from "../../control/control.js";
import type { Home } from "../../home/home.js";
import { feedName } from "../../values/feed.js";
import type { FileView } from "../file-view.js";
import { alerter } from "./alerter.js";
import { followConfiguration } from "./configuration.js";
import { scheduler } from "./scheduler.js";
import type { Service, Serving } from "./service.js";
import { watcher } from "./watcher.js";

/** Started in this order, and stopped together. */
const SERVICES: Service[] = [watcher, scheduler, alerter];

export interface ServeOptions {
  log: Logger;
  onFile(file: FileView): void;
  /** Those of a front end, such as the page. */
  services?: Service[];
}

/** Runs until `stopped` settles, then lets each service finish. */
export async function serve(home: Home, stopped: Promise<unknown>, { log, onFile, services = [] }: ServeOptions) {
  // A control database that cannot be used is refused now, and not on every pass.
  controlOf(home);
  const shared = { log, faults: new Map() };
  const serving: Serving = {
    ...shared,
    current: followConfiguration(home, shared),
    progress: new Map(),
    onFile(file) {
      logFile(log, file);
      onFile(file);
    },
  };

  const stops: (() => Promise<void>)[] = [];
  try {
    for (const start of [...SERVICES, ...services]) stops.push(await start(serving));
    await stopped;
    log.info("Stopping");
  } finally {
    await Promise.all(stops.map((stop) => stop()));
  }
}

/** Logs are shipped elsewhere, so they carry codes and counts but no data values. */
function logFile(log: Logger, { id, file, entity, source, date, status, counts, problems }: FileView): void {
  const feed = entity === null ? null : feedName({ entity, source });
  const codes = [...new Set(problems.map(({ code }) => code))];
  log[status === "quarantined" ? "warn" : "info"](
    { id, file, feed, date, status, counts, codes },
    `${file}: ${status}`,
  );
}
