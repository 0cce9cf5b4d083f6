// Holds every target to the model of numbered files, parts and bundles. Each story follows from its number alone.
// GATEWAY_TEST_STORIES=100..399 tells those in each test, in place of the usual few.
import { expect, test } from "vitest";
import { describeTargets } from "../../support/targets.js";
import { lowerThresholds } from "../../support/thresholds.js";
import { makeDice } from "./sender.js";
import { setupAt } from "./setups.js";
import { tellStory } from "./story.js";
import { makeWorld } from "./world.js";

const ASKED = process.env.GATEWAY_TEST_STORIES?.split("..").map(Number);
const range = (first: number, last = first) => Array.from({ length: last - first + 1 }, (_, at) => first + at);

describeTargets("the model of deliveries", (target) => {
  /** Returns what the stories met, and where they were killed. */
  async function tell(usual: number[], { hasKills = false } = {}) {
    const server = target.name === "sqlite" ? undefined : await target.fresh();
    const [met, kills]: string[][] = [[], []];
    for (const story of ASKED ? range(ASKED[0], ASKED[1]) : usual) {
      const [dice, killDice] = [makeDice(story), makeDice(story + 1)];
      const killer = () =>
        hasKills && (ASKED || killDice.oneIn(3)) ? 1 + killDice.below(killDice.oneOf([20, 60, 120])) : null;
      const world = await makeWorld(target, server, setupAt(story, dice), killer);
      world.log.push(`story ${story}`);
      met.push(...(await tellStory(world, dice)));
      kills.push(...world.kills);
    }
    return { met: [...new Set(met)].sort(), kills };
  }
  const patience = ASKED ? { timeout: 86_400_000 } : {};
  const isSqlite = target.name === "sqlite";

  test("any deliveries, repairs and exports give its statuses, tables and files", patience, async ({ annotate }) => {
    const { met } = await tell(isSqlite ? range(0, 7) : range(8, 10));
    await annotate(met.join(", "));
    const rare = isSqlite ? ["approve", "discard", "rewind", "skip", "forced", "refused"] : [];
    expect(met).toEqual(expect.arrayContaining(ASKED ? ["rebuild"] : ["resend", "replace", "retry", "held", ...rare]));
  });

  test("so they do when every file is treated as a large one", patience, async () => {
    lowerThresholds();
    expect((await tell(isSqlite ? range(11, 12) : [13])).met).toContain("loaded");
  });

  test("and when commands are killed", patience, async ({ annotate }) => {
    const { kills } = await tell([isSqlite ? 31 : 26], { hasKills: true });
    expect(kills.length).toBeGreaterThan(0);
    await annotate(`${kills.length} kills`);
  });
});
