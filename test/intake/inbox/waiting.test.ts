import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { CUSTOMER_SPEC, makeHome, statuses } from "../../support/home.js";

const HOUR = 3_600_000;

function homeWithShortFile(stall: string) {
  const home = makeHome({
    "spec/customer.yaml": CUSTOMER_SPEC,
    "gateway.yaml": `settle: 0s\nstall: ${stall}\n`,
    "inbox/few.txt": "CUSTOMER|20090702|3\nID|NAME\n1|Ada\n",
    "step.cjs": "const { now } = Date; Date.now = () => now() + Number(process.env.STEP_MS);",
  });
  /** The file's status after a pass on a clock that has been set ahead by this much. */
  return (ms: number) => {
    const env = { STEP_MS: String(ms), NODE_OPTIONS: `--require ${JSON.stringify(home.path("step.cjs"))}` };
    return statuses(home.exec(["--json", "run"], { env }))["few.txt"];
  };
}

test("a step of the clock, either way, does not end a stall", () => {
  const runAt = homeWithShortFile("30m");
  expect([0, HOUR, HOUR, -HOUR, 0].map(runAt)).toEqual(Array(5).fill("arriving"));
});

test.each([HOUR, -HOUR])("a stall still ends in its time after a step of %d ms", async (step) => {
  const runAt = homeWithShortFile("1500ms");
  expect(runAt(0)).toBe("arriving");
  await sleep(1500);
  expect(runAt(step)).toBe("quarantined");
});

test("a stall ends where the clocks never agree, as when each pass has a new machine", () => {
  const runAt = homeWithShortFile("30m");
  expect([0, 1, 2, 3, 4].map((hours) => runAt(hours * HOUR)).slice(-2)).toEqual(["arriving", "quarantined"]);
});

test("a pass that finds nothing names a file in an inbox's subfolder", () => {
  const home = makeHome();
  home.write("inbox/.snapshots/old.txt", "");
  home.write("inbox/empty/upload.part", "");
  expect(home.exec(["run"]).stdout).toBe("No files are waiting.\n");
  const file = home.drop("2009/07/a.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ada"]);
  expect(home.exec(["run"])).toMatchObject({ status: 0, stdout: expect.stringContaining(`${file} is in a subfolder`) });
  home.write("gateway.yaml", "inboxes: [inbox, inbox/2009/07]\n");
  expect(statuses(home.gateway("run"))).toEqual({ "a.txt": "loaded" });
});
