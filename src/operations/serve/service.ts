import type { Logger } from "pino";
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import type { Progress } from "../../intake/load-held.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { FileView } from "../file-view.js";

export interface Configuration {
  home: Home;
  specs: Specs;
}

/** What the parts of `serve` share. */
export interface Serving {
  /** Today's specs, and the last settings that could be read. The same object until they are read again. */
  current(): Configuration;
  log: Logger;
  /** What stands in the way now, by the part that found it. Set through `noteFaults`. */
  faults: Map<string, Fault[]>;
  /** The loads that are running, by file id. */
  progress: Map<number, Progress>;
  /** A file was decided, or began to wait. */
  onFile(file: FileView): void;
}

/** Starts, and returns what stops it. */
export type Service = (serving: Serving) => Promise<() => Promise<void>>;

/** Logs a fault when it begins and when it ends, however many passes meet it in between. */
export function noteFaults({ faults, log }: Pick<Serving, "faults" | "log">, part: string, now: Fault[]): void {
  const before = new Set(faults.get(part)?.map(({ message }) => message));
  for (const { message } of now) if (!before.delete(message)) log.error(message);
  for (const message of before) log.info(`No longer so: ${message}`);
  faults.set(part, now);
}
