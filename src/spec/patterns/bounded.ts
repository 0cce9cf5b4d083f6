// Matches by backtracking, as JavaScript does, but gives up after a number of steps. Counting steps, and not time,
// gives a file the same verdict on any machine and at every rebuild.
import { escapeRegExp } from "../../values/text.js";
import type { PatternNode, Repeat, Syntax } from "./syntax.js";

const STEPS = 200_000;
const STEPS_A_CHARACTER = 20;

type Task =
  | PatternNode
  | { kind: "end" }
  | { kind: "close"; index: number; from: number }
  /** A repeat has gone round `done` times, the last of them starting at `from`. */
  | { kind: "round"; repeat: Repeat; done: number; from: number };

type Tasks = { task: Task; rest: Tasks } | null;

/** One way in which the match might go on. */
interface Attempt {
  tasks: Tasks;
  at: number;
  /** By group number. */
  captured: (string | undefined)[];
}

/** The result gives undefined for a value that takes too many steps. */
export function boundedMatcher({ root, names }: Syntax): (text: string) => boolean | undefined {
  const leaves = new Map<string, RegExp>();
  let text = "";
  let stepsLeft = 0;

  /** Where a character or an anchor that starts at `at` ends, or -1. */
  function endOf(source: string, at: number): number {
    let leaf = leaves.get(source);
    if (!leaf) leaves.set(source, (leaf = new RegExp(source, "uy")));
    leaf.lastIndex = at;
    return leaf.test(text) ? leaf.lastIndex : -1;
  }

  function beforeCharacter(source: string, at: number): number {
    const start = at - ((text.codePointAt(at - 2) ?? 0) > 0xffff ? 2 : 1);
    return start >= 0 && endOf(source, start) === at ? start : -1;
  }

  function pastReference(node: PatternNode & { kind: "reference" }, { at, captured }: Attempt, backwards: boolean) {
    const wanted = captured.find((each, i) => each && (String(i) === node.group || names[i - 1] === node.group)) ?? "";
    const start = backwards ? at - wanted.length : at;
    if (start < 0 || start + wanted.length > text.length) return -1;
    stepsLeft -= wanted.length;
    const found = text.slice(start, start + wanted.length);
    const hasFlags = node.flagged("") !== "";
    const isSame = hasFlags ? new RegExp(node.flagged(escapeRegExp(wanted)), "uy").test(found) : found === wanted;
    return !isSame ? -1 : backwards ? start : start + wanted.length;
  }

  /** Does the attempt's next task, and adds each way to go on from there to `open`, with the preferred one last. */
  function step(attempt: Attempt, backwards: boolean, open: Attempt[]): unknown {
    const { at, captured } = attempt;
    const { task, rest } = attempt.tasks!;
    const moveTo = (to: number, groups = captured) => to >= 0 && open.push({ tasks: rest, at: to, captured: groups });
    const start = (first: Task, then: Tasks, groups = captured) =>
      open.push({ tasks: { task: first, rest: then }, at, captured: groups });
    switch (task.kind) {
      case "end":
        return at === text.length && moveTo(at);
      case "anchor":
        return moveTo(endOf(task.source, at));
      case "character":
        return moveTo(backwards ? beforeCharacter(task.source, at) : endOf(task.source, at));
      case "reference":
        return moveTo(pastReference(task, attempt, backwards));
      case "sequence": {
        const lastFirst = backwards ? task.items : task.items.toReversed();
        return open.push({ tasks: lastFirst.reduce<Tasks>((rest, task) => ({ task, rest }), rest), at, captured });
      }
      case "choice":
        return task.options.toReversed().forEach((option) => start(option, rest));
      case "capture":
        return start(task.body, { task: { kind: "close", index: task.index, from: at }, rest });
      case "close":
        return moveTo(at, captured.with(task.index, text.substring(task.from, at)));
      case "look": {
        const found = search({ tasks: { task: task.body, rest: null }, at, captured }, task.behind);
        return task.negated ? !found && moveTo(at) : found && moveTo(at, found.captured);
      }
      case "repeat":
        return start({ kind: "round", repeat: task, done: 0, from: -1 }, rest);
      case "round": {
        const { repeat, done, from } = task;
        // A round that is not required must take some text.
        if (done > repeat.min && at === from) return;
        if (done >= repeat.min && !repeat.lazy) moveTo(at);
        if (done < repeat.max) {
          const cleared = repeat.captures.reduce((groups, index) => groups.with(index, undefined), captured);
          start(repeat.body, { task: { kind: "round", repeat, done: done + 1, from: at }, rest }, cleared);
        }
        return done >= repeat.min && repeat.lazy && moveTo(at);
      }
    }
  }

  /** The first attempt to get through all its tasks. */
  function search(first: Attempt, backwards: boolean): Attempt | undefined {
    for (const open = [first]; open.length > 0 && --stepsLeft >= 0;) {
      const attempt = open.pop()!;
      if (attempt.tasks === null) return attempt;
      step(attempt, backwards, open);
    }
    return undefined;
  }

  const tasks: Tasks = { task: root, rest: { task: { kind: "end" }, rest: null } };
  return (value) => {
    [text, stepsLeft] = [value, STEPS + STEPS_A_CHARACTER * value.length];
    const found = search({ tasks, at: 0, captured: [undefined, ...names.map(() => undefined)] }, false);
    return stepsLeft < 0 ? undefined : found !== undefined;
  };
}
