// Once a day, looks for rows that were changed by hand.
import { withoutValues } from "../../alerts/without-values.js";
import { statement } from "../../control/control.js";
import { readFact, writeFact } from "../../control/facts.js";
import type { Home } from "../../home/home.js";
import { faultOf } from "../../intake/fault.js";
import { DAY_MS } from "../../values/dates.js";
import { startChild, type Child } from "./child-process.js";
import { repeat } from "./repeat.js";
import type { RowCheckWorker } from "./row-check-worker.js";
import type { Service } from "./service.js";

const LOOK_EVERY_MS = 5000;
const RETRY_MS = 3_600_000;

const factOf = (entity: string) => `rows checked ${entity}`;

/** A clock that was put back makes a check due too. */
function dueEntities(home: Home): string[] {
  const loaded = statement<string>(home, "SELECT DISTINCT entity FROM files WHERE status = 'loaded'").pluck().all();
  return loaded.filter((entity) => Math.abs(Date.now() - (readFact<number>(home, factOf(entity)) ?? 0)) >= DAY_MS);
}

export const rowChecker: Service = async (serving) => {
  let child: Child<RowCheckWorker> | undefined;
  let isStopping = false;
  let isFirst = true;

  const looking = repeat(async () => {
    // Files that are waiting, or loading, come first.
    const isBusy = isFirst || serving.progress.size > 0;
    isFirst = false;
    if (isBusy) return LOOK_EVERY_MS;
    const problems = [];
    try {
      const { home } = serving.current();
      for (const entity of dueEntities(home)) {
        child ??= startChild<RowCheckWorker>("./row-check-worker.js", "checks rows");
        const faults = await child.calls.check(home, entity);
        if (faults.length === 0) writeFact(home, factOf(entity), Date.now());
        problems.push(...faults);
      }
    } catch (error) {
      if (!isStopping) problems.push(faultOf(error));
    }
    await child?.stop();
    child = undefined;
    // Whatever keeps it from the target has an alert already.
    for (const { message } of problems) serving.log.warn(withoutValues(message));
    return problems.length > 0 ? RETRY_MS : LOOK_EVERY_MS;
  });

  return async () => {
    isStopping = true;
    await Promise.all([looking.stop(), child?.stop()]);
  };
};
