import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { raw } from "sql-template-tag";
import { expect, it } from "vitest";
import { connect } from "../../src/db/connect.js";
import { CUSTOMER_SPEC, makeHome, until } from "../support/home.js";
import { administer, describeTargets } from "../support/targets.js";

const ROWS = ["ID|NAME", "1|Ada"];
const SPECS = { "spec/c.yaml": CUSTOMER_SPEC, "spec/d.yaml": CUSTOMER_SPEC.replace("CUSTOMER", "DEALER") };

describeTargets(
  "intake",
  (target) => {
    /** Both feeds have loaded one day, and CUSTOMER's next load will wait just before its rows are written. */
    async function stuckHome() {
      const { yaml, config } = await target.fresh();
      const home = makeHome({ ...SPECS, "gateway.yaml": yaml });
      for (const feed of ["CUSTOMER", "DEALER"]) home.drop(feed, feed, "20090701", ROWS);
      expect(home.gateway("run")).toMatchObject({ status: 0, stderr: "" });
      const db = await connect(config, "ods");
      await db.begin();
      await db.execute(raw("lock table ods.customer_history in share mode"));
      const waits = () =>
        administer(
          (config as any).url,
          "select 1 from pg_locks where not granted and relation = 'ods.customer_history'::regclass",
        );
      return { home, release: () => db.close(), isStuck: async () => (await waits()).length > 0 };
    }

    it("a feed that is stuck holds up no other, and status still answers", async () => {
      const { home, release } = await stuckHome();
      for (const day of [2, 3]) {
        for (const feed of ["CUSTOMER", "DEALER"])
          home.drop(feed + day, feed, `2009070${day}`, ["ID|NAME", `1|${day}`]);
      }
      const { done } = home.start(["run", "--json"]);
      await until(
        () =>
          home
            .gateway("status")
            .json.map(({ lastDate }) => lastDate)
            .join() === "2009-07-01,2009-07-03",
      );
      await release();
      const { status, json } = await done;
      expect([status, ...json.map(({ file }) => file)]).toEqual([0, "DEALER2", "DEALER3", "CUSTOMER2", "CUSTOMER3"]);
    });

    it("what a writer adds to a large file during its load stays out of the archive", async () => {
      const { home, release, isStuck } = await stuckHome();
      const rows = Array.from({ length: 170 }, (_, id) => `${id}|${"x".repeat(100_000)}`);
      const path = home.drop("big.txt", "CUSTOMER", "20090702", ["ID|NAME", ...rows]);
      const [judged, writer] = [readFileSync(path), openSync(path, "a")];
      const { done } = home.start(["run", "--json"]);
      await until(isStuck);
      writeSync(writer, "999|Late\n");
      await release();
      expect((await done).json).toMatchObject([{ status: "loaded" }]);
      writeSync(writer, "1000|Later\n");
      closeSync(writer);
      expect(readFileSync(home.path("archive/CUSTOMER/2009/2009-07-02-3-big.txt")).equals(judged)).toBe(true);
    });

    it("a home refuses a second target, and a second home finds duplicates", async () => {
      const [{ yaml }, other] = [await target.fresh(), await target.fresh()];
      const [home, second] = [
        makeHome({ ...SPECS, "gateway.yaml": yaml }),
        makeHome({ ...SPECS, "gateway.yaml": yaml }),
      ];
      for (const each of [home, second]) each.drop("1.txt", "CUSTOMER", "20090701", ROWS);
      expect([home, second].map((each) => each.gateway("run").json[0].status)).toEqual(["loaded", "duplicate"]);

      home.drop("2.txt", "CUSTOMER", "20090702", ROWS);
      for (const settings of [other.yaml, ""]) {
        home.write("gateway.yaml", settings);
        expect(home.gateway("run")).toMatchObject({
          status: 2,
          stderr: expect.stringContaining("refuses another"),
          json: [{ status: "held" }],
        });
      }
      home.write("gateway.yaml", yaml);
      expect(home.gateway("run").json).toMatchObject([{ status: "loaded" }]);
      expect(home.gateway("query", "select nonsense").status).toBe(2);
    });
  },
  ["postgres"],
);
