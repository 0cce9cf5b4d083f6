// The child process of `serve` that gives held files their turns, once for each configuration that it is sent.
import type { Home } from "../../home/home.js";
import { withLock } from "../../home/locks.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { loadHeld, type Progress } from "../../intake/load-held.js";
import { judgedAndHeld } from "../../intake/neighbours.js";
import { fileView, type FileView } from "../file-view.js";
import { followParent } from "./child-process.js";
import type { Configuration } from "./service.js";

export type ToLoader = Configuration | "stop";
export type FromLoader = { file: FileView } | { progress: Progress } | { faults: Fault[] };

const send = (message: FromLoader) => void process.send!(message, () => {});

const stopping = new AbortController();
let passing = Promise.resolve();
let announced = new Set<number>();

async function pass({ home, specs }: Configuration): Promise<void> {
  try {
    const faults = await withLock(home, "load", () =>
      loadHeld(home, specs, {
        signal: stopping.signal,
        onDecided: (record) => send({ file: fileView(home, record) }),
        onProgress: (progress) => send({ progress }),
      }),
    );
    announceHeld(home);
    send({ faults });
  } catch (error) {
    send({ faults: [faultOf(error)] });
  }
}

/** Each once, when it is first known why it waits. */
function announceHeld(home: Home): void {
  const waiting = judgedAndHeld(home);
  for (const record of waiting) if (!announced.has(record.id)) send({ file: fileView(home, record) });
  announced = new Set(waiting.map(({ id }) => id));
}

function stop(): void {
  stopping.abort();
  // Messages leave in order, so once this one has gone, all have.
  void passing.then(() => process.send!({ faults: [] }, () => process.exit()));
}

process.on("message", (message: ToLoader) => (message === "stop" ? stop() : (passing = pass(message))));
followParent(stop);
