// A load that hangs holds up every file behind it, and fails nothing. So one that makes no progress is a fault.
import type { Progress } from "../../intake/load-held.js";
import { thresholds } from "../../values/thresholds.js";
import { plural } from "../../values/words.js";
import { repeat } from "./repeat.js";
import { noteFaults, type Service, type Serving } from "./service.js";

const PART = "progress";
const LOOK_EVERY_MS = 1000;

export const hasStuckLoad = ({ faults }: Serving): boolean => Boolean(faults.get(PART)?.length);

export const stuckLoads: Service = async (serving) => {
  // Each report of progress is a new object, so one that is still there has had no successor.
  const firstSeen = new WeakMap<Progress, number>();
  const looking = repeat(async () => {
    const now = performance.now();
    const running = [...serving.progress.values()];
    for (const progress of running) if (!firstSeen.has(progress)) firstSeen.set(progress, now);
    const stuck = running.filter((progress) => now - firstSeen.get(progress)! > thresholds.stuckLoadMs);
    noteFaults(
      serving,
      PART,
      stuck.map(({ id, file, stage }) => ({
        kind: "surroundings",
        message:
          `The load of ${file} (file ${id}) has made no progress in ${stage} for ` +
          `${plural(Math.ceil(thresholds.stuckLoadMs / 60_000), "minute")}. Look for a session that holds a lock in the ` +
          "target, or a disk that does not answer. Restarting the gateway loses nothing.",
      })),
    );
    return LOOK_EVERY_MS;
  });
  return looking.stop;
};
