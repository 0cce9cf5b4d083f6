import { deserialize, serialize } from "node:v8";
import type { Problem, ProblemGroup } from "../../values/problem.js";
import { piecesOf, Spool } from "../spool.js";
import { countInGroup, type BatchProblems, type Wanted } from "./batch-problems.js";

const BUDGET_BYTES = 4 * 2 ** 20;

/** A file's row problems: the first for the report, all of them counted, and all on disk while it may still load. */
export class ProblemLog {
  rejected = 0;
  keyless = 0;
  warned = 0;
  readonly #groups = new Map<string, ProblemGroup>();
  readonly #listed: Problem[] = [];
  readonly #spool: Spool;
  readonly #most: number;
  readonly #mayLoad: (log: ProblemLog) => boolean;
  readonly #room: Wanted["room"];

  constructor(folder: string, most: number, mayLoad: (log: ProblemLog) => boolean) {
    this.#spool = new Spool(folder, BUDGET_BYTES);
    this.#most = most;
    this.#mayLoad = mayLoad;
    this.#room = { reject: most, warn: most };
  }

  wanted(): Wanted {
    return { room: { ...this.#room }, all: this.#mayLoad(this) };
  }

  add({ groups, problems, records, rejected, keyless, warned }: BatchProblems): void {
    this.rejected += rejected;
    this.keyless += keyless;
    this.warned += warned;
    for (const group of groups) countInGroup(this.#groups, group);
    for (const problem of problems) {
      const level = problem.level ?? "reject";
      if (this.#room[level] === 0) continue;
      this.#room[level]--;
      this.#listed.push(problem);
    }
    if (problems.length > 0 && this.#mayLoad(this)) this.#spool.append(serialize({ problems, records }));
  }

  /** Makes room for problems that are found in a second reading, and so may come before those listed. */
  rewind(): void {
    this.#room.reject = this.#most;
  }

  /** Rejections come first, so that warnings never crowd out the reason for a quarantine. */
  listed(): Problem[] {
    const rank = (problem: Problem) => (problem.level === "warn" ? 1 : 0);
    return this.#listed.toSorted((a, b) => rank(a) - rank(b) || a.line! - b.line!).slice(0, this.#most);
  }

  groups(): ProblemGroup[] {
    return [...this.#groups.values()].sort(
      (a, b) => Number(a.level === "warn") - Number(b.level === "warn") || b.count - a.count,
    );
  }

  /** Every problem, with its whole record. */
  *all(): Generator<Problem> {
    for (const piece of piecesOf(this.#spool.contents)) {
      const { problems, records } = deserialize(piece) as Pick<BatchProblems, "problems" | "records">;
      for (const problem of problems) yield { ...problem, record: records.get(problem.line!) ?? problem.record };
    }
  }

  close(): void {
    this.#spool.close();
  }
}
