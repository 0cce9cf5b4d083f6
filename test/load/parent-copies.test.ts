import { expect, onTestFinished, test, vi } from "vitest";
import { openHome } from "../../src/home/home.js";
import { connectToRead } from "../../src/intake/home-target.js";
import { parentCopies } from "../../src/load/parent-copies.js";
import { readVersions } from "../../src/warehouse/keys.js";
import { readShape } from "../../src/warehouse/shape.js";
import { homeOn } from "../audit/support.js";
import { describeTargets } from "../support/targets.js";

const PARENT = `entity: ITEM
mode: snapshot
key: [CODE, NO]
sources: [A, B]
due: never
columns: { CODE: text, NO: integer, NOTE: text, PRICE: { type: decimal, scale: 2 } }
`;
const rows = (from: number, day: number) =>
  Array.from({ length: 300 }, (_, i) => from + i).map(
    (id) => `é${id % 20}|${id}|${id % 3 ? `ł${from}` : ""}|${id % 5 ? 1 : day}.5`,
  );

describeTargets("a copied parent", (target) => {
  test("gives what the target gives, and one that does not fit is still read by key", async () => {
    const home = await homeOn(target, { item: PARENT });
    const names = "CODE|NO|NOTE|PRICE";
    home.load(
      ["ITEM@A", "2026-01-01", names, ...rows(0, 1)],
      ["ITEM@A", "2026-01-02", names, ...rows(9, 2)],
      ["ITEM@B", "2026-01-01", names, ...rows(200, 1)],
    );
    const db = await connectToRead(openHome(home.dir));
    onTestFinished(() => db.close());
    const parent = (await readShape(db, "ods", "ITEM"))!.spec;
    const keys = Array.from({ length: 6000 }, (_, i) => [`é${i % 20}`, String(i % 610)]);
    const stream = vi.spyOn(db, "stream");
    const byKey = (versions: (string | null)[][]) =>
      versions.toSorted((a, b) => Number(a[0]) - Number(b[0])).map((version) => JSON.stringify(version));
    const sourcesOf = (versions: string[]) => versions.map((version) => version.slice(-4));

    for (const at of ["latest", "always", { date: "2026-01-01" }] as const) {
      const wanted = { parent, sources: ["B", "A"], reads: parent.columns.slice(2), at };
      const expected = byKey(await readVersions(db, wanted, keys));
      expect(expected.length).toBeGreaterThan(2000);
      for (const [bytes, fits] of [
        [2 ** 20, true],
        [15_000, false],
      ] as const) {
        const read = parentCopies(bytes);
        await read(db, wanted, keys);
        stream.mockClear();
        const found = byKey(await read(db, wanted, keys));
        expect(found.toSorted()).toEqual(expected.toSorted());
        expect(sourcesOf(found)).toEqual(sourcesOf(expected));
        expect(stream.mock.calls.length === 0).toBe(fits);
      }
    }
  });
});
