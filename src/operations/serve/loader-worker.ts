// The child process of `serve` that loads held files.
import type { Home } from "../../home/home.js";
import { withLock } from "../../home/locks.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { processHeld } from "../../pass/pass.js";
import { judgedAndHeld } from "../../intake/neighbours.js";
import { fileView } from "../file-view.js";
import { passOptions } from "../run.js";
import { answerParent } from "./child-process.js";
import type { Configuration } from "./service.js";

const stopping = new AbortController();
let announced = new Set<number>();

async function pass({ home, specs }: Configuration): Promise<Fault[]> {
  try {
    const options = { ...passOptions(home, listener), signal: stopping.signal };
    const faults = await withLock(home, "load", () => processHeld(home, specs, options));
    announceHeld(home);
    return faults;
  } catch (error) {
    return [faultOf(error)];
  }
}

/** Each once, when it is first known why it waits. */
function announceHeld(home: Home): void {
  const waiting = judgedAndHeld(home);
  for (const record of waiting) if (!announced.has(record.id)) listener.onFile(fileView(home, record));
  announced = new Set(waiting.map(({ id }) => id));
}

const calls = { pass, beginNoMore: () => stopping.abort() };
export type LoaderWorker = typeof calls;

const listener = answerParent(calls);
