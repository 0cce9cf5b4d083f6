import type { Problem, ProblemGroup } from "./problem.js";

export type ListedGroup = ProblemGroup & { listed: Problem[] };

/** Like problems together, in the order of their first ones, which puts faults of the whole file first. */
export function groupsOf({ problems, groups }: { problems: Problem[]; groups: ProblemGroup[] }): ListedGroup[] {
  const keyOf = ({ code, column, cause, level }: Problem | ProblemGroup) =>
    JSON.stringify([code, column, cause ?? null, level ?? "reject"]);
  const all = new Map<string, ListedGroup>();
  for (const problem of problems) {
    const { code, column, cause = null, level = "reject" } = problem;
    const group = all.get(keyOf(problem)) ?? { code, column, cause, level, count: 0, listed: [] };
    group.count = group.listed.push(problem);
    all.set(keyOf(problem), group);
  }
  for (const group of groups) all.set(keyOf(group), { ...group, listed: all.get(keyOf(group))?.listed ?? [] });
  return [...all.values()];
}
