import type { Logger } from "pino";
import { controlOf } from "../../control/control.js";
import type { Home } from "../../home/home.js";
import { feedName } from "../../values/feed.js";
import { withoutData, type FileView } from "../file-view.js";
import { alerter } from "./alerter.js";
import { followConfiguration } from "./configuration.js";
import { eventSender } from "./event-sender.js";
import { receiptWriter } from "./receipt-writer.js";
import { rowChecker } from "./row-checker.js";
import { scheduler } from "./scheduler.js";
import type { Service, Serving } from "./service.js";
import { stuckLoads } from "./stuck-loads.js";
import { watcher } from "./watcher.js";

/** Started in this order, and stopped together. */
const SERVICES: Service[] = [watcher, receiptWriter, eventSender, scheduler, alerter, stuckLoads, rowChecker];

export interface ServeOptions {
  log: Logger;
  onFile(file: FileView): void;
  /** Whether `onFile` may be told of data values. */
  showsValues: boolean;
  /** Those of a front end, such as the page. */
  services?: Service[];
}

/** Runs until `stopped` settles, then lets each service finish. */
export async function serve(home: Home, stopped: Promise<unknown>, options: ServeOptions) {
  const { log, onFile, showsValues, services = [] } = options;
  // A control database that cannot be used is refused now, and not on every pass.
  controlOf(home);
  const shared = { log, faults: new Map() };
  const serving: Serving = {
    ...shared,
    current: followConfiguration(home, shared),
    progress: new Map(),
    onFile(file) {
      const plain = withoutData(serving.current().specs, file);
      logFile(log, plain);
      onFile(showsValues ? file : plain);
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

const MOST_PARTS_LOGGED = 10;

function logFile(log: Logger, view: FileView): void {
  const { id, file, files, entity, source, date, sequence, status, counts, problems } = view;
  const feed = entity === null ? null : feedName({ entity, source });
  const codes = [...new Set(problems.map(({ code }) => code))];
  const parts = [...new Set(problems.flatMap((problem) => problem.file ?? []))];
  const badParts = parts.length > 0 ? parts.slice(0, MOST_PARTS_LOGGED) : undefined;
  log[status === "quarantined" ? "warn" : "info"](
    { id, file, files: files?.length, feed, date, sequence, status, counts, codes, badParts },
    `${file}: ${status}`,
  );
}
