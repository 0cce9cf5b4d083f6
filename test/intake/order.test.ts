import fc from "fast-check";
import { expect, it } from "vitest";
import { inLoadOrder, scheduleLoads } from "../../src/intake/queue.js";

const PARENTS: Record<string, string[]> = { A: [], B: [], C: ["A"], D: ["C", "D"] };
const specs: any = {
  entities: new Map(
    Object.entries(PARENTS).map(([name, parents]) => [name, { lookups: parents.map((entity) => ({ entity })) }]),
  ),
};
const areTied = (a: any, b: any) =>
  a.entity === b.entity
    ? a.source === b.source
    : PARENTS[a.entity]!.includes(b.entity) || PARENTS[b.entity]!.includes(a.entity);

const file = fc.record({
  entity: fc.constantFrom("A", "B", "C", "D"),
  source: fc.constantFrom("X", "Y"),
  date: fc.constantFrom("1", "2", "3"),
  crashes: fc.constantFrom(0, 0, 0, 0, 1),
});

it("files that load side by side keep the order of every feed and its parents", async () => {
  let widest = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(file, { maxLength: 25 }), fc.scheduler(), async (drawn, scheduler) => {
      const files = inLoadOrder(specs, drawn.map((each, id) => ({ ...each, id, bundle: null })) as any);
      const running = new Set<any>();
      const done = new Set<any>();
      await scheduler.waitFor(
        scheduleLoads(specs, files, 3, async (turn) => {
          const mustBeDone = files.slice(0, files.indexOf(turn)).filter((other) => areTied(turn, other));
          expect(mustBeDone.filter((other) => !done.has(other))).toEqual([]);
          running.add(turn);
          widest = Math.max(widest, running.size);
          if (running.size > 1) expect([...running].filter(({ crashes }) => crashes > 0)).toEqual([]);
          await scheduler.schedule(Promise.resolve());
          running.delete(turn);
          done.add(turn);
        }),
      );
      expect(done.size).toBe(files.length);
    }),
    { seed: 1, numRuns: 200 },
  );
  expect(widest).toBe(3);
});
