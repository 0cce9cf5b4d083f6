// Runs the built command in threads that outlive it. A new process spends most of a small command in starting Node and
// loading packages, and a thread does that once. The command's own modules start afresh each time.
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from "node:worker_threads";

export interface Ended {
  status: number | null;
  stdout: string;
  stderr: string;
}

const TIME_LIMIT_MS = 100_000;
const idle: Worker[] = [];

function send(args: string[], env: NodeJS.ProcessEnv) {
  const thread = idle.pop() ?? new Worker(new URL("./warm-thread.mjs", import.meta.url), { execArgv: [] });
  thread.unref();
  const { port1: answers, port2: port } = new MessageChannel();
  const isDone = new Int32Array(new SharedArrayBuffer(4));
  thread.postMessage({ args, env, folder: process.cwd(), port, isDone }, [port]);
  return { thread, answers, isDone };
}

function finish(thread: Worker, answers: MessagePort, ended: Ended): Ended {
  idle.push(thread);
  answers.close();
  return ended;
}

export function runWarm(args: string[], env: NodeJS.ProcessEnv, folder: string): Ended {
  const before = process.cwd();
  process.chdir(folder);
  const { thread, answers, isDone } = send(args, env);
  const isLate = Atomics.wait(isDone, 0, 0, TIME_LIMIT_MS) === "timed-out";
  process.chdir(before);
  if (isLate) throw new Error(`"gateway ${args.join(" ")}" has not ended.`);
  return finish(thread, answers, receiveMessageOnPort(answers)!.message);
}

/** Leaves this thread free. Threads share their current folder, so that is not the home. */
export function startWarm(args: string[], env: NodeJS.ProcessEnv): Promise<Ended> {
  const { thread, answers } = send(args, env);
  return new Promise((resolve) => answers.once("message", (ended) => resolve(finish(thread, answers, ended))));
}
