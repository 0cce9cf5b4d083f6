// What a file changed, or would change, against a plain comparison of two sets of rows.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { changes } from "../../src/operations/changes/changes.js";
import { openHome } from "../../src/operations/home.js";
import { homeOn } from "../conformance/support.js";
import { makeHome, stamped, type TestHome } from "../support/home.js";
import { propertyRuns } from "../support/property.js";
import { describeTargets } from "../support/targets.js";

const spec = (more = "mode: snapshot\nkey: [ID]") => ({
  "spec/item.yaml": `entity: ITEM\ndue: never\ncolumns: { ID: integer, NAME: text, PRICE: { type: decimal, scale: 2 } }\n${more}\n`,
});
const send = (home: TestHome, date: string, rows: string[], feed = "ITEM") =>
  home.gateway(
    "load",
    home.write(`sent/${date.replace("#", "-")}.txt`, stamped(feed, `2026-03-${date}`, ["ID|NAME|PRICE", ...rows])),
  ).json[0];
const many = (count: number) => Array.from({ length: count }, (_, at) => `${at + 1}|n|1.5`);

describeTargets("changes", (target) => {
  it("shows a mass deletion before it is approved, and the same once it has loaded", async () => {
    const home = await homeOn(target, spec());
    send(home, "01", many(40));
    expect(send(home, "02", ["1|=1+1|1.50", "2|n|2", "3||1.5", ...many(8).slice(3), "41|new|0"]).status).toBe(
      "quarantined",
    );
    const expected = {
      against: { file: "01.txt", date: "2026-03-01" },
      counts: { inserted: 1, updated: 3, deleted: 32 },
      inserted: [{ ID: "41" }],
      deleted: many(28)
        .slice(8)
        .map((row) => ({ ID: row.split("|")[0] })),
      columns: [
        { column: "NAME", count: 2, examples: [{ key: { ID: "1" }, from: "n", to: "=1+1" }, { to: null }] },
        { column: "PRICE", count: 1, examples: [{ key: { ID: "2" }, from: "1.50", to: "2.00" }] },
      ],
    };
    expect(home.gateway("changes", "2", "-o", home.path("all.csv")).json).toMatchObject([
      { ...expected, hasLoaded: false },
    ]);
    const written = readFileSync(home.path("all.csv"), "utf8").trim().split("\n");
    expect(written).toHaveLength(1 + 1 + 2 * 3 + 32);
    expect(written).toEqual(
      expect.arrayContaining(["updated from,PRICE,2,n,1.50", "updated to,PRICE,2,n,2.00", "deleted,,40,n,1.50"]),
    );

    const { stdout } = home.exec(["approve", "2"]);
    expect(stdout).toContain(
      "02.txt would insert 1, update 3 and delete 32 rows of ITEM, compared with 01.txt (2026-03-01).",
    );
    expect(stdout).toMatch(/Deleted:\n +ID 9\n/);
    send(home, "03", many(9));
    expect(home.gateway("changes", "2").json).toMatchObject([{ ...expected, hasLoaded: true }]);
  });

  it("compares a replacement with the file that it would replace", async () => {
    const home = await homeOn(target, spec("mode: delta\nkey: [ID]\nsources: [X, Y]"));
    send(home, "01", ["1|other|9", "2|other|9"], "ITEM@Y");
    for (const [date, rows] of [
      ["01", ["1|a|1", "2|a|1"]],
      ["02", ["1|b|1", "3|b|1"]],
      ["03", ["1|c|1", "2|c|1"]],
    ] as const)
      send(home, date, [...rows], "ITEM@X");
    const { id } = send(home, "02", ["2|z|1", "3|b|1"], "ITEM@X");
    expect(home.gateway("changes", String(id)).json).toMatchObject([
      {
        counts: { inserted: 0, updated: 2, deleted: 0 },
        columns: [
          {
            column: "NAME",
            examples: [
              { from: "b", to: "a" },
              { from: "a", to: "z" },
            ],
          },
        ],
      },
    ]);
  });
});

it("says why it cannot tell, and leaves rejected rows out", () => {
  const home = makeHome(spec());
  send(home, "01", ["1|a|1", "2|a|x"]);
  expect(home.exec(["changes", "1"]).stdout).toContain("would insert 1 row of ITEM. That leaves out 1 rejected row.");
  home.gateway(
    "load",
    home.write("cut.txt", stamped("ITEM", "2026-03-01", ["ID|NAME|PRICE", ...many(3)]).slice(0, -8)),
  );
  expect(home.gateway("changes", "2")).toMatchObject({ status: 2, stderr: expect.stringContaining("cannot be told") });
});

const MODES = {
  snapshot: "mode: snapshot\nkey: [ID]\nmaxDeleted: 100%",
  delta: "mode: delta\nkey: [ID]\ndeleteWhen: NAME = 'gone'",
  keyless: "mode: append",
};
const files = fc.uniqueArray(fc.tuple(fc.integer({ min: 1, max: 4 }), fc.constantFrom("a", "b", "gone")), {
  selector: ([id]) => id,
  minLength: 1,
});

it.each(Object.entries(MODES))(
  "agrees with a model, at any place among several files a date: %s",
  async (mode, rules) => {
    type File = [number, string][];
    function stateAfter(all: File[]): string[] {
      const rows = mode === "snapshot" ? (all.at(-1) ?? []) : mode === "delta" ? [...new Map(all.flat())] : all.flat();
      return rows.filter(([, name]) => mode !== "delta" || name !== "gone").map((row) => row.join());
    }
    function countsBetween(before: string[], after: string[]) {
      const goes = [...before];
      const comes = after.filter((row) => !goes.includes(row) || !goes.splice(goes.indexOf(row), 1));
      const updated = mode === "keyless" ? 0 : comes.filter((row) => goes.some((old) => old[0] === row[0])).length;
      return { inserted: comes.length - updated, updated, deleted: goes.length - updated };
    }
    const SLOTS = ["01#1", "01#2", "02#1", "02#2", "02#3", "03#1"];

    await fc.assert(
      fc.asyncProperty(fc.array(files, { minLength: 7, maxLength: 7 }), fc.nat(5), async ([other, ...sent], place) => {
        const home = makeHome(spec(`${rules}\nsequence: daily`));
        // The price tells keyless files apart, which would otherwise be taken for repeats.
        const textOf = (file: File, at: number, padding: string) =>
          stamped("ITEM", `2026-03-${SLOTS[at]}`, [
            "ID|NAME|PRICE",
            ...file.map(([id, name]) => `${id}|${name}|${padding}1`),
          ]);
        home.gateway("load", ...sent.map((file, at) => home.write(`${at}.txt`, textOf(file, at, "0".repeat(at)))));
        home.gateway("load", home.write("other.txt", textOf(other!, place, "0".repeat(9))));

        const opened = openHome(home.dir);
        const [earlier, own] = [sent.slice(0, place), sent.slice(0, place + 1)];
        expect((await changes(opened, place + 1)).counts).toEqual(countsBetween(stateAfter(earlier), stateAfter(own)));
        expect((await changes(opened, 7)).counts).toEqual(
          countsBetween(stateAfter(own), stateAfter([...earlier, other!])),
        );
      }),
      propertyRuns(8),
    );
  },
);
