import { parentPort, Worker, type MessagePort } from "node:worker_threads";
import { createBirpc } from "birpc";

function link<Theirs extends object>(port: Worker | MessagePort, ours: object) {
  return createBirpc<Theirs, object>(ours, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    timeout: -1,
  });
}

const spares = new Map<string, Worker>();

function spawn(file: string): Worker {
  return new Worker(new URL(file, import.meta.url), { resourceLimits: { maxYoungGenerationSizeMb: 16 } });
}

/** Lets a thread that will soon be needed start while a core is idle. It does not keep the process alive. */
export function prepareThread(file: string): void {
  if (spares.has(file)) return;
  const spare = spawn(file).once("error", () => spares.delete(file));
  spares.set(file, spare);
  spare.unref();
}

/** Starts a built `*-worker.ts`. Calls to a thread that has died are rejected. */
export function startThread<Theirs extends object>(file: string, ours: object = {}) {
  const worker = spares.get(file) ?? spawn(file);
  spares.delete(file);
  worker.ref();
  const calls = link<Theirs>(worker, ours);
  worker.on("error", (error) => calls.$close(error));
  return { calls, stop: () => worker.terminate() };
}

/** In a worker: answers its parent's calls, and returns the way to call back. */
export function serveParent<Theirs extends object>(ours: object) {
  return link<Theirs>(parentPort!, ours);
}
