// What needs an admin now.
import { outboxOf } from "../../control/alerts.js";
import { latestTries } from "../../control/job-runs.js";
import { distinct, type Fault } from "../../intake/fault.js";
import { listCredentials } from "../credentials.js";
import type { Serving } from "../serve/service.js";
import { troubledRuns } from "./activity.js";
import type { FromTarget } from "./ask-target.js";
import { blockersOf } from "./blockers.js";
import { reconciliationOf } from "./reconciliations.js";
import { byEntity, type Standing } from "./standing.js";
import { valuesOnly, type ViewerContext } from "./viewer.js";

export function faultsOf(serving: Serving, target: FromTarget): Fault[] {
  const misfits = target.toRebuild.map(({ message }): Fault => ({ kind: "usage", message }));
  return distinct([...[...serving.faults.values()].flat(), ...target.faults, ...misfits]);
}

export function attentionOf(viewer: ViewerContext, serving: Serving, feeds: Standing[]) {
  const { home, specs, target } = viewer;
  const blockers = blockersOf(viewer, feeds, serving.progress);
  const runs = troubledRuns(home);
  const lists = {
    faults: faultsOf(serving, target)
      .filter(({ message }) => !target.toRebuild.some((each) => each.message === message))
      .map(({ message }) => ({ message: valuesOnly(viewer, message) })),
    toRebuild: target.toRebuild.map(({ entity, message }) => ({ entity, message: valuesOnly(viewer, message) })),
    stale: feeds.flatMap(({ stale }) => stale?.text ?? []),
    neverSent: byEntity(
      feeds.filter(
        (feed) => feed.neverSent && feed.quarantined + feed.held === 0 && specs.entities.get(feed.entity)!.due !== null,
      ),
    ),
    differing: [...specs.entities.keys()].flatMap((entity) => {
      const last = reconciliationOf(viewer, entity);
      return last?.status === "differs" ? { entity, at: last.at } : [];
    }),
    credentials: listCredentials(home).filter(({ status }) => status !== "ok"),
    unsent: outboxOf(home).flatMap(({ channel, unsent, error }) => (error === null ? [] : { channel, unsent })),
  };
  const jobs = [...new Set(runs.map(({ job }) => job))].map((job) => {
    const own = runs.filter((run) => run.job === job);
    const failedTries = latestTries(home, own.at(-1)!).filter(({ status }) => status === "failed");
    return {
      job,
      status: own.every(({ status }) => status === "never-ready") ? "never-ready" : "failed",
      runs: own.map(({ id, date }) => ({ id, date })),
      sites: failedTries.flatMap(({ source }) => source ?? []),
    };
  });
  return { ...lists, blockers, jobs, count: Object.values(lists).flat().length + blockers.count + runs.length };
}
