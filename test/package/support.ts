import { spawn, type SpawnOptions } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { GATEWAY, stamped } from "../support/home.js";

export const ROOT = join(import.meta.dirname, "../..");
export const PACKAGE = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** A PATH on which `gateway` is the built command, by way of this folder. */
export function pathWithGateway(folder: string): string {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "gateway"), `#!/bin/sh\nexec "${process.execPath}" "${GATEWAY}" "$@"\n`, { mode: 0o755 });
  return `${folder}${delimiter}${process.env.PATH}`;
}

/** Starts a program in a process group of its own, which goes when the test ends. */
export function startGroup(command: string, args: string[], options: SpawnOptions) {
  const child = spawn(command, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const done = new Promise<number | null>((resolve) => child.on("close", resolve));

  /** False if no process of the group is left. */
  function signalGroup(signal: NodeJS.Signals | 0): boolean {
    try {
      return process.kill(-child.pid!, signal);
    } catch {
      return false;
    }
  }
  onTestFinished(() => void signalGroup("SIGKILL"));
  return { child, output, done, signalGroup };
}

export const LARGE_ROWS = 45_000;

/** An extract for `CUSTOMER_SPEC` that is large enough to be judged and imported on threads. */
export function largeExtract(date: string): string {
  const rows = Array.from({ length: LARGE_ROWS }, (_, id) => `${id}|${"name ".repeat(40)}${id}`);
  return stamped("CUSTOMER", date, ["ID|NAME", ...rows]);
}
