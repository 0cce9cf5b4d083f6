// Types what the pages tell a reader to type. Their npm commands are run by test/package/install.check.ts.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pathWithGateway } from "../package/support.js";
import { makeHome } from "../support/home.js";
import { blocksOf } from "./markdown.js";

/**
 * Runs each `$` line of a console block, and compares any output that is shown.
 * A block with a file name is saved, unless it is a spec: that is what a command should have written.
 */
function follow(page: string): number {
  const scratch = makeHome({});
  const env = { ...scratch.env, GATEWAY_HOME: "", PATH: pathWithGateway(scratch.path("bin")) };
  let folder = "reader";
  mkdirSync(scratch.path(folder));
  let commands = 0;
  for (const { language, name, text } of blocksOf(page)) {
    if (name && language === "yaml") expect(readFileSync(scratch.path(folder, name), "utf8")).toBe(text);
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
      expect(status, `${command}\n${stderr}`).toBe(/^quarantined/m.test(shown!) ? 1 : 0);
      if (shown) expect(stdout.replace(/ +$/gm, "")).toBe(shown);
    }
  }
  return commands;
}

test.each(["README.md", "docs/first-feed.md"])("%s does what it says", (page) => {
  expect(follow(page)).toBeGreaterThan(3);
});
