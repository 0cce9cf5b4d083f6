// Rows that somebody changes behind the gateway's back are never taken on trust.
import { raw } from "sql-template-tag";
import { expect, it } from "vitest";
import { checkDigests } from "../../src/audit/check-digests.js";
import { connect } from "../../src/db/connect.js";
import { FX, makeRig, named, rates, type Rig } from "../repair/support.js";
import { until } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { lowerThresholds } from "../support/thresholds.js";

const eight = (n: number, first = 1) =>
  rates(n, ...Array.from({ length: 8 }, (_, i) => `C${i}|${i === 0 ? first : 1}`));
const currencies = async (rig: Rig, table: string) =>
  (await rig.rows(`select currency from ${table} order by 1`)).map(({ currency }) => currency).join(" ");
const ALL = "C0 C1 C2 C3 C4 C5 C6 C7";

describeTargets("a row that is changed by hand", (target) => {
  it.for([
    ["snapshot", "small"],
    ["snapshot", "packed"],
    ["delta", "packed"],
  ])("comes back with the next %s of a %s feed, if it was deleted", async ([mode, size]) => {
    if (size === "packed") lowerThresholds();
    const rig = await makeRig(target, { fx: FX.replace("snapshot", mode) });
    await rig.send(eight(1));
    await rig.byHand("ods", "delete from ods.fx_history where currency = 'C3'");
    expect((await rig.send(eight(2))).views).toMatchObject([{ counts: { inserted: 1, unchanged: 7 } }]);
    expect([await currencies(rig, "ods.fx"), await currencies(rig, "imp.fx")]).toEqual([ALL, ALL]);
    expect(await rig.rows("select max(current_rows) as n from ods.gateway_loads")).toEqual([{ n: 8 }]);
    expect((await rig.send(eight(3))).views).toMatchObject([{ counts: { unchanged: 8 } }]);
  });

  it("does not let an empty snapshot delete the rest unasked", async () => {
    const rig = await makeRig(target, { fx: FX });
    await rig.send(eight(1));
    await rig.byHand("ods", "delete from ods.fx_history where currency = 'C3'");
    const { views } = await rig.send(["empty", "FX", 2, ["CURRENCY|RATE"]]);
    expect(views).toMatchObject([{ status: "quarantined", problems: [{ code: "mass-delete" }] }]);
  });

  it("in the import table has that written whole, where it would have been patched", async () => {
    const rig = await makeRig(target, { fx: FX });
    await rig.send(eight(1));
    await rig.byHand("imp", "delete from imp.fx where currency = 'C3'");
    await rig.send(eight(2, 5));
    expect(await currencies(rig, "imp.fx")).toBe(ALL);
    expect(await rig.rows("select count(distinct _load_id) as n from imp.fx")).toEqual([{ n: 2 }]);
  });

  it.for([
    ["update ods.fx_history set rate = 2 where currency = 'C3'", "values of 1 current row"],
    ["delete from ods.fx_history where currency = 'C3'", "it has 7 current rows"],
    ...(target.name === "citus" ? [] : [["update ods.fx_history set currency = 'X' where currency = 'C3'", "key"]]),
  ])("is found by its digest after: %s", async ([statement, finding]) => {
    lowerThresholds();
    const rig = await makeRig(target, { fx: FX });
    await rig.send(eight(1), eight(2, 5));
    rig.write(
      "spec/fx.yaml",
      `${FX.replace("scale: 4", "scale: 5, precision: 30")}  NOTE: { type: text, since: 2010-01-01 }\n`,
    );
    await rig.send(named("wider", eight(3, 6)));
    expect(await checkDigests(rig.open(), "FX")).toEqual([]);
    await rig.byHand("ods", statement.replace("rate = 2", target.name === "sqlite" ? "rate_exact = '2'" : "rate = 2"));
    expect(await checkDigests(rig.open(), "FX")).toEqual([{ feed: "FX", text: expect.stringContaining(finding) }]);
  });

  it.runIf(target.name === "sqlite")("is found by serve, unasked", async () => {
    const rig = await makeRig(target, { fx: FX });
    await rig.send(eight(1));
    await rig.byHand("ods", "update ods.fx_history set rate = 987 where currency = 'C3'");
    rig.write("gateway.yaml", "web: { port: 0 }");
    rig.start(["serve"]);
    const alert = await until(() => rig.gateway("alerts").json[0]);
    expect(alert).toMatchObject({ kind: "changed-by-hand", text: expect.stringContaining("gateway reconcile FX") });
    expect(alert.text).not.toMatch(/987|C3/);
  });
});

describeTargets(
  "a snapshot's import table",
  (target) => {
    it("keeps an unchanged row where it is, unless a user's trigger wants every row", async () => {
      const rig = await makeRig(target, { fx: FX });
      const isSqlite = target.name === "sqlite";
      // A mark that the gateway knows nothing of shows whether a row has been written again.
      const marked = async () => (await rig.rows("select currency from imp.fx where rate = 9")).length;
      const mark = () => rig.byHand("imp", "update imp.fx set rate = 9 where currency = 'C5'");
      await rig.send(eight(1));
      await mark();
      await rig.send(eight(2, 5));
      expect(await marked()).toBe(1);

      const db = await connect(rig.database.config, "imp");
      const trigger = isSqlite
        ? "create trigger seen after insert on fx begin select 1; end"
        : `create function seen() returns trigger language plpgsql as 'begin return null; end';
           create trigger seen after insert on imp.fx execute function seen()`;
      await db.execute(raw(trigger)).finally(db.close);
      await rig.send(eight(3, 6));
      expect([await marked(), await currencies(rig, "imp.fx")]).toEqual([0, ALL]);
    });
  },
  ["sqlite", "postgres"],
);
