// What admins have set going from the page. Each runs in a process of its own, and is remembered until `serve` stops.
import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import pLimit from "p-limit";
import { faultOf } from "../../intake/fault.js";
import type { FileView } from "../file-view.js";
import type { Decider } from "../repairs/decisions.js";
import { startChild, withinGrace, type Child } from "../serve/child-process.js";
import { showLoads, type Serving } from "../serve/service.js";
import type { Outcome, PageWorker, Previewed, Work } from "./page-worker.js";

export type { Previewed, Work };

const MOST_AT_ONCE = 3;
const MOST_REMEMBERED = 100;

export interface Task {
  id: string;
  title: string;
  work: Work;
  by: Decider;
  startedAt: string;
  /** The files that it has dealt with, by id, and how it left each. */
  files: Map<number, FileView["status"]>;
  notes: string[];
  /** Null while it runs. */
  outcome: Outcome | null;
  /** Of a preview: the id of the task that carries it out. */
  confirmedAs?: string;
  done: Promise<void>;
}

export type Tasks = ReturnType<typeof startTasks>;

async function removeUploads(work: Work): Promise<void> {
  await Promise.allSettled(("uploads" in work ? (work.uploads ?? []) : []).map(({ path }) => rm(path)));
}

/** `onEnd` is called just before a task shows its outcome. */
export function startTasks(serving: Serving, onEnd: () => void) {
  const tasks = new Map<string, Task>();
  const children = new Set<Child<PageWorker>>();
  const limited = pLimit(MOST_AT_ONCE);
  const running = () => [...tasks.values()].filter(({ outcome }) => outcome === null);

  async function run(task: Omit<Task, "done">): Promise<Outcome> {
    const loads = showLoads(serving);
    const child = startChild<PageWorker>("./page-worker.js", "did this work", {
      onNote: (note) => task.notes.push(note),
      onFile(file) {
        task.files.set(file.id!, file.status);
        serving.onFile(file);
      },
      onProgress: loads.onProgress,
    });
    children.add(child);
    let outcome: Outcome | undefined;
    try {
      return (outcome = await child.calls.perform(serving.current().home, task.work, task.by));
    } finally {
      await child.stop();
      children.delete(child);
      loads.clear();
      // A preview's uploads wait for its answer.
      if (!outcome?.preview) await removeUploads(task.work);
    }
  }

  return {
    start(title: string, work: Work, by: Decider): Task {
      const task: Task = {
        id: randomBytes(6).toString("hex"),
        title,
        work,
        by,
        startedAt: new Date().toISOString(),
        files: new Map(),
        notes: [],
        outcome: null,
        done: limited(() => run(task))
          .catch((error): Outcome => ({ faults: [faultOf(error)], ended: "failed" }))
          .finally(onEnd)
          .then((outcome) => void (task.outcome = outcome)),
      };
      const ended = [...tasks.values()].filter(({ outcome }) => outcome !== null);
      for (const { id, work, confirmedAs } of ended.slice(0, -MOST_REMEMBERED)) {
        tasks.delete(id);
        if (!confirmedAs) void removeUploads(work);
      }
      tasks.set(task.id, task);
      return task;
    },
    find: (id: string) => tasks.get(id),
    /** For a task whose result nobody will come back for. */
    forget: ({ id }: Task) => void tasks.delete(id),
    running,
    async stop(): Promise<void> {
      limited.clearQueue();
      await withinGrace(Promise.all(running().map(({ done }) => done)));
      await Promise.all([...children].map((child) => child.stop()));
    },
  };
}
