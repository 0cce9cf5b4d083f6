// Makes a planned repair, up to where its files are held again. The next pass loads them as it does any others.
import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { writeJournal, type Undoing } from "../control/journal.js";
import type { Home } from "../home/home.js";
import { bindTarget } from "../intake/home-target.js";
import { carryOut } from "../intake/finish-repair.js";
import type { Specs } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import type { Target } from "../warehouse/target.js";
import type { Decider } from "./named.js";
import { checkAllAtHand, checkAllSound, replayedFiles } from "./needed-files.js";
import { tokenOf, type Plan, type RepairContext } from "./plan.js";
import { inReplayOrder } from "./replay-order.js";
import { tryNewcomer } from "./trial.js";

export type Planner = (context: RepairContext) => Promise<Plan>;

export function outOfDate(): UsageError {
  return new UsageError("Files have loaded or changed since this was listed, so nothing was changed. Ask again.");
}

/** Needs the `load` lock. `token` is that of the plan that the admin was shown. Returns the ids of the files. */
export async function applyPlan(
  { home, specs, target }: { home: Home; specs: Specs; target: Target },
  planner: Planner,
  by: Decider,
  token?: string,
): Promise<{ plan: Plan; fileIds: number[] }> {
  const context = { home, specs, db: target.db };
  const plan = await planner(context);
  if (token !== undefined && token !== tokenOf(plan)) throw outOfDate();
  if (plan.feeds.length + plan.remade.length === 0) return { plan, fileIds: [] };
  checkAllAtHand(home, plan);
  await checkAllSound(context, plan);

  const undoing = undoingOf(specs, plan);
  const { action, subject, newcomer } = plan;
  await carryOut(home, target, undoing, {
    async onceLocked() {
      if (tokenOf(await planner(context)) !== tokenOf(plan)) throw outOfDate();
    },
    async beforeCommit() {
      if (newcomer) {
        const waived = await tryNewcomer(home, specs, target, plan);
        undoing.files.unshift({ id: newcomer.record.id, status: "held", replay: action === "replace" ? 0 : 1, waived });
      }
      transaction(home, () => {
        bindTarget(home, target);
        writeJournal(home, { undoing });
        const { id = null, name = subject } = newcomer?.record ?? {};
        recordDecision(home, { ...by, action, subject: name, fileId: id });
      });
    },
  });
  return { plan, fileIds: undoing.files.map(({ id }) => id) };
}

function undoingOf(specs: Specs, plan: Plan): Undoing {
  const { action, subject, feeds, remade, newcomer } = plan;
  const replayed = inReplayOrder(specs, replayedFiles(plan));
  const loadsAgain = new Set([newcomer?.record.id, ...replayed.map(({ id }) => id)]);
  const undone = feeds.flatMap(({ files }) => files).filter(({ id }) => !loadsAgain.has(id));
  return {
    title: `${action} ${subject}`,
    cuts: feeds.map(({ entity, source, from, loads }) => ({
      entity,
      source,
      from,
      loadIds: loads.map(({ id }) => id),
    })),
    replacedLoads: newcomer?.replaces.map(({ id }) => id) ?? [],
    remade,
    files: [
      ...undone.map(({ id }) => ({
        id,
        status: newcomer ? ("replaced" as const) : ("rewound" as const),
        replay: null,
      })),
      ...replayed.map(({ id }, place) => ({ id, status: "held" as const, replay: place + 2 })),
    ],
  };
}
