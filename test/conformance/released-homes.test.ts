// What version 0.1.0 stored opens whole, and goes on.
import { writeFileSync } from "node:fs";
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
