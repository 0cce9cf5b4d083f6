// One seeded story: a sender's deliveries, with an admin's repairs and a receiver's exports between them.
import { showFile } from "../../../src/operations/files.js";
import { deciding, repairing, skipping } from "./commands.js";
import { change, replace, rewind } from "./model-repairs.js";
import { type Arrival, awaitedNumber, feedOf, loadedIn, loadsOf, pass, ROLES, sharesOf, slotOf } from "./model.js";
import { type Dice, makeSender } from "./sender.js";
import { slotInWords } from "./spelling.js";
import type { World } from "./world.js";

/** False where there was nothing for it to apply to. A string says what was met. */
type Move = () => Promise<boolean | string>;

function movesOf(world: World, dice: Dice): Record<string, Move> {
  const { model, names } = world;
  const { setup } = model;
  const withStatus = (...statuses: string[]) => model.arrivals.filter(({ status }) => statuses.includes(status));
  const anyIdOf = (arrival: Arrival) => world.idOf(arrival, dice.oneOf(sharesOf(setup, arrival.feed)));
  const give = (...given: Parameters<World["give"]>) => world.give(...given).then(() => true);

  return {
    async rewind() {
      const role = dice.oneOf(ROLES);
      const loaded = loadedIn(model, feedOf(setup, role));
      if (loaded.length === 0) return false;
      const { day, number } = dice.oneOf([{ day: 0, number: null }, ...loaded.slice(0, -1)].slice(-3));
      const slot = { day, number: day < loaded.at(-1)!.day && dice.oneIn(3) ? null : number };
      rewind(model, feedOf(setup, role), slot);
      return give(repairing({ action: "rewind", feed: names[role], date: slotInWords(slot) }), {
        changesFrom: slotOf(slot) + 1,
      });
    },
    async replace() {
      const isPassed = (each: Arrival) => loadedIn(model, each.feed).some((other) => slotOf(other) >= slotOf(each));
      const arrival = dice.oneOf(withStatus("quarantined", "replaced", "rewound", "discarded").filter(isPassed));
      if (!arrival) return false;
      const force = dice.oneIn(2);
      const met = replace(model, arrival, force);
      await give(repairing({ action: "replace", id: anyIdOf(arrival), force }), {
        isRefused: met === "refused",
        changesFrom: met === "called off" ? Infinity : slotOf(arrival),
      });
      return met;
    },
    async retry() {
      const chosen = withStatus("quarantined", "rewound", "discarded").filter(() => !dice.oneIn(5));
      change(model, chosen, { status: "held" });
      return chosen.length > 0 && give(deciding("retry", chosen.map(anyIdOf)));
    },
    async approve() {
      for (const arrival of withStatus("quarantined")) {
        const role = sharesOf(setup, arrival.feed).find((role) =>
          showFile(world.home(), world.idOf(arrival, role)).view.problems.some(({ code }) => code === "mass-delete"),
        );
        if (!role) continue;
        change(model, [arrival], { status: "held", approved: [...arrival.approved, role] });
        return give(deciding("approve", [world.idOf(arrival, role)]));
      }
      return false;
    },
    async discard() {
      const arrival = dice.oneOf(withStatus("quarantined", "held", "rewound"));
      if (!arrival) return false;
      change(model, [arrival], { status: "discarded", again: false });
      return give(deciding("discard", [anyIdOf(arrival)]));
    },
    async skip() {
      const [waiting] = withStatus("held")
        .filter(({ feed }) => feed === "parent")
        .sort((a, b) => slotOf(a) - slotOf(b));
      const number = waiting && awaitedNumber(model, waiting.day);
      if (!number || number >= waiting.number!) return false;
      // A running number is skipped for good, so it gets a date that no load can pass.
      const slot = { day: setup.sequence === "running" ? 9 : waiting.day, number };
      model.skippedNumbers.push(slot);
      pass(model);
      return give(skipping(names[dice.oneOf(sharesOf(setup, "parent"))], slotInWords(slot)));
    },
    /** The tables follow from the loaded deliveries, so loading those again changes nothing. */
    rebuild: async () => give(repairing({ action: "rebuild", entity: names[dice.oneOf(ROLES)] })),
    reconcile: () => world.reconcile().then(() => true),
  };
}

/** Returns every move and status that it met. A failure tells the story up to there. */
export async function tellStory(world: World, dice: Dice): Promise<string[]> {
  const { model, receivers, log } = world;
  const sender = makeSender(world, dice);
  const moves: Record<string, Move> = { ...movesOf(world, dice), resend: sender.resend, part: sender.sendPart };
  const kinds = [...Object.keys(moves), "resend", "resend", "replace", "replace", "retry", "approve", "skip"];
  const met = new Set<string>();

  async function exportChanges(odds: number): Promise<void> {
    for (const { status } of model.arrivals) met.add(status);
    for (const role of ROLES.filter(() => dice.oneIn(odds))) {
      log.push(`export the changes of the ${role}`);
      await receivers[role].takeChanges();
    }
  }
  /** Makes the first of these that has anything to apply to. */
  async function make(...choices: string[]): Promise<void> {
    for (const kind of choices) {
      const made = await moves[kind]();
      if (!made) continue;
      met.add(made === true ? kind : made);
      return exportChanges(2);
    }
  }
  const makeAny = () => make(dice.oneOf(kinds), dice.oneOf(["replace", "approve", "skip"]), "resend");

  try {
    while (!sender.isDone()) {
      await sender.sendMore();
      await exportChanges(1 + dice.below(2));
      for (let count = dice.below(3); count > 0; count--) await makeAny();
    }
    for (let count = 0; count < 5; count++) await makeAny();
    await exportChanges(1);
    for (const kind of ["reconcile", "rebuild"]) await make(kind);
    for (const role of ROLES) {
      const load = dice.oneOf(loadsOf(model, role));
      if (load) await receivers[role].checkAsOf(load);
    }
  } catch (error) {
    throw world.explained(error);
  }
  return [...met];
}
