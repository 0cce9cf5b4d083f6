// Kills the real command at seeded points of a feed's life, while a reader watches.
// GATEWAY_TEST_KILL_ROUNDS=3 is the long form: each of nine commands three times, in each mode on each target.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import { statement } from "../../src/control/control.js";
import { killing } from "../support/home.js";
import { describeTargets, type Target } from "../support/targets.js";
import { BOOKING, bookings, day, FX, makeRig, textOf, type Rig, type Sent } from "./support.js";

const ROUNDS = Number(process.env.GATEWAY_TEST_KILL_ROUNDS ?? 0);
/** How many steps of the story the short form takes. */
const SHORT_FORM = { snapshot: 3, delta: 3, append: 9, keyless: 2 };
type Mode = keyof typeof SHORT_FORM;

const SPECS: Record<Mode, Record<string, string>> = {
  snapshot: { fx: FX, booking: BOOKING },
  delta: { fx: `${FX.replace("snapshot", "delta")}import: changes\n`, booking: BOOKING },
  append: { fx: FX.replace("snapshot", "append"), booking: BOOKING },
  keyless: { fx: FX.replace("snapshot", "append").replace(/(key|id): .*\n/g, "") },
};

interface Step {
  name: string;
  /** Puts files in the inbox, and returns the command. */
  prepare(rig: Rig): string[];
  /** Whether any command finishes it, and not only a pass. */
  isJournalled?: boolean;
}

function storyOf(mode: Mode): Step[] {
  const rates = (name: string, n: number, rate: string): Sent => {
    const rows = mode === "append" ? [`C${n}|${rate}`] : [`C${n}|${rate}`, `C${n - 1}|9`, `EUR|${rate}`];
    return [name, "FX", n, ["CURRENCY|RATE", ...rows]];
  };
  const filesOf = (n: number) => [rates(`fx${n}`, n, `4.${n}`), ...(SPECS[mode].booking ? [bookings(n, `C${n}`)] : [])];
  const run = (name: string, ...files: Sent[]): Step => ({
    name,
    prepare(rig) {
      for (const file of files) rig.write(`inbox/${file[0]}`, textOf(file));
      return ["run"];
    },
  });
  const repair = (name: string, rest: (rig: Rig) => string[]): Step => ({
    name,
    prepare: (rig) => [name, ...rest(rig), "--yes"],
    isJournalled: true,
  });
  return [
    run("first run", ...filesOf(1), ...filesOf(2)),
    run("run", ...filesOf(3), rates("fix", 2, "5"), rates("bad", 4, "x"), rates("fx5", 5, "4.5")),
    repair("replace", (rig) => [String(rig.idOf("fix"))]),
    { name: "skip", prepare: () => ["skip", "FX", day(4), "--reason", "lost"] },
    repair("rewind", () => ["FX", day(1)]),
    { name: "retry", prepare: () => ["retry", "--all"] },
    repair("rebuild", () => ["FX"]),
    { name: "discard", prepare: () => ["discard", "--all"] },
    repair("prune", () => ["--before", day(3)]),
  ];
}

async function stateOf(rig: Rig, mode: Mode) {
  const tables = Object.keys(SPECS[mode]).flatMap((table) => [`ods.${table}`, `imp.${table}`]);
  const history = mode === "snapshot" || mode === "delta" ? ["ods.fx_history"] : [];
  return { tables: await rig.state(...tables, ...history), statuses: rig.statuses(), files: rig.kept() };
}

/** One statement sees one moment. Each table must then hold just what its own ledger says. */
async function expectWholeLoads(rig: Rig, mode: Mode): Promise<boolean> {
  const versions = mode === "snapshot" || mode === "delta" ? "ods.fx_history" : "ods.fx";
  const loads = "ods.gateway_loads where entity = 'FX' and status = 'loaded'";
  const rows = await rig
    .rows(
      `select (select count(*) from ${versions}) - (select coalesce(sum(inserted + updated), 0) from ${loads}) as versions,
        (select count(*) from ods.fx) - (select coalesce(sum(inserted - deleted), 0) from ${loads}) as in_force,
        (select count(*) from imp.fx) - (select coalesce(sum(imported), 0) from imp.gateway_imports where entity = 'FX') as imported`,
    )
    .catch((error) => (/no such table|does not exist/.test(error.message) ? null : Promise.reject(error)));
  if (rows) expect(rows).toEqual([{ versions: 0, in_force: 0, imported: 0 }]);
  return rows !== null;
}

async function isDecided(rig: Rig, action: string): Promise<boolean> {
  if (action === "skip") return (await rig.rows("select who from ods.gateway_skips")).length > 0;
  return statement(rig.open(), "SELECT 1 FROM decisions WHERE action = ?").get(action) !== undefined;
}

async function undisturbed(target: Target, mode: Mode, story: Step[]) {
  const rig = await makeRig(target, SPECS[mode]);
  const results = [];
  for (const { name, prepare } of story) {
    const list = rig.path(`../${name}.steps`);
    const { status, stderr } = await rig.start(prepare(rig), {
      env: { ...killing({ LIST_STEPS: list }), EVERY_WRITE: "1" },
    }).done;
    expect(status, stderr).toBeLessThan(2);
    results.push({ steps: readFileSync(list, "utf8").trimEnd().split("\n"), state: await stateOf(rig, mode) });
  }
  return results;
}

describeTargets(
  "after a kill, the next command ends as an undisturbed one does",
  (target) => {
    // The short form shares the modes out between the two targets.
    const modes = (Object.keys(SPECS) as Mode[]).filter((_, i) => ROUNDS > 0 || i % 2 === +(target.name !== "sqlite"));
    it.for(modes)("%s", { timeout: 3_600_000 }, async (mode, { annotate }) => {
      const story = storyOf(mode).slice(0, ROUNDS > 0 ? undefined : SHORT_FORM[mode]);
      const expected = await undisturbed(target, mode, story);
      const seed = [...`${target.name} ${mode}`].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
      const draws = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: story.length * Math.max(ROUNDS, 1) });
      let [kills, looks] = [0, 0];

      for (let round = 0; round < Math.max(ROUNDS, 1); round++) {
        const rig = await makeRig(target, SPECS[mode]);
        for (const [at, { name, prepare, isJournalled }] of story.entries()) {
          const command = prepare(rig);
          const { steps, state } = expected[at];
          // Each round has its own stretch of the command. The last steps depend on timing, and may not come.
          const point = 1 + Math.floor(((round + draws.pop()! / 1000) / Math.max(ROUNDS, 1)) * steps.length * 0.95);
          const where = `${name}, killed before step ${point}: ${steps[point - 1]}`;
          const { child, done } = rig.start(command, {
            env: { ...killing({ KILL_AT: String(point) }), EVERY_WRITE: "1" },
          });
          for (let isOver = false; !isOver; await sleep(100)) {
            isOver = child.exitCode !== null || child.signalCode !== null;
            if (await expectWholeLoads(rig, mode)) looks++;
          }
          if ((await done).status === null) kills++;

          const next = await rig.start([isJournalled && round % 2 === 0 ? "files" : "run"]).done;
          expect(next.status, `${where}\n${next.stderr}`).toBeLessThan(2);
          // A command that was killed before its decision had committed has changed nothing, and is given again.
          if (command[0] !== "run" && !(await isDecided(rig, name))) {
            expect(await stateOf(rig, mode), where).toEqual(expected[at - 1].state);
            await rig.start(command).done;
          }
          expect((await stateOf(rig, mode)).tables, where).toEqual(state.tables);
          // Files that had yet to be moved are moved by a pass.
          await rig.run();
          expect(await stateOf(rig, mode), where).toEqual(state);
        }
      }
      expect(kills).toBeGreaterThanOrEqual(Math.max(ROUNDS, 1) * story.length * 0.5);
      expect(looks).toBeGreaterThan(kills);
      await annotate(`${kills} kills, ${looks} looks`);
    });
  },
  ["sqlite", "postgres"],
);
