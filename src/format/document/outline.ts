// Which names a document has, and where. It shows where the records lie, or why none was found.
import type { DocumentFormat } from "../../spec/document-path.js";
import { MOST_DEPTH, tooDeep } from "./faults.js";
import { copyOf } from "./places.js";
import type { Listener, Name } from "./syntax.js";

export interface Branch {
  name: string;
  parent: Branch | null;
  /** In the order in which they first came. */
  children: Map<string, Branch>;
  /** How often it came. Each item of an array counts, and the array does not. */
  count: number;
  /** How often it had a value of its own that is not empty. */
  filled: number;
  /** Whether it was ever an object, or held elements. */
  isNested: boolean;
  /** Whether it is an array, or came twice in one parent. */
  repeats: boolean;
  /** The parent's count when it last came. */
  lastIn: number;
  /** For the top: whether a file had several objects there, one after another. */
  isLines?: boolean;
}

/** A value that is open. Its branch is null where it lies beyond the limits. */
interface Frame {
  branch: Branch | null;
  /** A `row` is an array within an array, whose items are named by their index. */
  kind: "single" | "list" | "row";
  items: number;
}

const MOST_BRANCHES = 20_000;
const LONGEST_NAME = 500;

function newBranch(name: string, parent: Branch | null): Branch {
  return { name, parent, children: new Map(), count: 0, filled: 0, isNested: false, repeats: false, lastIn: -1 };
}

export function namesTo(branch: Branch): string[] {
  return branch.parent ? [...namesTo(branch.parent), branch.name] : [];
}

export function createOutline(): Listener & { top: Branch; nextDocument(): void } {
  const top = newBranch("", null);
  const frames: Frame[] = [];
  let [branches, topValues] = [0, 0];

  function childOf(parent: Branch | null, name: string): Branch | null {
    if (parent && !parent.children.has(name) && name.length < LONGEST_NAME && branches++ < MOST_BRANCHES) {
      const branch = newBranch(copyOf(name), parent);
      parent.children.set(branch.name, branch);
    }
    const branch = parent?.children.get(name);
    if (!branch) return null;
    if (branch.lastIn === parent!.count) branch.repeats = true;
    branch.lastIn = parent!.count;
    return branch;
  }

  function branchFor(name: Name): Branch | null {
    const parent = frames.at(-1);
    if (!parent && name === null && topValues++ > 0) top.isLines = true;
    if (!parent) return name === null ? top : childOf(top, name);
    const index = parent.items++;
    return parent.kind === "list" ? parent.branch : childOf(parent.branch, name ?? String(index));
  }

  /** An array of objects is a list even within an array, as in `[{"page": 1}, [{…}, {…}]]`. */
  function makeList(row: Frame): void {
    if (row.branch) row.branch.count--;
    row.branch = childOf(row.branch, String(frames.at(-2)!.items - 1));
    row.kind = "list";
    if (row.branch) row.branch.repeats = true;
  }

  return {
    top,
    open(name, isArray) {
      if (frames.length >= MOST_DEPTH) throw tooDeep(null);
      const parent = frames.at(-1);
      if (!isArray && parent?.kind === "row" && parent.items === 0) makeList(parent);
      const kind = !isArray ? "single" : parent?.kind === "list" ? "row" : "list";
      const branch = branchFor(name);
      if (branch && kind === "list") branch.repeats = true;
      else if (branch) branch.count++;
      frames.push({ branch, kind, items: 0 });
    },
    value(name, text) {
      const branch = branchFor(name);
      if (branch) branch.count++;
      if (branch && text !== "") branch.filled++;
    },
    close(text) {
      const { branch, kind } = frames.pop()!;
      if (branch && text) branch.filled++;
      if (branch && text === null && kind !== "list") branch.isNested = true;
    },
    nextDocument() {
      [frames.length, topValues] = [0, 0];
      for (const root of top.children.values()) root.lastIn = -1;
    },
    broken: () => void (frames.length = 0),
  };
}

function* branchesOf(branch: Branch): Generator<Branch> {
  yield branch;
  for (const child of branch.children.values()) yield* branchesOf(child);
}

/** How many values there are that would be its columns. */
function valuesIn({ filled, children }: Branch): number {
  return [...children.values()].reduce((sum, child) => sum + (child.repeats ? 0 : valuesIn(child)), filled);
}

/**
 * Where the records may lie, the likeliest first: what repeats, by how many values it holds. In JSON, a list within
 * each of several records is taken for a detail of them. Where nothing repeats, it is what holds most values itself.
 */
export function likelyRecords(top: Branch, format: DocumentFormat): Branch[] {
  if (top.isLines) return [top];
  const holders = [...branchesOf(top)].filter(
    ({ children, parent }) => children.size > 0 && (parent || format === "json"),
  );
  const repeated = holders.filter(({ repeats }) => repeats);
  const own = ({ children }: Branch) => [...children.values()].filter((child) => child.filled > 0).length;
  if (repeated.length === 0) return holders.sort((a, b) => own(b) - own(a)).slice(0, 1);
  const isRecords = (branch: Branch) => branch.count > 1 && valuesIn(branch) > branch.count;
  const outer = new Set(repeated.filter(isRecords));
  const isDetail = ({ parent }: Branch): boolean => !!parent && (outer.has(parent) || isDetail(parent));
  const scores = new Map(repeated.map((each) => [each, format === "json" && isDetail(each) ? 0 : 1 + valuesIn(each)]));
  return repeated.sort((a, b) => scores.get(b)! - scores.get(a)!);
}
