// Whole processes, timed from outside.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const GATEWAY = join(import.meta.dirname, "../dist/gateway.js");
const REPORT_USAGE =
  'data:text/javascript,import {isMainThread} from "node:worker_threads"; import {writeSync} from "node:fs";' +
  'if (isMainThread) process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())))';

export function timed(command, args, { input, status = 0, ...options } = {}) {
  // So that one process does not pay for what another left unwritten.
  spawnSync("sync");
  const start = performance.now();
  const result = spawnSync(command, args, {
    input,
    encoding: "utf8",
    stdio: Array(4).fill("pipe"),
    maxBuffer: 2 ** 30,
    ...options,
  });
  const seconds = (performance.now() - start) / 1000;
  assert.equal(result.status, status, `${command} ${args.join(" ")}: ${result.error ?? result.stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(result.output[3] || "{}");
  const processorSeconds = (userCPUTime + systemCPUTime) / 1e6;
  return { seconds, processorSeconds, stdout: result.stdout, megabytes: maxRSS / 1024 };
}

export const isInstalled = (command) => !spawnSync(command, ["--version"]).error;

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const medianSeconds = (runs, run) => median(Array.from({ length: runs }, () => run().seconds));

export async function inScratch(work) {
  const folder = mkdtempSync(join(tmpdir(), "gateway-bench-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function makeHome(dir, specs, targetUrl) {
  for (const folder of ["spec", "inbox"]) mkdirSync(join(dir, folder), { recursive: true });
  specs.forEach((spec, i) => writeFileSync(join(dir, "spec", `${i}.yaml`), spec));
  if (targetUrl) writeFileSync(join(dir, "gateway.yaml"), `target: { url: "${targetUrl}" }\n`);
  const call = (args, options) =>
    timed(process.execPath, ["--import", REPORT_USAGE, GATEWAY, "--home", dir, ...args], options);
  return {
    dir,
    call,
    /** Drops a file, times `gateway run`, and checks its counts. */
    load({ path, counts = {} }, status = 0) {
      copyFileSync(path, join(dir, "inbox", "extract.txt"));
      const run = call(["run", "--json"], { status });
      const file = JSON.parse(run.stdout);
      assert.equal(file.status, status === 0 ? "loaded" : "quarantined");
      for (const [name, count] of Object.entries(counts)) assert.equal(file.counts[name], count, name);
      return { ...run, id: file.id };
    },
    count: (table) => JSON.parse(call(["query", "--json", `select count(*) as n from ${table}`]).stdout).n,
  };
}

/** Prints a Markdown table, a row at a time, as the figures come. */
export function table(title, headings) {
  const print = (cells) => console.log(`| ${cells.join(" | ")} |`);
  console.log(`\n### ${title}\n`);
  print(headings);
  print(headings.map(() => "---"));
  return (...cells) => print(cells);
}

export const inSeconds = (seconds) => `${seconds.toFixed(2)} s`;
export const times = (ratio) => `${ratio.toFixed(1)}x`;
export const inMegabytes = (megabytes) => `${Math.round(megabytes)} MB`;
