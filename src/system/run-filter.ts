// Runs a program from one file to another, with no shell, within limits, and leaves none of its processes behind.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, closeSync, constants, openSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { delimiter, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface Filter {
  /** The program and its arguments. */
  command: string[];
  cwd: string;
  input: string;
  output: string;
  mostMs: number;
  mostBytes: number;
}

export type FilterEnd =
  | { kind: "too slow" | "too large" }
  | { kind: "ended"; status: number | null; signal: NodeJS.Signals | null; /** Its last words. */ stderr: string };

const IS_WINDOWS = process.platform === "win32";
const STDERR_KEPT = 1000;
const STDERR_WAIT_MS = 200;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Where the program is, as the system would find it, or null if it is nowhere or cannot be run. */
export function findProgram(program: string, cwd: string): string | null {
  const folders = /[\\/]/.test(program) ? [""] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const endings = IS_WINDOWS ? ["", ".exe", ".com"] : [""];
  const canRun = (path: string) => {
    try {
      accessSync(path, constants.X_OK);
      return statSync(path).isFile();
    } catch {
      return false;
    }
  };
  return folders.flatMap((folder) => endings.map((end) => resolve(cwd, folder, program + end))).find(canRun) ?? null;
}

/** The program leads a process group, so that whatever it starts ends with it. */
async function endGroup(child: ChildProcess): Promise<void> {
  if (IS_WINDOWS && child.exitCode === null)
    await once(spawn("taskkill", ["/T", "/F", "/PID", String(child.pid)], { stdio: "ignore" }), "exit");
  try {
    if (!IS_WINDOWS) process.kill(-child.pid!, "SIGKILL");
  } catch {
    // None of them is left.
  }
}

/**
 * A group of its own hears neither Ctrl-C nor this process's death. The watcher's input closes then, and it ends the
 * group. Windows does that by itself.
 */
function watchOver({ pid }: ChildProcess): ChildProcess | null {
  if (IS_WINDOWS) return null;
  const script = `process.stdin.resume().on("end", () => process.kill(-${pid}, "SIGKILL"))`;
  const watcher = spawn(process.execPath, ["-e", script], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: {},
  });
  return watcher.on("error", () => {});
}

/** Returns whether it all fitted. */
async function save(stdout: AsyncIterable<Buffer>, { output, mostBytes }: Filter): Promise<boolean> {
  const file = await open(output, "w");
  try {
    let size = 0;
    for await (const chunk of stdout) {
      if ((size += chunk.length) > mostBytes) return false;
      await file.writeFile(chunk);
    }
    await file.sync();
    return true;
  } finally {
    await file.close();
  }
}

/** Throws if the program cannot be started, or its output cannot be written. */
export async function runFilter(filter: Filter): Promise<FilterEnd> {
  const [program, ...args] = filter.command;
  const input = openSync(filter.input, "r");
  const child = spawn(program!, args, { cwd: filter.cwd, stdio: [input, "pipe", "pipe"], detached: !IS_WINDOWS });
  closeSync(input);
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  const watcher = watchOver(child);
  const exited = once(child, "exit");
  const closed = once(child, "close");
  let stderr = "";
  child.stderr!.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-STDERR_KEPT)));
  // Node drops what a child that has ended left unread, unless something is listening by then.
  child.stdout!.on("readable", () => {});

  // The output is whole only when every process that holds it has closed it.
  const saving = save(child.stdout!, filter);
  async function finished(): Promise<FilterEnd> {
    if (!(await saving)) return { kind: "too large" };
    await exited;
    await Promise.race([closed, sleep(STDERR_WAIT_MS, 0, { ref: false })]);
    return { kind: "ended", status: child.exitCode, signal: child.signalCode, stderr };
  }
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<FilterEnd>((done) => {
    timer = setTimeout(done, Math.min(filter.mostMs, LONGEST_TIMER_MS), { kind: "too slow" });
  });
  try {
    return await Promise.race([finished(), late]);
  } finally {
    clearTimeout(timer);
    await endGroup(child);
    watcher?.kill("SIGKILL");
    child.stdout!.destroy();
    child.stderr!.destroy();
    await Promise.allSettled([saving, exited]);
  }
}
