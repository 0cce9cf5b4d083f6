// The last commit, installed as a stranger would install it. The tests run in order: the second packs the first's clone.
import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { thresholds } from "../../src/values/thresholds.js";
import { CUSTOMER_SPEC, until } from "../support/home.js";
import { freePort } from "../support/free-port.js";
import { LARGE_ROWS, largeExtract, PACKAGE, ROOT, startGroup } from "./support.js";

const scratch = mkdtempSync(join(tmpdir(), "gateway-install-"));
const clone = join(scratch, "clone");
const env = { ...process.env, GATEWAY_HOME: "", GATEWAY_KEY_FILE: join(scratch, "key"), NODE_ENV: undefined };
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

test("in a fresh clone, npm start alone shows the tour, once, and leaves git clean", async () => {
  await run(scratch, "git", "clone", "--quiet", ROOT, clone);
  async function startUntil(sign: RegExp, meanwhile?: (output: { stdout: string }) => Promise<void>) {
    const { child, output, done, signalGroup } = startGroup("npm", ["start"], { cwd: clone, env });
    await until(() => sign.test(output.stderr) || child.exitCode !== null, 29 * 60_000);
    expect(child.exitCode, output.stderr).toBeNull();
    await meanwhile?.(output);
    signalGroup("SIGINT");
    await done;
    expect(output.stderr).not.toMatch(/EBADENGINE|"level"/);
    return output.stdout;
  }

  // Whether or not the default port is free here.
  const serving = /The page is at|page cannot listen/;
  await startUntil(serving, async (output) => {
    for (const status of ["loaded", "quarantined", "held"]) expect(output.stdout).toMatch(RegExp(`^${status} `, "m"));
    const corrected = readdirSync(join(clone, "data")).find((name) => name.startsWith("example-"))!;
    copyFileSync(join(clone, "data", corrected), join(clone, "inbox", corrected));
    await until(() => output.stdout.match(/^loaded /gm)!.length === 4, 120_000);
  });
  expect(await startUntil(serving)).not.toMatch(/^(loaded|quarantined|held) /m);
  expect(await run(clone, "git", "status", "--porcelain")).toBe("");
});

test("the tarball holds what a user needs and no data, and installs globally", async () => {
  const example = join(clone, "examples/tax");
  await run(example, process.execPath, join(clone, PACKAGE.bin.gateway), "load", "extracts/del01-20260302.txt");
  writeFileSync(join(clone, "spec/private.yaml"), CUSTOMER_SPEC);
  await run(clone, "npm", "pack", "--pack-destination", scratch);
  const tarball = join(scratch, `gateway-${PACKAGE.version}.tgz`);

  const prefix = join(scratch, "global");
  await run(scratch, "npm", "install", "--global", "--prefix", prefix, "--allow-scripts=better-sqlite3", tarball);
  await expectContents(join(prefix, "lib/node_modules/gateway"));
  await expectToWork(join(prefix, "bin/gateway"));
});

test("a git URL builds itself", async () => {
  const project = join(scratch, "project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  await run(project, "npm", "install", `git+${pathToFileURL(clone)}`);
  await expectContents(join(project, "node_modules/gateway"));
  await expectToWork(join(project, "node_modules/.bin/gateway"));
  const imported = 'console.log(Object.keys(await import("gateway")).join())';
  expect(await run(project, process.execPath, "--input-type=module", "-e", imported)).toBe("check,stamp\n");
});

/** Beside the build, exactly the committed files that a user needs. */
async function expectContents(installed: string): Promise<void> {
  const found = await run(installed, "find", ".", "-name", "node_modules", "-prune", "-o", "-type", "f", "-print");
  const files = found.trimEnd().replaceAll(/^\.\//gm, "").split("\n");
  const wanted = ["LICENSE", "README.md", "CHANGELOG.md", "package.json", "src/library.d.ts", "spec/example.yaml"];
  const folders = ["deploy", "docs", "examples", "schema", "templates", ":!*.gitignore"];
  const committed = (await run(clone, "git", "ls-files", ...wanted, ...folders)).trimEnd().split("\n");
  expect(files.filter((file) => !file.startsWith("dist/")).sort()).toEqual(committed.sort());
  expect(files.filter((file) => /^dist\/(?!.*\.(js|bin|eta|css|svg)$)/.test(file))).toEqual([
    "dist/THIRD-PARTY-NOTICES.txt",
  ]);
}

/** `init`, the example, a load on threads, then one by `serve`'s child process, and the page that shows it. */
async function expectToWork(gateway: string): Promise<void> {
  const home = mkdtempSync(join(scratch, "home-"));
  const json = async (...args: string[]) =>
    (await run(home, gateway, "--json", ...args))
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));

  expect(await run(home, gateway, "--version")).toBe(`${PACKAGE.version}\n`);
  expect((await json("init"))[0].created).toEqual(expect.arrayContaining([".gitignore", "gateway.yaml"]));
  expect(await json("run")).toMatchObject([{ status: "loaded" }, { status: "loaded" }]);

  const large = largeExtract("2026-03-02");
  expect(large.length).toBeGreaterThan(thresholds.threadBytes);
  writeFileSync(join(home, "spec/customer.yaml"), CUSTOMER_SPEC);
  writeFileSync(join(home, "inbox/first.txt"), large);
  expect(await json("run")).toMatchObject([{ status: "loaded", counts: { inserted: LARGE_ROWS } }]);
  expect(await json("query", "select count(*) as n from imp.customer")).toEqual([{ n: LARGE_ROWS }]);

  writeFileSync(join(home, "gateway.yaml"), `web: { port: ${await freePort()} }\n`);
  writeFileSync(join(home, "inbox/second.txt"), largeExtract("2026-03-03"));
  const { child, output, done } = startGroup(gateway, ["serve"], { cwd: home, env });
  await until(() => /^loaded +second\.txt/m.test(output.stdout), 120_000);
  const [link] = await until(() => /http:\S+token=\w+/.exec(output.stdout));
  const signedIn = await fetch(link, { redirect: "manual" });
  const headers = { cookie: signedIn.headers.getSetCookie()[0]!.split(";")[0]! };
  const page = await (await fetch(new URL("/", link), { headers })).text();
  expect(page).toContain("EXAMPLE_CUSTOMER");
  const [styles] = /\/assets\/[\w-]+\.css/.exec(page)!;
  expect((await fetch(new URL(styles, link), { headers })).headers.get("content-type")).toMatch(/^text\/css/);
  child.kill("SIGTERM");
  expect(await done).toBe(0);
}
