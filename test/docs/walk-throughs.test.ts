// Types what the pages tell a reader to type. Their npm commands are run by test/package/install.check.ts.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { ServerConfig } from "../../src/db/database.js";
import { pathWithGateway } from "../package/support.js";
import { makeHome } from "../support/home.js";
import { administer, describeTargets, withUrl, type Target } from "../support/targets.js";
import { blocksOf } from "./markdown.js";

/**
 * Runs each `$` line of a console block, and compares any output that is shown.
 * A block with a file name is saved, unless it is a spec: that is what a command should have written. A spec
 * whose name is followed by `(edited)` is what the reader writes.
 */
function follow(page: string, variables: Record<string, string> = {}): number {
  const scratch = makeHome({});
  const env = { ...scratch.env, ...variables, GATEWAY_HOME: "", PATH: pathWithGateway(scratch.path("bin")) };
  let folder = "reader";
  mkdirSync(scratch.path(folder));
  let commands = 0;
  for (const { language, name, text } of blocksOf(page)) {
    if (name?.endsWith(" (edited)")) scratch.write(join(folder, name.split(" ")[0]!), text);
    else if (name && language === "yaml") expect(readFileSync(scratch.path(folder, name), "utf8")).toBe(text);
    else if (name) scratch.write(join(folder, name), text);
    if (language !== "console") continue;
    for (const [, command, shown] of text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      commands++;
      if (command!.startsWith("cd ")) {
        folder = join(folder, command!.slice(3));
        continue;
      }
      const options = { cwd: scratch.path(folder), env, encoding: "utf8" } as const;
      const { status, stdout, stderr } = spawnSync("sh", ["-c", command!], options);
      expect(status, `${command}\n${stdout}${stderr}`).toBe(/^quarantined/m.test(shown!) ? 1 : 0);
      if (shown) expect(stdout.replace(/ +$/gm, "")).toBe(shown);
    }
  }
  return commands;
}

const WALK_THROUGHS = [
  "README.md",
  "docs/first-feed.md",
  "docs/new-sender.md",
  "docs/corrected-day.md",
  "docs/back-fill.md",
  "docs/changed-column.md",
  "docs/erasing.md",
];

test.each(WALK_THROUGHS)("%s does what it says", (page) => {
  expect(follow(page)).toBeGreaterThan(3);
});

/** An empty database, and the login of a new account that may only make schemas in it. */
async function emptyDatabase(target: Target, name: string) {
  const { url } = (await target.fresh()).config as ServerConfig;
  const [user, password] = [`${name}_${process.pid}`, "s3cret"];
  const grant = `GRANT CREATE ON DATABASE ${new URL(url).pathname.slice(1)} TO ${user}`;
  await administer(url, `CREATE ROLE ${user} LOGIN PASSWORD '${password}'`, grant);
  return { url, address: withUrl(url, { username: "" }), login: { ACCOUNT: user, PASSWORD: password } };
}

describeTargets(
  "with an account that may only make schemas",
  (target) => {
    test("docs/moving.md does what it says", async () => {
      const { url, address, login } = await emptyDatabase(target, "mover");
      expect(follow("docs/moving.md", { URL: address, ...login })).toBeGreaterThan(3);
      expect(await administer(url, "SELECT count(*) AS n FROM ods.price_history")).toEqual([{ n: "3" }]);
    });

    test("docs/test-to-production.md does what it says", async () => {
      const { url, address, login } = await emptyDatabase(target, "loader");
      const variables = { WAREHOUSE: address.split("://")[1]!, PAGE_PASSWORD: "a long password", ...login };
      expect(follow("docs/test-to-production.md", variables)).toBeGreaterThan(3);
      expect(await administer(url, "SELECT count(*) AS n FROM ods.price_history")).toEqual([{ n: "2" }]);
    });
  },
  ["postgres"],
);
