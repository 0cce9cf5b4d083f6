// A home beside its model. Every step is made in both, and the home is then held to the model.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import { expect } from "vitest";
import { statement } from "../../../src/control/control.js";
import type { ExportRecord } from "../../../src/control/exports.js";
import { selectFiles } from "../../../src/control/files.js";
import { reconcile } from "../../../src/operations/audit.js";
import { openHome } from "../../../src/operations/home.js";
import { preview } from "../../../src/operations/repairs/previewed.js";
import { UsageError } from "../../../src/values/errors.js";
import { killing, makeHome } from "../../support/home.js";
import type { FreshTarget, Target } from "../../support/targets.js";
import { dateOf } from "../scenarios.js";
import { holdSnapshot, select, type Select } from "../support.js";
import { type Command, RUN } from "./commands.js";
import { type Arrival, loadedIn, type Model, type Role, ROLES, type Setup, sharesOf, slotOf } from "./model.js";
import { makeReceiver } from "./receiver.js";
import { type Files, filesOf, slotInWords, specOf } from "./spelling.js";
import { actualTables, expectedTables, idsInForce, withWatcher } from "./tables.js";

/** Before which of its lasting steps a command is killed, or null to run it in the test's own process. */
export type Killer = (command: Command) => number | null;

export type World = Awaited<ReturnType<typeof makeWorld>>;

let worlds = 0;

/** On a server, the worlds of one test share a database, each with entities of its own. */
export async function makeWorld(target: Target, server: FreshTarget | undefined, setup: Setup, killer?: Killer) {
  // The child's name sorts first, so that only its lookup can put it last.
  const names = { parent: `up${++worlds}`, child: `down${worlds}` };
  const folder = makeHome(Object.fromEntries(ROLES.map((role) => [`spec/${role}.yaml`, specOf(setup, names, role)])));
  const { yaml, config } = server ?? (await target.fresh(folder.dir));
  let home = openHome(folder.dir);
  function setStall(stall: string): void {
    folder.write("gateway.yaml", `${yaml}settle: 0s\nstall: ${stall}\n`);
    home = openHome(folder.dir);
  }
  setStall("0s");

  const model: Model = { setup, arrivals: [], incomplete: [], skippedNumbers: [] };
  const receivers = Object.fromEntries(ROLES.map((role) => [role, makeReceiver(home, model, role, names[role])]));
  const read: Select = (...statements) => select(config, ...statements);
  const ids = new Map<Arrival, Partial<Record<Role, number>>>();
  const log: string[] = [];
  const kills: string[] = [];
  /** Those of each command that ran in a process, as far as it came. */
  const steps: string[][] = [];
  let inInbox: Files = {};
  let hasTables = false;
  let before = expectedTables(model);
  /** Until a part comes without a marker, no folder is left in the inbox. */
  let isMarked = true;

  function checkRecords(): void {
    const records = selectFiles(home, "WHERE status <> 'arriving' ORDER BY id");
    const spelt = records.map(({ entity, date, sequence, status }) =>
      [entity?.toLowerCase(), `${date}${sequence === null ? "" : `#${sequence}`}`, status].join(" "),
    );
    const shares = model.arrivals.flatMap((arrival) =>
      sharesOf(setup, arrival.feed).map((role) => ({ arrival, role })),
    );
    const expected = shares.map(({ arrival, role }) => [names[role], slotInWords(arrival), arrival.status].join(" "));
    const reasons = ["the records", ...records.flatMap(({ id, reason }) => (reason ? `${id}: ${reason}` : []))].join(
      "\n",
    );
    expect(spelt.toSorted(), reasons).toEqual(expected.toSorted());

    const known = new Set([...ids.values()].flatMap(Object.values));
    for (const [at, { arrival, role }] of shares.entries()) {
      const isNew = ({ id, entity, date }: (typeof records)[0], index: number) =>
        !known.has(id) && entity && date === dateOf(arrival.day) && spelt[index] === expected[at];
      const id = ids.get(arrival)?.[role] ?? records.find(isNew)!.id;
      ids.set(arrival, { ...ids.get(arrival), [role]: id });
      expect(spelt[records.findIndex((record) => record.id === id)]).toBe(expected[at]);
    }
  }

  /** Each share's files lie once in the folder that its status gives, and nothing else lies there. */
  function checkFolders(): void {
    const spell = (content: string | Uint8Array) => Buffer.from(content).toString("latin1");
    const kept = ({ status }: Arrival) =>
      ({ held: "data/held", quarantined: "quarantine" })[status as string] ?? "archive";
    for (const place of ["inbox", "data/held", "quarantine", "archive", "data/work"]) {
      const paths = folder.list(place).filter((path) => !path.endsWith(".report.txt"));
      const expected = model.arrivals
        .filter((arrival) => kept(arrival) === place)
        .flatMap((arrival) => sharesOf(setup, arrival.feed).flatMap(() => Object.values(filesOf(setup, arrival))));
      expect(paths.map((path) => spell(readFileSync(folder.path(path)))).sort(), `${place}: ${paths}`).toEqual(
        (place === "inbox" ? Object.values(inInbox) : expected).map(spell).sort(),
      );
    }
    for (const place of ["data/held", "quarantine", ...(isMarked ? ["inbox"] : [])]) {
      const isEmpty = (path: string) => statSync(folder.path(path)).isDirectory() && folder.list(path).length === 0;
      expect(readdirSync(folder.path(place)).filter((name) => isEmpty(`${place}/${name}`))).toEqual([]);
    }
  }

  async function call(command: Command, isRefused: boolean): Promise<void> {
    if (isRefused) await expect(command.call(home)).rejects.toThrow(UsageError);
    else expect(await command.call(home)).toEqual([]);
  }

  /** A command that was killed before its decision had committed has changed nothing, and is given again. */
  async function callKilled(command: Command, point: number, watched: <T>(work: () => Promise<T>) => Promise<T>) {
    const decisions = () => statement(home, "SELECT 1 FROM decisions WHERE who <> 'gateway'").all().length;
    const before = decisions();
    const list = folder.write("../steps.txt", "");
    const env = { ...killing({ KILL_AT: String(point) }), LIST_STEPS: list, EVERY_WRITE: "1" };
    const { status, stderr } = await watched(() => folder.start(command.words, { env }).done);
    steps.push(readFileSync(list, "utf8").trimEnd().split("\n"));
    if (status !== null) return expect(status, stderr).toBeLessThan(2);
    kills.push(`${command.words[0]}: ${steps.at(-1)!.at(-1)}`);
    log.push(`  killed before step ${point}, ${kills.at(-1)}`);
    await call(RUN, false);
    // A skip is on record just before its commit, and may be given twice.
    if (command !== RUN && (decisions() === before || command.words[0] === "skip"))
      await command.call(home).catch((error) => command.words[0] === "skip" || Promise.reject(error));
  }

  /**
   * Gives a command for which the model has been changed already. `changesFrom` is the first slot that a repair touches,
   * and no export from before that may go stale.
   */
  async function give(command: Command, { isRefused = false, changesFrom = 0 } = {}): Promise<void> {
    log.push(`gateway ${command.words.join(" ")}${isRefused ? ", to be refused" : ""}`);
    const listed =
      command.repair && !isRefused && changesFrom < Infinity ? (await preview(home, command.repair)).exports : [];
    const earlier = hasTables ? await holdSnapshot(config, (read) => actualTables(read, setup, names)) : null;
    const watched = <T>(work: () => Promise<T>) => (hasTables ? withWatcher(config, setup, names, work) : work());
    const point = isRefused ? null : (killer?.(command) ?? null);
    await (point === null ? watched(() => call(command, isRefused)) : callKilled(command, point, watched));
    if (earlier) expect(await earlier.read(), "to an older snapshot").toEqual(before);
    await earlier?.release();

    checkRecords();
    before = expectedTables(model);
    expect(await actualTables(read, setup, names)).toEqual(before);
    checkFolders();
    hasTables ||= ROLES.every((role) => before[role].loads.length > 0);
    for (const role of ROLES) {
      const idsAfter = await idsInForce(read, names[role]);
      const isListed = ({ entity, at }: ExportRecord) =>
        listed.some((each) => each.entity === entity && each.at === at);
      // Only a dependant with files of its own loads again unasked.
      const isUnasked = role === "child" && setup.bundle === "none";
      const stale = receivers[role].forget((each) => (isUnasked ? !idsAfter.includes(each.loadId) : isListed(each)));
      if (!isUnasked)
        expect(
          stale.filter((each) => slotOf(each) < changesFrom),
          "exports that stand",
        ).toEqual([]);
    }
  }

  return {
    ...{ model, names, receivers, log, kills, steps, give, setStall },
    home: () => home,
    /** Adds the story so far to a failure's message. */
    explained: (error: any) =>
      Object.assign(error, { message: [error.message, JSON.stringify(setup), ...log].join("\n") }),
    idOf: (arrival: Arrival, role: Role) => ids.get(arrival)![role]!,
    /** `waiting` is what the inbox should still hold after the next pass. */
    drop(files: Files, waiting: Files): void {
      log.push(`drop ${Object.keys(files).join(" ")}`);
      for (const [name, content] of Object.entries(files)) folder.write(`inbox/${name}`, content);
      inInbox = waiting;
      isMarked &&= Object.keys(files).every((name) => name in waiting || posix.join(name, "../_SUCCESS") in files);
    },
    async reconcile(): Promise<void> {
      log.push("gateway reconcile");
      for (const role of ROLES.filter((role) => loadedIn(model, setup.bundle === "none" ? role : "parent").length > 0))
        await reconcile(home, names[role], (result) =>
          expect(result).toMatchObject({ status: "agrees", unchecked: [] }),
        );
    },
  };
}
