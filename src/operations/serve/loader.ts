// Loads run in a child process, so that one can be killed or run out of memory without taking `serve` down.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { fileById, selectFiles, updateFile } from "../../control/files.js";
import { isUnfinished } from "../../control/journal.js";
import type { Home } from "../../home/home.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { forkWorker } from "./child-process.js";
import type { FromLoader, ToLoader } from "./loader-worker.js";
import { repeat, type Repeating } from "./repeat.js";
import { noteFaults, type Serving } from "./service.js";

/** Held files are tried this often: the target may be back, or another command or gateway may have freed them. */
const RETRY_MS = 3000;
/** How long a load may take to finish once `serve` is told to stop. After that it is rolled back. */
const STOP_GRACE_MS = 3000;

export function startLoader(serving: Serving): Repeating {
  let child: ChildProcess | undefined;
  let endPass: (faults: Fault[]) => void = () => {};
  let isStopping = false;
  let isWoken = false;

  function start(): ChildProcess {
    const started = forkWorker("./loader-worker.js");
    started.on("message", (message: FromLoader) => {
      if ("file" in message) serving.onFile(message.file);
      else if ("faults" in message) endPass(message.faults);
      else if (message.progress.stage === "done") serving.progress.delete(message.progress.id);
      else serving.progress.set(message.progress.id, message.progress);
    });
    const onEnd = (how: unknown) => {
      if (child !== started) return;
      child = undefined;
      if (isStopping) forgive(serving.current().home, [...serving.progress.keys()]);
      serving.progress.clear();
      const message = `The process that loads files ended (${how}). It is started again, and nothing is lost.`;
      endPass([{ kind: "surroundings", message }]);
    };
    return started.on("close", (code, signal) => onEnd(signal ?? `status ${code}`)).on("error", onEnd);
  }

  const send = (to: ChildProcess, message: ToLoader) => to.send(message, () => {});

  const passes = repeat(async () => {
    const startedAt = Date.now();
    try {
      const configuration = serving.current();
      child ??= start();
      if (!isWoken && !serving.faults.get("loading")?.length && !hasWork(configuration.home)) return RETRY_MS;
      isWoken = false;
      const ended = new Promise<Fault[]>((resolve) => (endPass = resolve));
      send(child, configuration);
      const faults = await ended;
      if (!isStopping) noteFaults(serving, "loading", faults);
      if (faults.length === 0) return RETRY_MS;
    } catch (error) {
      noteFaults(serving, "loading", [faultOf(error)]);
    }
    // A long load that fails at its end should not be all that the machine does.
    return Math.max(RETRY_MS, Math.min(Date.now() - startedAt, 20 * RETRY_MS));
  });

  return {
    wake() {
      isWoken = true;
      passes.wake();
    },
    async stop() {
      isStopping = true;
      const stopped = passes.stop();
      const running = child;
      if (running) {
        send(running, "stop");
        const timer = setTimeout(() => running.kill("SIGKILL"), STOP_GRACE_MS);
        await once(running, "close").finally(() => clearTimeout(timer));
      }
      await stopped;
    },
  };
}

function hasWork(home: Home): boolean {
  if (isUnfinished(home)) return true;
  return ["status = 'held'", "movingFrom IS NOT NULL"].some(
    (test) => selectFiles(home, `WHERE ${test} LIMIT 1`).length > 0,
  );
}

/** A load that was stopped on purpose is no crash. */
function forgive(home: Home, ids: number[]): void {
  for (const record of ids.map((id) => fileById(home, id))) {
    if (record?.status === "held" && record.crashes > 0) updateFile(home, record, { crashes: record.crashes - 1 });
  }
}
