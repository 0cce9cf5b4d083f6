// What version 0.1.0 stored opens whole, and goes on.
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { isPassword } from "../../src/creds/password.js";
import { credentialOf } from "../../src/creds/store.js";
import { statement } from "../../src/control/control.js";
import { day, makeRig, named, textOf, type Rig, type Sent } from "../repair/support.js";
import { book, relationships } from "../format/workbook/support.js";
import { makeHome } from "../support/home.js";
import { hasReleased, releasedGateway } from "../support/released.js";
import { describeTargets } from "../support/targets.js";

const SPECS = {
  item: "entity: ITEM\nmode: snapshot\nkey: [CODE]\nid: ITEM_ID\ndue: never\ncolumns: { CODE: text, PRICE: { type: decimal, scale: 2 } }\n",
  sale: `entity: SALE\nmode: delta\nkey: [NO]\nsources: [A, B]\ndue: never\ncolumns: { NO: integer, CODE: text }
lookups: { item: { entity: ITEM, on: { CODE: CODE } } }
derive: { ITEM_ID: { type: integer, from: item.ITEM_ID }, PRICE: { type: decimal, scale: 2, from: item.PRICE } }\n`,
};
const TABLES = ["ods.sale_history", "imp.sale"];
const ROWS = 21_000;

/** Enough rows for a packed baseline. Each day one key leaves, one comes, and one in a hundred has another price. */
function items(n: number, rise = n): Sent {
  const rows = Array.from({ length: ROWS }, (_, i) => `K${i + n}|${(i + n) % 100 === 50 ? rise : 1}.50`);
  return [`item${n}`, "ITEM", n, ["CODE|PRICE", ...rows]];
}
const sales = (n: number): Sent[] =>
  ["A", "B"].map((source) => [`sale${n}${source}`, `SALE@${source}`, n, ["NO|CODE", `${n}|K50`, "0|K150"]]);

/** The large tables by their figures, which cover every column. */
async function stateOf(rig: Rig) {
  const figures = "count(*) as n, count(distinct code) as codes, sum(price * _line) as weighted";
  return {
    ...(await rig.state(...TABLES)),
    history: await rig.rows(`select _valid_from, _valid_to, ${figures}, sum(item_id * _line) as ids
      from ods.item_history group by 1, 2 order by 1, coalesce(_valid_to, _valid_from), 3`),
    imported: await rig.rows(`select ${figures} from imp.item`),
  };
}

describeTargets(
  "a home that version 0.1.0 stored",
  (target) => {
    test.skipIf(!hasReleased)("opens whole, and goes on to load, replace and rebuild", async () => {
      const rig = await makeRig(target, SPECS);
      async function released(args: string[], input?: string): Promise<void> {
        const { status, stderr } = await rig.start(args, { script: releasedGateway(), input }).done;
        expect(status, stderr).toBe(0);
      }
      const stored = [items(1), items(2), items(4), ...[1, 2, 3, 4].flatMap(sales)];
      await released(["skip", "ITEM", day(3), "--reason", "holiday"]);
      await released(["load", ...stored.map((file) => rig.write(`../sent/${file[0]}`, textOf(file)))]);
      await released(["users", "add", "ada", "--role", "admin"], "a long enough password");
      await released(["creds", "set", "proxy", "--user", "svc"], "its secret");

      const agrees = () =>
        expect(rig.gateway("reconcile").json).toMatchObject([{ status: "agrees" }, { status: "agrees" }]);
      agrees();
      expect(rig.gateway("status").json.map(({ lastDate }) => lastDate)).toEqual(Array(3).fill(day(4)));
      const { hash } = statement<{ hash: string }>(rig.open(), "SELECT hash FROM users WHERE name = 'ada'").get()!;
      expect(await isPassword("a long enough password", hash)).toBe(true);
      vi.stubEnv("GATEWAY_KEY_FILE", rig.env.GATEWAY_KEY_FILE);
      expect(credentialOf(rig.open(), "proxy")).toMatchObject({ user: "svc", secret: "its secret" });

      async function expectSameAsNewHome(files: Sent[]): Promise<void> {
        const fresh = await makeRig(target, SPECS);
        await fresh.skip("ITEM", day(3));
        await fresh.send(...files);
        expect(await stateOf(rig)).toEqual(await stateOf(fresh));
        agrees();
      }
      const later = [items(5), items(6), ...sales(5)];
      expect((await rig.send(...later)).views[0].counts).toMatchObject({ inserted: 1, updated: 210, deleted: 1 });
      await expectSameAsNewHome([...stored, ...later]);

      const fix = named("fix", items(2, 9));
      await rig.send(fix);
      expect((await rig.replace("fix")).files).toMatchObject({ item2: "replaced", fix: "loaded", sale5B: "loaded" });
      const replaced = await stateOf(rig);
      expect((await rig.rebuild("ITEM")).faults).toBe("");
      expect(await stateOf(rig)).toEqual(replaced);
      await expectSameAsNewHome([...stored.filter(([name]) => name !== "item2"), fix, ...later]);
    });

    const RATE = "entity: RATE\nmode: snapshot\nkey: [CODE]\ndue: never\ncolumns: { CODE: text, V: integer }\n";
    const rates = (date: string, ...rows: string[]): Sent => [date, "RATE", date, ["CODE|V", ...rows]];

    /** It has loaded two dates, and sent the changes of the second. */
    async function storedRates(): Promise<Rig> {
      const rig = await makeRig(target, { rate: RATE });
      const files = [rates(day(1), "a|1", "b|1"), rates(day(2), "a|2", "b|1")];
      for (const file of files) rig.write(`../sent/${file[0]}`, textOf(file));
      rig.write("out/.keep", "");
      for (const args of [
        ["load", ...files.map(([name]) => `../sent/${name}`)],
        ["export", "RATE", "--changes", "-o", "out"],
      ])
        expect(await rig.start(args, { script: releasedGateway() }).done).toMatchObject({ status: 0 });
      return rig;
    }

    test.skipIf(!hasReleased).each(["none", "daily"])(
      "answers before its first load, with sequence: %s",
      async (kind) => {
        const rig = await storedRates();
        rig.write("spec/rate.yaml", `${RATE}sequence: ${kind}\n`);
        rig.write("next", textOf(rates(`${day(3)}${kind === "none" ? "" : "#1"}`, "a|3")));
        const answers: [string[], object[]][] = [
          [["status"], [{ lastDate: day(2), late: false }]],
          [["export", "RATE", "-o", "all.txt"], [{ date: day(2), count: 2 }]],
          [["export", "RATE", "--changes", "-o", "out"], [{ date: day(2), count: 1 }]],
          [
            ["history", "RATE", "a"],
            [{ change: "inserted" }, { change: "updated", file: day(2) }],
          ],
          [["reconcile"], [{ status: "agrees", unchecked: [] }]],
          [["check", "next"], [{ status: "valid" }]],
        ];
        for (const [args, json] of answers)
          expect.soft(rig.gateway(...args), args.join(" ")).toMatchObject({ status: 0, stderr: "", json });
        // None of them writes to the target, so each has met the old tables.
        expect(await rig.rows("select version from ods.gateway_target")).toEqual([{ version: 2 }]);
      },
    );

    test.skipIf(!hasReleased)("goes on with a sequence, within a date that it has loaded and exported", async () => {
      const rig = await storedRates();
      const changes = () => {
        const [{ file }] = rig.gateway("export", "RATE", "--changes", "-o", "out").json;
        return readFileSync(file, "utf8")
          .replace(/\|\w+\n.*/, "")
          .trim()
          .split("\n");
      };
      rig.write("spec/rate.yaml", `${RATE}sequence: daily\n`);
      await rig.send(rates(`${day(2)}#1`, "a|2", "b|3"));
      expect(changes()).toEqual(["RATE|20090702#1|1", "b|3|U"]);
      await rig.send(rates(`${day(3)}#1`, "a|4", "b|3"), rates(`${day(2)}#2`, "a|2"));
      expect(changes()).toEqual(["RATE|20090703#1|2", "a|4|U", "b|3|U"]);
      expect(Object.values(rig.statuses())).toEqual(Array(5).fill("loaded"));

      expect(rig.gateway("reconcile").json).toMatchObject([{ status: "agrees", unchecked: [] }]);
      const before = await rig.state("ods.rate_history", "imp.rate");
      expect((await rig.rebuild("RATE")).faults).toBe("");
      expect(await rig.state("ods.rate_history", "imp.rate")).toEqual(before);
    });
  },
  ["sqlite", "postgres"],
);

test.skipIf(!hasReleased)("files that version 0.1.0 misread, or that would be refused now, still rebuild", async () => {
  const home = makeHome({
    "spec/pet.yaml": `entity: PET
mode: append
due: never
manifest: { name: "pet-{date:yyyyMMdd}.*" }
columns: { NAME: text, BORN: { type: date, format: dd/MM/yy }, PRICE: integer }
`,
  });
  const bornOn = (serial: number) =>
    book(
      [
        ["NAME", "BORN", "PRICE"],
        ["Rex", `<c s="1"><v>${serial}</v></c>`, 1],
      ],
      {
        formats: [14],
        date1904: "true",
        parts: { "xl/_rels/workbook.xml.rels": relationships(["worksheet", "sheet.xml"], ["styles", "styles.xml"]) },
      },
    );
  const files = [
    home.write("../pet-20090701.xlsx", bornOn(36_000)),
    home.write("../pet-20090702.csv", "NAME,BORN,PRICE\nTom,25/12/45,2\nKit,01/02/03,3\nTotal,,5\n"),
  ];
  const stored = await home.start(["load", ...files], { script: releasedGateway() }).done;
  expect(stored.status, stored.stdout + stored.stderr).toBe(0);
  const born = () => home.query("select born from ods.pet order by _date, _line").map((row) => row.born);
  expect(born()).toEqual(["1998-07-24", "2045-12-25", "2003-02-01", null]);
  expect(home.gateway("check", files[1]).json).toMatchObject([{ status: "invalid" }]);

  expect(home.gateway("reconcile").json).toMatchObject([
    { status: "differs", findings: [expect.stringMatching(/xlsx .* is intact, but a corrected reader/)] },
  ]);
  expect(home.gateway("rebuild", "PET", "--yes")).toMatchObject({ status: 0 });
  expect(born()).toEqual(["2002-07-25", "2045-12-25", "2003-02-01", null]);
  expect(home.gateway("reconcile").json).toMatchObject([{ status: "agrees" }]);

  writeFileSync(home.path(home.list("archive")[0]), bornOn(36_001));
  expect(home.gateway("rebuild", "PET", "--yes").stderr).toContain("no longer the file that was loaded");
});
