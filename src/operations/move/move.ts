// A move, from the top: stop this home's writers, copy and compare every table, and only then switch.
import type { Home } from "../../home/home.js";
import { withLock } from "../../home/locks.js";
import { addressOf, bindTarget, offerTarget, withLogin, withTarget } from "../../intake/home-target.js";
import { jobLockName } from "../../jobs/job-lock.js";
import { copyTarget, type CopyListener } from "../../move/copy-target.js";
import { storePassword, writeSettings, type Destination } from "../../move/new-settings.js";
import { forgetBegun } from "../../move/new-target.js";
import type { Decider } from "../../repair/named.js";
import { messageOf, UsageError } from "../../values/errors.js";
import { openTarget, pendingMigrations, targetIdOf } from "../../warehouse/target.js";
import { repairing } from "../repairs/repairing.js";
import { bothHomes, isThereAlready, jobsOnTarget, withOldTarget, type Homes } from "./targets.js";

export type { CopyListener, Destination };

/** Returns a sentence on where things stand. */
export function move(home: Home, destination: Destination, by: Decider, listener: CopyListener): Promise<string> {
  const homes = bothHomes(home, destination);
  const [oldAddress, newAddress] = [addressOf(homes.old), addressOf(homes.new)];

  async function copyAndSwitch(): Promise<string> {
    const target = await withLogin(homes.new, openTarget);
    try {
      await upgrade(homes);
      const written = storePassword(home, destination);
      const oldId = await withOldTarget(homes.old, async (from) => {
        if (await isThereAlready(homes, from, target.db)) throw new UsageError(`The target is ${newAddress} already.`);
        await copyTarget(homes.new, from, target.db, listener).catch(stopped);
        return (await targetIdOf(from))!;
      });
      // gateway.yaml decides. After a crash, the home binds itself to whichever target that file names.
      offerTarget(homes.old, oldId, target, {
        ...by,
        action: "move",
        subject: `${oldAddress} to ${newAddress}`,
        fileId: null,
      });
      await writeSettings(home, written);
      bindTarget(homes.new, target);
      forgetBegun(home, target.id);
    } finally {
      await target.close();
    }
    const old = homes.old.settings.target.url ? "it" : "data/ods.db and data/import.db";
    return `The target is now ${newAddress}. The old one is as it was, and no longer used: delete ${old} when you are content.`;
  }

  // A job takes its own lock before the `load` lock, so this does too.
  return withLocks(home, jobsOnTarget(home).map(jobLockName), () => repairing(homes.old, copyAndSwitch));
}

function withLocks<T>(home: Home, [first, ...rest]: string[], work: () => Promise<T>): Promise<T> {
  return first === undefined ? work() : withLock(home, first, () => withLocks(home, rest, work));
}

/** Both targets must have the gateway's tables of today. Any command that loads would do this to the old one too. */
async function upgrade({ old }: Homes): Promise<void> {
  const isBehind = await withOldTarget(
    old,
    async (db) => (await pendingMigrations(db, "ods")).length + (await pendingMigrations(db, "imp")).length > 0,
  );
  if (isBehind) await withTarget(old, (target) => target.imports());
}

function stopped(error: unknown): never {
  const message = `${messageOf(error).replace(/\.?$/, ".")}\nThe home keeps its target. Give the command again to go on from here.`;
  throw error instanceof UsageError ? new UsageError(message) : new Error(message, { cause: error });
}
