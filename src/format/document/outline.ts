// Which names a document has, and where. It shows where the records lie, or why none was found.
import { copyOf } from "./places.js";
import type { Listener, Name } from "./syntax.js";

export interface Branch {
  name: string;
  parent: Branch | null;
  children: Map<string, Branch>;
  /** How often it came. Each item of an array counts, and the array does not. */
  count: number;
  /** How often it had a value of its own that is not empty. */
  filled: number;
  /** Whether it is an array, or came twice in one parent. */
  repeats: boolean;
  /** For an array within an array, whose items are named by their index: the most that it had. */
  isRow: boolean;
  /** The parent's count when it last came. */
  lastIn: number;
}

const MOST_BRANCHES = 20_000;
const LONGEST_NAME = 500;

function newBranch(name: string, parent: Branch | null): Branch {
  return { name, parent, children: new Map(), count: 0, filled: 0, repeats: false, isRow: false, lastIn: -1 };
}

export function namesTo(branch: Branch): string[] {
  return branch.parent ? [...namesTo(branch.parent), branch.name] : [];
}

export function* branchesOf(branch: Branch): Generator<Branch> {
  yield branch;
  for (const child of branch.children.values()) yield* branchesOf(child);
}

export function createOutline(): Listener & { top: Branch } {
  const top = newBranch("", null);
  /** Null for what lies beyond the limits. `items` counts those of a row. */
  const open: { branch: Branch | null; isList: boolean; items: number }[] = [];
  let branches = 0;

  function branchFor(name: Name): Branch | null {
    const parent = open.at(-1);
    if (!parent?.branch && (parent || name === null)) return parent ? null : top;
    if (parent?.isList) return parent.branch;
    const within = parent?.branch ?? top;
    const key = name ?? String(parent!.items++);
    if (!within.children.has(key) && key.length < LONGEST_NAME && branches++ < MOST_BRANCHES) {
      const branch = newBranch(copyOf(key), within);
      within.children.set(branch.name, branch);
    }
    const branch = within.children.get(key);
    if (!branch) return null;
    if (branch.lastIn === within.count) branch.repeats = true;
    branch.lastIn = within.count;
    return branch;
  }

  return {
    top,
    open(name, isArray) {
      const isRow = isArray && (open.at(-1)?.isList ?? false);
      const isList = isArray && !isRow;
      const branch = branchFor(name);
      if (branch && isList) branch.repeats = true;
      else if (branch) branch.count++;
      if (branch && isRow) branch.isRow = true;
      open.push({ branch, isList, items: 0 });
    },
    value(name, text) {
      const branch = branchFor(name);
      if (branch) branch.count++;
      if (branch && text !== "") branch.filled++;
    },
    close(text) {
      const { branch } = open.pop()!;
      if (branch && text) branch.filled++;
    },
    broken: () => void (open.length = 0),
  };
}

/** The likeliest place of the records: the first that repeats with the most values in it. */
export function likelyRecords(top: Branch): Branch | null {
  const valuesIn = (branch: Branch): number =>
    [...branch.children.values()].reduce((sum, child) => sum + (child.repeats ? 0 : child.count + valuesIn(child)), 0);
  const holders = [...branchesOf(top)].filter(({ children }) => children.size > 0);
  const repeated = holders.filter((branch) => branch.repeats || branch.count > 1);
  const outermost = repeated.filter((branch) => branch.repeats || branch === top);
  const own = (branch: Branch) => [...branch.children.values()].filter((child) => child.filled > 0).length;
  const [candidates, score] = outermost.length > 0 ? [outermost, valuesIn] : [holders, own];
  return candidates.reduce<Branch | null>((best, each) => (best && score(best) >= score(each) ? best : each), null);
}
