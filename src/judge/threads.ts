import { parentPort, Worker, type MessagePort } from "node:worker_threads";
import { createBirpc } from "birpc";

function link<Theirs extends object>(port: Worker | MessagePort, ours: object) {
  return createBirpc<Theirs, object>(ours, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    timeout: -1,
  });
}

/** Starts a built `*-worker.ts`. Calls to a thread that has died are rejected. */
export function startThread<Theirs extends object>(file: string, ours: object, workerData?: unknown) {
  const worker = new Worker(new URL(file, import.meta.url), {
    workerData,
    resourceLimits: { maxYoungGenerationSizeMb: 16 },
  });
  const calls = link<Theirs>(worker, ours);
  worker.on("error", (error) => calls.$close(error));
  return { calls, stop: () => worker.terminate() };
}

/** In a worker: answers its parent's calls, and returns the way to call back. */
export function serveParent<Theirs extends object>(ours: object) {
  return link<Theirs>(parentPort!, ours);
}
