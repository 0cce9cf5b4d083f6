// No systemd runs here: the unit is checked by systemd's own tool, and its command and stop signal are run by hand.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freePort } from "../support/free-port.js";
import { makeHome, until } from "../support/home.js";
import { pathWithGateway, ROOT, startGroup } from "./support.js";

const UNIT = join(ROOT, "deploy/gateway.service");
const setting = (name: string) => RegExp(`^${name}=(.*)`, "m").exec(readFileSync(UNIT, "utf8"))![1]!;
const hasSystemd = !spawnSync("systemd-analyze", ["--version"]).error;

test.runIf(hasSystemd || process.env.CI === "true")("systemd finds nothing wrong with the unit", () => {
  const { status, stderr } = spawnSync("systemd-analyze", ["verify", UNIT], { encoding: "utf8" });
  // An unknown setting is only a warning.
  expect(stderr).not.toContain("gateway.service");
  expect(status).toBe(0);
});

test("its command serves the home, logs no values, and stops in time on its signal", async () => {
  const home = makeHome();
  home.write("gateway.yaml", `web: { port: ${await freePort()} }\n`);
  home.drop("good.txt", "CUSTOMER", "2026-03-02", ["ID|NAME", "1|Ada"]);
  home.drop("bad.txt", "CUSTOMER", "2026-03-03", ["ID|NAME", "private|Ben"]);

  const [command, ...args] = setting("ExecStart").split(" ");
  const [homeVariable] = setting("Environment").split("=");
  const env = { PATH: pathWithGateway(home.path("bin")), HOME: home.path("user"), [homeVariable!]: home.dir };
  const { child, output, done, signalGroup } = startGroup(command!, args, { cwd: "/", env });
  await until(() => ["good.txt: loaded", "bad.txt: quarantined"].every((line) => output.stderr.includes(line)), 60_000);

  const stoppedAt = Date.now();
  child.kill(setting("KillSignal") as NodeJS.Signals);
  expect(await done).toBe(0);
  expect(Date.now() - stoppedAt).toBeLessThan(1000 * Number(setting("TimeoutStopSec")));
  await until(() => !signalGroup(0));
  expect(output.stderr).not.toContain("private");
});
