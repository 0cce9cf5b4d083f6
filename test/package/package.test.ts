import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { freePort } from "../support/free-port.js";
import { makeHome, until } from "../support/home.js";
import { largeExtract, PACKAGE, ROOT, startGroup } from "./support.js";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

test("the lock file names no registry", () => {
  const { packages } = JSON.parse(read("package-lock.json"));
  expect(Object.keys(packages).length).toBeGreaterThan(100);
  expect(Object.keys(packages).filter((name) => packages[name].resolved)).toEqual([]);
});

test("the version is in the changelog, and the command prints it", () => {
  expect(read("CHANGELOG.md")).toContain(`\n## ${PACKAGE.version}\n`);
  expect(makeHome().exec(["--version"])).toMatchObject({ status: 0, stdout: `${PACKAGE.version}\n` });
});

test.each(["commander", "yaml", "zod"])("the build carries the licence of %s, which it bundles", (name) => {
  expect(read("dist/THIRD-PARTY-NOTICES.txt")).toContain(read(`node_modules/${name}/LICENSE`).trim());
});

test("only a command that needs SQL Server or Oracle loads its driver", async () => {
  // A copy of the build finds these decoys before the real drivers, from any thread or child process.
  const home = makeHome();
  const loaded = home.path("drivers-loaded");
  for (const path of ["dist", "templates", "package.json"])
    cpSync(join(ROOT, path), home.path("copy", path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), home.path("node_modules"), "junction");
  for (const driver of ["mssql", "tedious", "oracledb"]) {
    home.write(
      `copy/node_modules/${driver}/index.js`,
      `require("node:fs").appendFileSync(${JSON.stringify(loaded)}, "${driver} ");
      throw new Error("A decoy.");
      exports.Request = exports.TYPES = null;`,
    );
  }
  const copy = home.path("copy", PACKAGE.bin.gateway);
  const options = { cwd: home.dir, env: home.env, encoding: "utf8" } as const;
  const gateway = (...args: string[]) => spawnSync(process.execPath, [copy, ...args], options);

  home.write("gateway.yaml", `web: { port: ${await freePort()} }\nconnections: { own: { url: "sqlite:own.db" } }\n`);
  home.write("own.db", "");
  home.write("spec/jobs/job.yaml", 'job: JOB\nsteps: [{ sql: { connection: own, sql: "create table t (n)" } }]\n');
  home.write("large.txt", largeExtract("2026-03-02"));
  for (const line of [
    "init",
    "check large.txt",
    "load large.txt",
    "status",
    "export CUSTOMER -o out.txt",
    "jobs run JOB",
    "rewind CUSTOMER 2026-03-01 --yes",
    "doctor",
  ]) {
    const { status, stderr } = gateway(...line.split(" "));
    expect(status, `${line}: ${stderr}`).toBe(0);
  }
  home.drop("small.txt", "CUSTOMER", "2026-03-02", ["ID|NAME", "1|Ada"]);
  const serving = startGroup(process.execPath, [copy, "serve"], options);
  await until(() => /^loaded +small/m.test(serving.output.stdout), 60_000);
  serving.child.kill("SIGTERM");
  await serving.done;
  expect(existsSync(loaded)).toBe(false);

  for (const engine of ["oracle", "mssql"]) {
    home.write("gateway.yaml", `connections: { own: { url: "${engine}://127.0.0.1:${await freePort()}/db" } }\n`);
    gateway("jobs", "run", "JOB", "--restart");
  }
  expect(readFileSync(loaded, "utf8")).toMatch(/^oracledb (mssql|tedious) /);
});

test.skipIf(process.platform === "win32")("the command runs as a program", () => {
  expect(spawnSync(join(ROOT, PACKAGE.bin.gateway), ["--version"]).status).toBe(0);
});

test("the build's compiled code is accepted, and a command runs without it too", async () => {
  const { compiledName, scriptOf } = await import(pathToFileURL(join(ROOT, "scripts/program.mjs")).href);
  const compiled = readFileSync(join(ROOT, "dist", compiledName));
  expect(scriptOf(pathToFileURL(join(ROOT, "dist/")), compiled).cachedDataRejected).toBe(false);

  const home = makeHome();
  for (const path of ["dist/gateway.js", "dist/program.js", "package.json"]) home.write(path, read(path));
  const version = () => spawnSync(process.execPath, [home.path("dist/gateway.js"), "--version"], { encoding: "utf8" });
  expect(version().stdout).toBe(`${PACKAGE.version}\n`);
  home.write(join("dist", compiledName), "Not what V8 wrote.".repeat(10));
  expect(version().stdout).toBe(`${PACKAGE.version}\n`);
});
