// A home in a temporary folder, driven through the built command as an admin would drive it.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { runWarm, startWarm, type Ended } from "./warm-commands.js";

export const GATEWAY = join(import.meta.dirname, "../../dist/gateway.js");
const IN_PROCESSES = !!process.env.GATEWAY_TEST_PROCESSES;

/** The environment in which a command kills itself at a step, or lists its steps. See kill-at.mjs. */
export function killing(settings: { KILL_AT: string } | { LIST_STEPS: string }): NodeJS.ProcessEnv {
  return { ...settings, NODE_OPTIONS: `--import ${new URL("./kill-at.mjs", import.meta.url)}` };
}

export const CUSTOMER_SPEC = `entity: CUSTOMER
mode: snapshot
key: [ID]
due: never
columns:
  ID: integer
  NAME: text
`;

export interface Result extends Ended {
  /** Standard output, an object a line. Empty without `--json`. */
  json: any[];
}

export interface Running {
  child: ChildProcess;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  done: Promise<Result>;
}

/** An extract with a true count and hash. `lines` starts with the column-name row. */
export function stamped(feed: string, date: string, lines: string[]): string {
  const body = lines.map((line) => `${line}\n`).join("");
  return `${feed}|${date}|${lines.length - 1}|${createHash("sha256").update(body).digest("hex")}\n${body}`;
}

/** Each file's status, by its name. */
export function statuses({ json }: Result): Record<string, string> {
  return Object.fromEntries(json.map(({ file, status }) => [file, status]));
}

/** Polls until `probe` gives something true, and returns that. */
export async function until<T>(probe: () => T | Promise<T>, timeoutMs = 30_000): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(20)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Still not true after ${timeoutMs} ms: ${probe}`);
}

export type TestHome = ReturnType<typeof makeHome>;

/** Call it inside a test: the home, and any command still running, go when the test ends. `files` are by path. */
export function makeHome(files: Record<string, string> = { "spec/customer.yaml": CUSTOMER_SPEC }) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "gateway-test-")));
  const dir = join(root, "home");
  const env: NodeJS.ProcessEnv = { ...process.env, GATEWAY_HOME: dir, GATEWAY_KEY_FILE: join(root, "key") };
  // Node reads these certificates at every start, which is a sixth of a small command.
  delete env.NODE_EXTRA_CA_CERTS;
  const started: Running[] = [];
  onTestFinished(async () => {
    for (const { child } of started) child.kill("SIGKILL");
    await Promise.allSettled(started.map(({ done }) => done));
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  const path = (...parts: string[]) => join(dir, ...parts);

  function write(name: string, content: string | Uint8Array): string {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
    return path(name);
  }

  function resultOf(args: string[], { status, stdout, stderr }: Ended): Result {
    const lines = args.includes("--json") ? stdout.split("\n").slice(0, -1) : [];
    return { status, stdout, stderr, json: lines.map((line) => JSON.parse(line)) };
  }

  /** Runs exactly these arguments in a process, and waits. */
  function exec(args: string[], options: { input?: string | Uint8Array; env?: NodeJS.ProcessEnv } = {}): Result {
    const ended = spawnSync(process.execPath, [GATEWAY, ...args], {
      cwd: dir,
      env: { ...env, ...options.env },
      input: options.input ?? "",
      encoding: "utf8",
      maxBuffer: 2 ** 28,
      timeout: 100_000,
    });
    return resultOf(args, ended);
  }

  /** Runs exactly these arguments without waiting, so that servers in the test's own process can answer. */
  function start(args: string[], options: { input?: string; env?: NodeJS.ProcessEnv; script?: string } = {}): Running {
    const child = spawn(process.execPath, [options.script ?? GATEWAY, ...args], {
      cwd: dir,
      env: { ...env, ...options.env },
    });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    child.stdin.end(options.input);
    const closed = new Promise<number | null>((resolve) => child.on("close", resolve));
    const running = { child, output, done: closed.then((status) => resultOf(args, { status, ...output })) };
    started.push(running);
    return running;
  }

  /** Runs a command with `--json`: in a thread, unless GATEWAY_TEST_PROCESSES is set. */
  function gateway(...words: string[]): Result {
    const args = ["--json", ...words];
    return IN_PROCESSES ? exec(args) : resultOf(args, runWarm(args, env, dir));
  }

  /** The same, while servers in the test's own process go on answering. Give it no relative path. */
  async function call(...words: string[]): Promise<Result> {
    const args = ["--json", ...words];
    return IN_PROCESSES ? start(args).done : resultOf(args, await startWarm(args, env));
  }

  for (const folder of ["spec", "inbox"]) mkdirSync(path(folder), { recursive: true });
  for (const [name, content] of Object.entries(files)) write(name, content);

  return {
    dir,
    env,
    path,
    write,
    exec,
    start,
    gateway,
    call,
    /** Puts a stamped file in the inbox. */
    drop: (name: string, feed: string, date: string, lines: string[]) =>
      write(join("inbox", name), stamped(feed, date, lines)),
    /** The rows of a query that must succeed. */
    query(sql: string): any[] {
      const result = gateway("query", sql);
      if (result.status !== 0) throw new Error(result.stderr);
      return result.json;
    },
    /** Every file under one of the home's folders, relative to the home. */
    list: (folder: string) =>
      readdirSync(path(folder), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => relative(dir, join(entry.parentPath, entry.name)))
        .sort(),
  };
}
