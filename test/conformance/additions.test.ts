// What a DBA adds to the gateway's tables, or does beside a load, never hangs it or leaves half of it.
import { raw } from "sql-template-tag";
import { expect, test } from "vitest";
import { connect } from "../../src/db/connect.js";
import { CUSTOMER_SPEC } from "../support/home.js";
import { administer, describeTargets, type Target } from "../support/targets.js";
import { customers, homeOn, rival, statusesOf, waiting } from "./support.js";

const LARGE = 20_000;
const SIZES = [3, LARGE];

/** A home that has loaded a day of Ada, and has a day of Ben in its inbox. */
async function afterOneDay(target: Target, rows: number) {
  const home = await homeOn(target);
  home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(rows));
  expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
  home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(rows, "Ben"));
  async function expectBoth(name: string): Promise<void> {
    for (const table of ["ods.customer", "imp.customer"])
      expect(await home.rows(`SELECT name, count(*) AS n FROM ${table} GROUP BY name`)).toEqual([[name, String(rows)]]);
  }
  return { ...home, expectBoth };
}

const trigger = (table: string, body: string) => {
  const name = table.replace(".", "_");
  return [
    `CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN ${body}; RETURN NULL; END'`,
    `CREATE TRIGGER ${name} AFTER INSERT ON ${table} EXECUTE FUNCTION ${name}()`,
  ];
};

describeTargets(
  "a constraint on the import table",
  (target) => {
    test.each(SIZES)("keeps all of a file of %i rows out", async (rows) => {
      const home = await afterOneDay(target, rows);
      await administer(home.url, "ALTER TABLE imp.customer ADD CONSTRAINT no_ben CHECK (name <> 'Ben')");
      const refused = home.gateway("run");
      expect([statusesOf(refused, 3), refused.stderr]).toEqual([["held"], expect.stringMatching(/no_ben.*Drop it/)]);
      await home.expectBoth("Ada");
      expect(statusesOf(home.gateway("discard", "2"), 0)).toEqual(["discarded"]);
    });
  },
  ["postgres", "citus", "mssql"],
);

describeTargets(
  "a DBA's additions",
  (target) => {
    const TOUCH = "UPDATE touched SET n = n + 1";
    test.for([
      [
        "a trigger on the history that reads the import table",
        trigger("ods.customer_history", "PERFORM FROM imp.customer"),
      ],
      ["a trigger on the loads that reads the import table", trigger("ods.gateway_loads", "PERFORM FROM imp.customer")],
      [
        "triggers on the gateway's own tables that write one row",
        [
          "CREATE TABLE touched AS SELECT 0 AS n",
          ...trigger("ods.gateway_loads", `PERFORM pg_sleep(1); ${TOUCH}`),
          ...trigger("imp.gateway_imports", `PERFORM pg_sleep(2); ${TOUCH}`),
        ],
      ],
      [
        "triggers on both tables that write one row",
        [
          "CREATE TABLE touched AS SELECT 0 AS n",
          ...trigger("ods.customer_history", TOUCH),
          ...trigger("imp.customer", TOUCH),
        ],
      ],
      [
        "a foreign key to the import table",
        ["ALTER TABLE imp.customer ADD PRIMARY KEY (id)", "CREATE TABLE notes (id bigint REFERENCES imp.customer)"],
      ],
    ] as const)("a large file loads with %s", async ([, statements]) => {
      const home = await afterOneDay(target, LARGE);
      await administer(home.url, ...statements);
      expect(statusesOf(await home.start(["run", "--json"]).done, 0)).toEqual(["loaded"]);
      await home.expectBoth("Ben");
    });

    test.for([
      ["imp.customer", 1],
      ["ods.customer_history", 0],
    ] as const)("a unique index on %s sees no line that is left out, nor any of a bad file", async ([table, days]) => {
      const home = await homeOn(target);
      home.drop("0.txt", "CUSTOMER", "2024-01-01", days > 0 ? customers(LARGE, "Eve") : ["ID|NAME", "one|Eve"]);
      home.gateway("run");
      await administer(home.url, `CREATE UNIQUE INDEX ON ${table} (id)`);
      const [header, ...rows] = customers(LARGE);
      home.drop("bad.txt", "CUSTOMER", `2024-01-0${days + 1}`, [header, "1|Ben", ...rows]);
      expect(home.gateway("run").json).toContainEqual(
        expect.objectContaining({ file: "bad.txt", status: "quarantined" }),
      );
      home.drop("good.txt", "CUSTOMER", `2024-01-0${days + 1}`, [header, "1|Ada", ...rows]);
      expect(statusesOf(home.gateway("run"), 0)).toContain("loaded");
      for (const name of ["ods.customer", "imp.customer"])
        expect(await home.rows(`SELECT name, count(*) FROM ${name} GROUP BY name`)).toEqual([["Ada", String(LARGE)]]);
    });

    test("a new column that waits for a reader of the import table keeps no reader of the history waiting", async () => {
      const home = await afterOneDay(target, 3);
      home.write("spec/customer.yaml", `${CUSTOMER_SPEC}  TOWN: text\n`);
      home.drop("2.txt", "CUSTOMER", "2024-01-02", ["ID|NAME|TOWN", "1|Ben|Rome", "2|Ben|Rome", "3|Ben|Rome"]);
      const reader = await rival(home.url, "SELECT FROM imp.customer");
      const loading = home.start(["run", "--json"]);
      await waiting(home.url, 1);
      await reader.execute(raw("SET LOCAL lock_timeout = '1s'"));
      expect(await reader.query(raw("SELECT DISTINCT name FROM ods.customer"))).toEqual([{ name: "Ada" }]);
      await reader.commit();
      expect(statusesOf(await loading.done, 0)).toEqual(["loaded"]);
      await home.expectBoth("Ben");
    });

    test("a rebuild makes a dropped index again beside a trigger, and warns of each table that it drops", async () => {
      const home = await homeOn(target);
      home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(3));
      home.gateway("run");
      const indexes = () =>
        home.rows("SELECT indexname FROM pg_indexes WHERE tablename = 'customer_history' ORDER BY 1");
      const before = await indexes();
      await administer(
        home.url,
        `DROP INDEX ods.${before[0][0]}`,
        ...trigger("ods.customer_history", "NULL"),
        "ALTER TABLE imp.customer ADD note text",
      );
      const { status, stdout } = home.exec(["rebuild", "CUSTOMER", "--yes"]);
      expect([status, stdout.match(/\S+ is dropped/g)]).toEqual([0, ["imp.customer is dropped"]]);
      expect(await indexes()).toEqual(before);
    });

    test("a large first file loads with a deferred foreign key on the history", async () => {
      const home = await homeOn(target);
      home.drop("bad.txt", "CUSTOMER", "2024-01-01", ["ID|NAME", "one|Ada"]);
      home.gateway("run");
      await administer(
        home.url,
        `CREATE TABLE known (id bigint PRIMARY KEY); INSERT INTO known SELECT generate_series(1, ${LARGE})`,
        "ALTER TABLE ods.customer_history ADD FOREIGN KEY (id) REFERENCES known DEFERRABLE INITIALLY DEFERRED",
      );
      home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(LARGE));
      expect(statusesOf(home.gateway("run"), 0)).toContain("loaded");
    });

    test("a large file does not wait for a reader of the import table, who keeps the old rows", async () => {
      const home = await afterOneDay(target, LARGE);
      const reader = await rival(
        home.url,
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "SELECT FROM imp.customer LIMIT 1",
      );
      expect(statusesOf(await home.start(["run", "--json"]).done, 0)).toEqual(["loaded"]);
      await home.expectBoth("Ben");
      expect(await reader.query(raw("SELECT DISTINCT name FROM imp.customer"))).toEqual([{ name: "Ada" }]);
    });

    test.each(SIZES)("indexing both tables during a load of %i rows hangs neither", async (rows) => {
      const home = await afterOneDay(target, rows);
      const dba = await rival(home.url, "CREATE INDEX ON ods.customer_history (name)");
      const loading = home.start(["run", "--json"]);
      await waiting(home.url, 1);
      await dba.execute(raw("CREATE INDEX ON imp.customer (name)"));
      await dba.commit();
      expect(statusesOf(await loading.done, 0)).toEqual(["loaded"]);
      await home.expectBoth("Ben");
    });

    test("a large load keeps to the server's own limit on waiting", async () => {
      const home = await afterOneDay(target, LARGE);
      await administer(home.url, `ALTER DATABASE ${new URL(home.url).pathname.slice(1)} SET lock_timeout = '50ms'`);
      await rival(home.url, "LOCK ods.customer_history IN SHARE MODE");
      expect(home.gateway("run")).toMatchObject({
        status: 3,
        stderr: expect.stringContaining("Another session"),
      });
      await home.expectBoth("Ada");
    });

    test.for([
      ["CREATE PUBLICATION everything FOR ALL TABLES", "REPLICA IDENTITY FULL"],
      ["ALTER DATABASE %s SET default_transaction_read_only = on", "Is this server a replica?"],
    ])("after %s, the error says what to do", async ([statement, advice]) => {
      const home = await afterOneDay(target, 3);
      await administer(home.url, statement.replace("%s", new URL(home.url).pathname.slice(1)));
      expect(home.gateway("run")).toMatchObject({ status: 3, stderr: expect.stringContaining(advice) });
      await home.expectBoth("Ada");
    });

    test("a view that holds a wider column back is named", async () => {
      const spec = (length: number) => CUSTOMER_SPEC.replace("NAME: text", `NAME: { type: text, length: ${length} }`);
      const home = await homeOn(target, { "spec/customer.yaml": spec(5) });
      await administer(
        home.url,
        `ALTER DATABASE ${new URL(home.url).pathname.slice(1)} SET quote_all_identifiers = on`,
      );
      home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(3));
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
      await administer(home.url, "CREATE VIEW mart AS SELECT name FROM imp.customer");
      home.write("spec/customer.yaml", spec(9));
      home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(3, "Benjamin"));
      expect(home.gateway("run").stderr).toMatch(/view mart .* Drop what depends on it/);
      expect(await home.rows("SELECT DISTINCT name FROM ods.customer")).toEqual([["Ada"]]);
    });
  },
  ["postgres"],
);

describeTargets(
  "an import table that refuses its rows",
  (target) => {
    test("keeps the whole file out, and says why", async () => {
      const home = await afterOneDay(target, 3);
      const byHand = async (statement: string) => {
        const db = await connect(home.config, "imp");
        await db.execute(raw(statement)).finally(db.close);
      };
      await byHand("CREATE TRIGGER no_ben BEFORE INSERT ON customer BEGIN SELECT RAISE(ABORT, 'no Ben'); END");
      expect(home.gateway("run").stderr).toMatch(/no Ben.*not the gateway's/);
      await home.expectBoth("Ada");
      await byHand("DROP TRIGGER no_ben");
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
      await home.expectBoth("Ben");
    });
  },
  ["sqlite"],
);
