// Loads run in a child process, so that one can be killed or run out of memory without taking `serve` down.
import { fileById, selectFiles, updateFile } from "../../control/files.js";
import { isUnfinished } from "../../control/journal.js";
import type { Home } from "../../home/home.js";
import { faultOf } from "../../intake/fault.js";
import { hasDependants } from "../../load/lookups.js";
import { startChild, withinGrace, type Child } from "./child-process.js";
import type { LoaderWorker } from "./loader-worker.js";
import { repeat, type Repeating } from "./repeat.js";
import { noteFaults, showLoads, type Serving } from "./service.js";

/** Held files are tried this often: the target may be back, or another command or gateway may have freed them. */
const RETRY_MS = 3000;
/** A late parent leaves nothing held: another gateway may have loaded it, or this one just before it stopped. */
const CHECK_PARENTS_MS = 60_000;

export function startLoader(serving: Serving): Repeating {
  const loads = showLoads(serving);
  const listener = { onFile: serving.onFile, onProgress: loads.onProgress };
  let child: Child<LoaderWorker> | undefined;
  let isStopping = false;
  let isWoken = false;
  let lastPassAt = -Infinity;

  const passes = repeat(async () => {
    const startedAt = Date.now();
    try {
      const configuration = serving.current();
      if (!child || child.calls.$closed)
        child = startChild<LoaderWorker>("./loader-worker.js", "loads files", listener);
      isWoken ||= hasDependants(configuration.specs) && performance.now() - lastPassAt > CHECK_PARENTS_MS;
      if (!isWoken && !serving.faults.get("loading")?.length && !hasWork(configuration.home)) return RETRY_MS;
      isWoken = false;
      lastPassAt = performance.now();
      const faults = await child.calls.pass(configuration);
      if (!isStopping) noteFaults(serving, "loading", faults);
      if (faults.length === 0) return RETRY_MS;
    } catch (error) {
      const unfinished = loads.clear();
      if (isStopping) uncountCrashes(serving.current().home, unfinished);
      else noteFaults(serving, "loading", [faultOf(error)]);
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
      child?.calls.beginNoMore().catch(() => {});
      await withinGrace(stopped);
      await child?.stop();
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
function uncountCrashes(home: Home, ids: number[]): void {
  for (const record of ids.map((id) => fileById(home, id))) {
    if (record?.status === "held" && record.crashes > 0) updateFile(home, record, { crashes: record.crashes - 1 });
  }
}
