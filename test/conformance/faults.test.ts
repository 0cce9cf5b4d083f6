// Whatever becomes of a server, nothing is quarantined, lost or loaded twice.
import { raw } from "sql-template-tag";
import { expect, onTestFinished, test } from "vitest";
import { listFiles } from "../../src/operations/files.js";
import { openHome } from "../../src/operations/home.js";
import { run } from "../../src/operations/run.js";
import { addDays } from "../../src/values/dates.js";
import { CUSTOMER_SPEC, makeHome } from "../support/home.js";
import { startPostgres } from "../support/postgres-server.js";
import { type Cut, startRelay } from "../support/relay.js";
import { administer, describeTargets, serverConfig, type Target, withUrl } from "../support/targets.js";
import { CUSTOMER, customers, homeOn, rival, select, statusesOf, waiting } from "./support.js";

const dayOf = (day: number) => addDays("2024-01-01", day - 1);
const dropDay = (home: Pick<ReturnType<typeof makeHome>, "drop">, day: number, entity = "CUSTOMER") =>
  home.drop(`${entity}${day}.txt`, entity, dayOf(day), customers(3, `day ${day}`));

/** Each day changes all three rows. */
async function expectLoadedOnce(url: string, days: number, entity = "customer"): Promise<void> {
  const [history, imported, loads] = await select(
    serverConfig(url),
    `SELECT name, _valid_from, _valid_to, count(*) AS n FROM ods.${entity}_history GROUP BY name, _valid_from, _valid_to ORDER BY 2`,
    `SELECT name FROM imp.${entity}`,
    `SELECT "date" FROM ods.gateway_loads WHERE lower(entity) = '${entity}' ORDER BY 1`,
  );
  const all = Array.from({ length: days }, (_, i) => i + 1);
  expect(history).toEqual(all.map((day) => [`day ${day}`, dayOf(day), day < days ? dayOf(day + 1) : null, "3"]));
  expect(imported).toEqual(Array(3).fill([`day ${days}`]));
  expect(loads).toEqual(all.map((day) => [dayOf(day)]));
}

async function homeBehindRelay(target: Target) {
  const home = await homeOn(target);
  const relay = await startRelay(home.url);
  home.write("gateway.yaml", home.yaml.replace(home.url, relay.url));
  return { home, relay };
}

describeTargets(
  "a shared or distant server",
  (target) => {
    test("two gateways given the same files load each once", async () => {
      const specs = { ...CUSTOMER, "spec/supplier.yaml": CUSTOMER_SPEC.replace("CUSTOMER", "SUPPLIER") };
      const first = await homeOn(target, specs);
      const homes = [first, makeHome({ ...specs, "gateway.yaml": first.yaml })];
      for (const home of homes)
        for (let day = 1; day <= 8; day++) for (const entity of ["CUSTOMER", "SUPPLIER"]) dropDay(home, day, entity);
      const results = await Promise.all(homes.map((home) => home.start(["run", "--json"]).done));
      expect(results.flatMap((result) => statusesOf(result, 0)).sort()).toEqual([
        ...Array(16).fill("duplicate"),
        ...Array(16).fill("loaded"),
      ]);
      for (const entity of ["customer", "supplier"]) await expectLoadedOnce(first.url, 8, entity);
    });

    test("a line cut during COMMIT, before or after the server hears it, loads the file once", async () => {
      const { home, relay } = await homeBehindRelay(target);
      let day = 0;
      for (const table of ["gateway_loads", "gateway_imports"]) {
        for (const cut of ["before", "after"] as const) {
          const written = new RegExp(`insert into "\\w+"\\."${table}"`);
          relay.cut = (message, earlier) => (/COMMIT\b/.test(message) && written.test(earlier) ? cut : undefined);
          dropDay(home, ++day);
          expect(statusesOf(await home.start(["run", "--json"]).done, 3)).toEqual(["held"]);
          relay.cut = undefined;
          const again = await home.start(["run", "--json"]).done;
          expect(statusesOf(again, 0)).toEqual(["loaded"]);
          expect(again.json[0].counts).toMatchObject({ received: 3, [day === 1 ? "inserted" : "updated"]: 3 });
          await expectLoadedOnce(home.url, day);
        }
      }
    });

    test("so does a line cut at any other message of a load", async () => {
      const { home, relay } = await homeBehindRelay(target);
      const opened = openHome(home.dir);
      // Each cut costs five new connections, and Babelfish takes seconds over one.
      const stride = target.name === "mssql" ? 9 : 1;
      let day = 0;
      for (let cut: Cut = "after"; cut;) {
        dropDay(home, ++day);
        let messages = 0;
        cut = undefined;
        relay.cut = () => (++messages === day * stride ? (cut = "after") : undefined);
        await run(opened, { onFile() {} });
        relay.cut = undefined;
        expect(await run(opened, { onFile() {} })).toEqual([]);
        await expectLoadedOnce(home.url, day);
      }
      expect(day * stride).toBeGreaterThan(30);
      expect([...listFiles(opened)].flat().map(({ status }) => status)).toEqual(Array(day).fill("loaded"));
    });
  },
  ["postgres", "citus", "mssql"],
);

describeTargets(
  "a failing server",
  (target) => {
    test("stopped in the middle of a load, it loses and doubles nothing", async () => {
      const server = await startPostgres();
      onTestFinished(server.remove);
      const home = makeHome({ ...CUSTOMER, "gateway.yaml": `target: { url: "${server.url}" }` });
      dropDay(home, 1);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
      expect(server.log()).not.toMatch(/WARNING|ERROR/);

      // The load gets as far as its own row, with all its versions written.
      await rival(server.url, "LOCK ods.gateway_loads IN SHARE MODE");
      dropDay(home, 2);
      const loading = home.start(["run", "--json"]);
      await waiting(server.url, 1);
      server.stop();
      const cut = await loading.done;
      expect([statusesOf(cut, 3), cut.stderr]).toEqual([
        ["held"],
        expect.stringContaining("connection to the target was lost"),
      ]);

      dropDay(home, 3);
      const down = home.gateway("run");
      expect([statusesOf(down, 3), home.list("inbox")]).toEqual([["held", "held"], []]);
      expect(down.stderr).toContain("Cannot connect to PostgreSQL");

      server.start();
      await expectLoadedOnce(server.url, 1);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded", "loaded"]);
      await expectLoadedOnce(server.url, 3);
    });

    test("another gateway loads the whole of a large file that one was cut off from", async () => {
      const { home, relay } = await homeBehindRelay(target);
      const other = makeHome({ ...CUSTOMER, "gateway.yaml": home.yaml });
      dropDay(home, 1);
      await home.start(["run"]).done;
      for (const each of [home, other]) each.drop("2.txt", "CUSTOMER", dayOf(2), customers(20_000, "Ben"));
      relay.cut = (message, earlier) => (/COMMIT\b/.test(message) && /COPY "imp"/.test(earlier) ? "before" : undefined);
      expect((await home.start(["run"]).done).stderr).toContain("connection to the target was lost");
      await expectLoadedOnce(home.url, 1);
      expect(statusesOf(other.gateway("run"), 0)).toEqual(["loaded"]);
      expect(await home.rows("SELECT name, count(*) FROM imp.customer GROUP BY 1")).toEqual([["Ben", "20000"]]);
    });

    test("a password that is changed during a backlog is refused once, after the backlog has loaded", async () => {
      const server = await startPostgres();
      onTestFinished(server.remove);
      await administer(server.url, "CREATE ROLE loader SUPERUSER LOGIN PASSWORD 'one'");
      const url = withUrl(server.url, { username: "" });
      const home = makeHome({ ...CUSTOMER, "gateway.yaml": `target: { url: "${url}", creds: warehouse }` });
      home.exec(["creds", "set", "warehouse", "--user", "loader"], { input: "one" });
      dropDay(home, 1);
      home.gateway("run");
      dropDay(home, 2);
      for (const day of [3, 4]) home.drop(`${day}.txt`, "CUSTOMER", dayOf(day), customers(20_000));
      const dba = await rival(server.url, "LOCK ods.gateway_loads IN SHARE MODE", "ALTER ROLE loader PASSWORD 'two'");
      const loading = home.start(["run", "--json"]);
      await waiting(server.url, 1);
      await dba.commit();
      expect((await loading.done).json.map(({ status }) => status)).toEqual(["loaded", "loaded", "loaded"]);
      for (const pass of [1, 2]) expect(home.gateway("run").status, `pass ${pass}`).toBeGreaterThan(1);
      expect(server.log().match(/password authentication failed/g)).toHaveLength(1);
      expect(home.exec(["creds", "list"]).stdout).toContain("refused");
    });

    test("sources make their dropped import table again once, and load side by side", async () => {
      const sources = ["A", "B", "C", "D"];
      const home = await homeOn(target, { "spec/customer.yaml": `${CUSTOMER_SPEC}sources: [${sources}]\n` });
      for (const day of [1, 2]) {
        for (const source of sources) dropDay(home, day, `CUSTOMER@${source}`);
        expect(statusesOf(home.gateway("run"), 0)).toEqual(Array(4).fill("loaded"));
        expect(await home.rows("SELECT count(*) FROM imp.customer")).toEqual([["12"]]);
        await administer(home.url, "DROP TABLE imp.customer");
      }
    });

    test("a load that is the victim of a deadlock goes on at the next pass", async () => {
      const home = await homeOn(target);
      dropDay(home, 1);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);

      // The gate keeps the load back until the other client waits for it, so that the load closes the circle.
      const gate = await rival(home.url, "SELECT 1 FROM ods.customer_history FOR UPDATE");
      const other = await rival(home.url, "SET deadlock_timeout = '1min'", "LOCK ods.gateway_loads IN SHARE MODE");
      dropDay(home, 2);
      const loading = home.start(["run", "--json"]);
      await waiting(home.url, 1);
      const locked = other.execute(raw("LOCK ods.customer_history IN SHARE MODE"));
      await waiting(home.url, 2);
      await gate.rollback();
      await locked;
      await other.rollback();

      const victim = await loading.done;
      expect([statusesOf(victim, 3), victim.stderr]).toEqual([["held"], expect.stringContaining("deadlock")]);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
      await expectLoadedOnce(home.url, 2);
    });

    test.each(["ods.customer_history", "imp.customer"])(
      "one that reports a full disk under %s holds the file",
      async (table) => {
        const home = await homeOn(target);
        dropDay(home, 1);
        expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
        await administer(
          home.url,
          "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'",
          `CREATE TRIGGER no_room BEFORE INSERT ON ${table} FOR EACH ROW EXECUTE FUNCTION no_room()`,
        );
        dropDay(home, 2);
        const full = home.gateway("run");
        expect([statusesOf(full, 3), full.stderr]).toEqual([["held"], expect.stringContaining("disk_full")]);
        await administer(home.url, "DROP FUNCTION no_room CASCADE");
        expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
        await expectLoadedOnce(home.url, 2);
      },
    );
  },
  ["postgres"],
);
