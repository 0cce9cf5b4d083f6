// Threads that are lent for a piece of work. One that comes back is warm, so it waits a moment for the next.
import { getEnvironmentData, parentPort, Worker, type MessagePort } from "node:worker_threads";
import { createBirpc, type BirpcReturn } from "birpc";

/** As built. It has every service that a thread may be asked for. */
const WORKER = "./load-worker.js";
/** Code that runs from its source, as tests do, names a build to take the worker from. */
const buildUrl = () => (getEnvironmentData("build") as string | undefined) ?? import.meta.url;
const IDLE_MS = 2000;

function link<Theirs extends object>(port: Worker | MessagePort, ours: object) {
  return createBirpc<Theirs, object>(ours, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    timeout: -1,
  });
}

type Thread = ReturnType<typeof spawn>;

const idle = new Map<Thread, NodeJS.Timeout | undefined>();

function spawn() {
  const worker = new Worker(new URL(WORKER, buildUrl()), { resourceLimits: { maxYoungGenerationSizeMb: 16 } });
  const ours = {};
  const thread = { worker, ours, calls: link(worker, ours) };
  worker.on("error", (error) => thread.calls.$close(error));
  worker.on("exit", () => {
    idle.delete(thread);
    thread.calls.$close(new Error("A thread ended before it had answered."));
  });
  return thread;
}

/** Lets a thread that will soon be needed start while a core is idle. It does not keep the process alive. */
export function prepareThread(): void {
  if (idle.size > 0) return;
  const thread = spawn();
  thread.worker.unref();
  idle.set(thread, undefined);
}

/** Calls to a thread that has died are rejected. It must be given back with none unanswered, or else stopped. */
export function borrowThread<Theirs extends object>(ours: object = {}) {
  const [thread = spawn()] = idle.keys();
  clearTimeout(idle.get(thread));
  idle.delete(thread);
  thread.worker.ref();
  Object.assign(thread.ours, ours);
  function stop(): void {
    idle.delete(thread);
    void thread.worker.terminate();
  }
  function giveBack(): void {
    thread.worker.unref();
    if (!thread.calls.$closed) idle.set(thread, setTimeout(stop, IDLE_MS).unref());
  }
  return { calls: thread.calls as BirpcReturn<Theirs, object>, giveBack, stop };
}

/** In a worker: answers its parent's calls, and returns the way to call back. */
export function serveParent<Theirs extends object>(ours: object) {
  return link<Theirs>(parentPort!, ours);
}
