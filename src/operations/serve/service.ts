import type { Logger } from "pino";
import { withoutValues } from "../../alerts/without-values.js";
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
  // Logs are shipped elsewhere, and a database that fails a load may quote its data.
  const logged = ({ kind, message }: Fault) =>
    part === "loading" && kind === "surroundings" ? withoutValues(message) : message;
  const before = new Set(faults.get(part)?.map(logged));
  for (const message of new Set(now.map(logged))) if (!before.delete(message)) log.error(message);
  for (const message of before) log.info(`No longer so: ${message}`);
  faults.set(part, now);
}

/** Keeps one child's loads in `progress`. `clear` takes out those that it left unfinished, and returns their ids. */
export function showLoads({ progress }: Serving) {
  const own = new Set<number>();
  return {
    onProgress(now: Progress): void {
      if (now.stage === "done") for (const loads of [progress, own]) loads.delete(now.id);
      else {
        progress.set(now.id, now);
        own.add(now.id);
      }
    },
    clear(): number[] {
      const ids = [...own];
      for (const id of ids) progress.delete(id);
      own.clear();
      return ids;
    },
  };
}
