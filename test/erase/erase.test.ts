import { readFileSync, rmSync } from "node:fs";
import { expect, it } from "vitest";
import { dump } from "../move/support.js";
import { day, makeRig, textOf, type Rig, type Sent } from "../repair/support.js";
import { killing, makeHome } from "../support/home.js";
import { describeTargets, type Target } from "../support/targets.js";
import { lowerThresholds } from "../support/thresholds.js";
import { CUSTOMER, holding, NAMES, OTHERS, PARCEL, SALE, succeed, WHY } from "./support.js";

const TABLES = ["ods.customer_history", "imp.customer", "ods.sale_history", "imp.sale", "ods.parcel", "imp.parcel"];

const customers = (n: number, ...rows: string[]): Sent => [`c${n}`, "CUSTOMER", n, [NAMES, ...OTHERS, ...rows]];
const filesOf = (n: number, ...rows: string[]): Sent[] => [
  customers(n, ...rows),
  [`s${n}`, "SALE", n, ["ID|CUSTOMER", "11|1", "12|7", "13|7", "14|2"]],
  [`p${n}`, "PARCEL", n, ["SALE", ...Array<string>(n).fill("11"), "12"]],
];

/** Customer 7 changes only a personal value, is rejected for one and for another, and is in files of every status. */
async function livedIn(target: Target): Promise<Rig> {
  const rig = await makeRig(target, { customer: CUSTOMER, sale: SALE, parcel: PARCEL });
  const { files } = await rig.send(
    ...filesOf(1, "7|SECRET One|SECRET@one|98765.43|7"),
    ...filesOf(2, "7|SECRET Two|SECRET@one|98765.43|7"),
    ...filesOf(3, "7|SECRET Two|SECRET bad|98765.43|8"),
    ...filesOf(4, "7|SECRET Two!|SECRET@one|98765.43|8"),
    ...filesOf(5, "7|SECRET Two|SECRET@one|98765.43|many"),
    ...filesOf(6, "7|SECRET Two|SECRET@one|98765.43|9"),
  );
  expect(new Set(Object.values(files))).toEqual(new Set(["loaded"]));
  const [, ...again] = customers(6, "7|SECRET Two|SECRET@one|98765.43|9");
  const later = await rig.send(
    ["again", ...again],
    ["passed", "CUSTOMER", 2, [NAMES, "7|SECRET Three|SECRET@three|1|7"]],
    ["short", "CUSTOMER", 7, [NAMES, "7|SECRET Four|SECRET@four", "5|Di"]],
    ["wide", "CUSTOMER", 7, [`${NAMES}|PHONE`, "7|SECRET Five|SECRET@five|1|7|SECRET 5"]],
    customers(9, "7|SECRET Nine|SECRET@nine|1|7"),
  );
  expect(later.files).toMatchObject({ again: "duplicate", passed: "quarantined", short: "quarantined", c9: "held" });
  rmSync(rig.path("../sent"), { recursive: true });
  return rig;
}

async function expectGone(rig: Rig): Promise<void> {
  expect(holding(rig)).toEqual([]);
  expect(JSON.stringify(await dump(rig.database.config))).not.toMatch(/SECRET|98765/);
}

/** The same rows, lines, ids and counts, with NULL for these cells. */
const withNulls = (state: Record<string, string[]>) =>
  Object.fromEntries(
    Object.entries(state).map(([table, rows]) => [
      table,
      rows.map((row) => row.replace(/"[^"]*SECRET[^"]*"|"?98765\.43"?/g, "null")).sort(),
    ]),
  );

describeTargets("erase", (target) => {
  it("leaves none of the values, changes nothing else, and holds through replays and later files", async () => {
    lowerThresholds();
    const rig = await livedIn(target);
    const expected = withNulls(await rig.state(...TABLES));
    const [statuses, hashes] = [rig.statuses(), await rig.rows("select _hash from ods.customer_history where id = 7")];
    expect(holding(rig).length).toBeGreaterThan(10);

    expect(succeed(rig, "erase", "CUSTOMER", "7", ...WHY).stderr).toContain("rewrote 11 files");
    await expectGone(rig);
    expect(await rig.state(...TABLES)).toEqual(expected);
    expect(rig.statuses()).toEqual(statuses);
    const left = await rig.rows("select _hash from ods.customer_history");
    for (const hash of hashes) expect(left).not.toContainEqual(hash);
    const rewrites = "ods.gateway_rewrites r join ods.gateway_loads l on l.file_key = r.file_key";
    expect(await rig.rows(`select reason from ${rewrites} and l.body_digest = r.old_digest`)).toEqual(
      Array(6).fill({ reason: "a request" }),
    );
    succeed(rig, "reconcile");
    await rig.rebuild("CUSTOMER");
    expect(await rig.state(...TABLES)).toEqual(expected);

    const { files } = await rig.send(
      ...filesOf(7, "7|SECRET New!|SECRET bad|98765.43|9"),
      ...filesOf(8, "7|SECRET|||10"),
    );
    expect(new Set(Object.values(files))).toEqual(new Set(["loaded"]));
    expect(rig.statuses().c9).toBe("loaded");
    expect(await rig.rows("select name, email, greeting, points from ods.customer where id = 7")).toMatchObject([
      { name: null, email: null, greeting: null },
    ]);
    await expectGone(rig);
    succeed(rig, "reconcile");
  }, 1_800_000);

  it("reaches rows whose files have been pruned", async () => {
    const rig = await livedIn(target);
    await rig.repair({ action: "prune", before: day(6) });
    succeed(rig, "erase", "CUSTOMER", "7", ...WHY);
    await expectGone(rig);
    expect(rig.gateway("reconcile").json.map(({ status }) => status)).not.toContain("differs");
  });
});

describeTargets(
  "erase",
  (target) => {
    it("is taken up by another home of the same target", async () => {
      const one = await makeRig(target, { customer: CUSTOMER });
      const other = await makeRig(target, { customer: CUSTOMER }, one.database);
      await other.send(customers(1, "7|SECRET|SECRET@one|1|7"), customers(2, "7|SECRET 2|SECRET bad|1|7"));
      succeed(one, "erase", "CUSTOMER", "7", ...WHY);
      await expectGone(one);
      await other.send(customers(3, "7|SECRET 3|SECRET@one|1|7"));
      await expectGone(other);
    });
  },
  ["postgres"],
);

describeTargets(
  "erase",
  (target) => {
    const FILES = [...filesOf(1, "7|SECRET|SECRET@one|1|7"), ...filesOf(2, "7|SECRET 2|SECRET@one|1|7")];
    async function small(): Promise<Rig> {
      const rig = await makeRig(target, { customer: CUSTOMER, sale: SALE, parcel: PARCEL });
      await rig.send(...FILES, ["passed", "CUSTOMER", 1, [NAMES, "7|SECRET 3|SECRET bad|1|7"]]);
      return rig;
    }

    it("is finished by the next command, wherever it is killed", async () => {
      const whole = await small();
      const list = whole.path("../steps");
      whole.exec(["erase", "CUSTOMER", "7", ...WHY], { env: killing({ LIST_STEPS: list }) });
      const steps = readFileSync(list, "utf8").split("\n").length - 1;
      const expected = await whole.state(...TABLES);
      const stride = process.env.GATEWAY_TEST_KILL_ROUNDS ? 1 : Math.ceil(steps / 6);
      for (let step = steps - 2; step > 0; step -= stride) {
        const rig = await small();
        const killed = rig.exec(["erase", "CUSTOMER", "7", ...WHY], { env: killing({ KILL_AT: String(step) }) });
        expect(killed.status, `step ${step}`).toBeNull();
        rig.gateway("files");
        const [erased] = await rig.rows("select count(*) as n from ods.gateway_erasures");
        // Killed before it was on record, it has changed nothing.
        if (Number(erased.n) === 0) succeed(rig, "erase", "CUSTOMER", "7", ...WHY);
        expect(holding(rig), `step ${step}`).toEqual([]);
        expect(await rig.state(...TABLES)).toEqual(expected);
        succeed(rig, "reconcile");
      }
    }, 1_800_000);

    it.each(["control.db", "ods.db"])("outlasts the loss of %s", async (lost) => {
      const rig = await small();
      succeed(rig, "erase", "CUSTOMER", "7", ...WHY);
      const copy = makeHome({});
      for (const name of rig.list(".").filter((each) => !each.includes(lost)))
        copy.write(name, readFileSync(rig.path(name)));
      for (const entity of ["CUSTOMER", "SALE", "PARCEL"]) copy.gateway("rebuild", entity, "--yes");
      copy.write("inbox/c3", textOf(customers(3, "7|SECRET 4|SECRET@one|1|8")));
      copy.gateway("run");
      expect(copy.query("select name, points from ods.customer where id = 7")).toMatchObject([
        { name: null, points: 8 },
      ]);
      expect(holding(copy)).toEqual([]);
    });

    it("asks first, needs a reason, and says what is out of its reach", async () => {
      const rig = await small();
      rig.gateway("load", rig.write("../stray.csv", "ID|NAME\n7|Someone\n"));
      succeed(rig, "backup", rig.path("../copy"));
      expect(rig.gateway("erase", "CUSTOMER", "7", "--yes").stderr).toContain("--reason");
      expect(rig.gateway("erase", "SALE", "11", ...WHY).stderr).toContain("No column of SALE is marked as personal");
      expect(rig.gateway("erase", "CUSTOMER", "x", ...WHY).stderr).toContain("ID:");
      const { status, stderr } = rig.gateway("erase", "CUSTOMER", "7", "70", "--reason", "a request");
      expect(status).toBe(2);
      for (const words of [
        "NAME, EMAIL, WAGE, GREETING for 2 keys",
        "had the key 70",
        "SALE, PARCEL",
        "stray.csv",
        "/copy)",
      ])
        expect(stderr).toContain(words);
      expect(await rig.rows("select name from ods.customer where id = 7")).toEqual([{ name: "SECRET 2" }]);
    });
  },
  ["sqlite"],
);

it("erases a key of several columns for one source only", () => {
  const spec = `entity: P\nmode: delta\nkey: [A, B]\nsources: [X, Y]\ndue: never
columns: { A: text, B: { type: date, format: dd.MM.yyyy }, NAME: { type: text, personal: true } }\n`;
  const home = makeHome({ "spec/p.yaml": spec });
  home.drop("x", "P@X", day(1), ["A|B|NAME", "a|02.01.2000|SECRET", "a|03.01.2000|Ada"]);
  home.drop("y", "P@Y", day(1), ["A|B|NAME", "a|02.01.2000|Bo"]);
  succeed(home, "run");
  succeed(home, "erase", "P@X", "a|2000-01-02", ...WHY);
  expect(home.query("select name from ods.p order by name").map(({ name }) => name)).toEqual([null, "Ada", "Bo"]);
  expect(holding(home)).toEqual([]);
  succeed(home, "reconcile");
});

it.each([
  ["it is in the key", "key: [N]"],
  ["there is none", ""],
  ["deleteWhen uses it", "key: [ID]\ndeleteWhen: N = 1"],
  ["a total uses it", 'key: [ID]\nmanifest: { name: "p-{date}", trailer: "T|{sum:TWICE}" }'],
  ["a check of the whole file uses it", 'key: [ID]\nchecks: { some: { assert: "sum(N) > 0" } }'],
  ["asOf uses it", "key: [ID]\nlookups: { up: { entity: P, on: { ID: ID }, asOf: D } }"],
])("refuses to mark a column where %s", (why, more) => {
  const home = makeHome({
    "spec/p.yaml": `entity: P\nmode: ${more ? "delta" : "append"}\n${more}
columns: { ID: integer, N: { type: integer, personal: true }, D: { type: date, personal: true } }
derive: { TWICE: { type: integer, from: N * 2 } }\n`,
  });
  expect(home.gateway("run").stderr).toContain(why);
});
