import { randomBytes } from "node:crypto";
import { raw } from "sql-template-tag";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/db/connect.js";
import { explainDbError } from "../../src/warehouse/error-advice.js";
import { CUSTOMER_SPEC, makeHome } from "../support/home.js";
import { administer, describeTargets, serverConfig, withUrl } from "../support/targets.js";
import { startTdsPeer } from "../support/tds-peer.js";
import { failure } from "../support/tds-tokens.js";

test.each([
  [[511], "8,060"],
  [[1946], "1,700 bytes"],
  [[1919, 1750], "a `length`"],
  [[262], "docs/targets.md"],
  [[50_000, 3609], 'A trigger says "Refused'],
])("SQL Server's errors %j come with advice", async (numbers, advice) => {
  const peer = await startTdsPeer({
    answer: (statement) => (statement === "fail" ? numbers.map((number) => failure(number, "Refused.")) : undefined),
  });
  const db = await connect(serverConfig(peer.url), "ods");
  onTestFinished(() => db.close());
  expect(explainDbError(db.dialect, await db.execute(raw("fail")).catch((error) => error))).toContain(advice);
});

describeTargets(
  "a load",
  (target) => {
    /** A home that has loaded one file as an ordinary account, and has the next in its inbox. */
    async function setUp() {
      const { url } = (await target.fresh()).config as { url: string };
      const [role, database] = [`loader_${randomBytes(4).toString("hex")}`, new URL(url).pathname.slice(1)];
      await administer(
        url,
        `CREATE ROLE ${role} LOGIN PASSWORD 'pw'`,
        `GRANT CREATE ON DATABASE ${database} TO ${role}`,
      );
      const own = withUrl(url, { username: role, password: "pw" });
      const home = makeHome({ "gateway.yaml": `target: { url: "${own}" }`, "spec/customer.yaml": CUSTOMER_SPEC });
      home.drop("a.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ann"]);
      expect(home.gateway("run").status).toBe(0);
      home.drop("b.txt", "CUSTOMER", "20090702", ["ID|NAME", "1|Ann", "2|Zebedee"]);
      const failures = () => home.gateway("doctor").json.filter(({ status }) => status === "failed");
      return { url, role, home, failures };
    }

    test.each(["ods.customer_history", "imp.customer"])(
      "under row security on %s waits for its cure",
      async (table) => {
        const { url, role, home, failures } = await setUp();
        await administer(
          url,
          `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY`,
          `CREATE POLICY p ON ${table} USING (true)`,
        );
        expect(failures()).toEqual([]);
        await administer(url, `ALTER TABLE ${table} FORCE ROW LEVEL SECURITY`);
        expect(failures()).toMatchObject([{ check: "tables", message: expect.stringMatching(/customer.*BYPASSRLS/) }]);
        expect(home.gateway("run")).toMatchObject({ status: 3, stderr: expect.stringContaining("BYPASSRLS") });

        await administer(url, `ALTER ROLE ${role} BYPASSRLS`);
        expect(failures()).toEqual([]);
        expect(home.gateway("run").json).toMatchObject([{ status: "loaded" }]);
      },
    );

    test("that a trigger refuses keeps its words out of the alert", async () => {
      const { url, home } = await setUp();
      await administer(
        url,
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '% is barred', NEW.name; END $$",
        "CREATE TRIGGER t BEFORE INSERT ON ods.customer_history FOR EACH ROW EXECUTE FUNCTION f()",
      );
      expect(home.gateway("run").stderr).toContain("Zebedee is barred");
      expect(home.gateway("alerts").json).toMatchObject([{ text: expect.stringContaining("A trigger says …. That") }]);
    });
  },
  ["postgres"],
);
