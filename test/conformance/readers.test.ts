// What other sessions see while the gateway writes.
import { readFileSync } from "node:fs";
import { raw } from "sql-template-tag";
import { expect, test } from "vitest";
import { CUSTOMER_SPEC } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { customers, holdSnapshot, homeOn, rival, select, type Select, statusesOf, waiting } from "./support.js";

const priceSpec = (scale: number) => `entity: PRICE
mode: snapshot
key: [ID]
due: never
columns: { ID: integer, AMOUNT: { type: decimal, scale: ${scale}, precision: ${10 + scale} } }
`;

describeTargets(
  "readers",
  (target) => {
    test("an export that starts while a load widens a decimal has every row", async () => {
      const home = await homeOn(target, { "spec/price.yaml": priceSpec(2) });
      home.drop("1.txt", "PRICE", "2024-03-01", ["ID|AMOUNT", "1|1.25", "2|2.50"]);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);

      home.write("spec/price.yaml", priceSpec(4));
      home.drop("2.txt", "PRICE", "2024-03-02", ["ID|AMOUNT", "1|1.25", "2|2.5001"]);
      const ledger = await rival(home.url, "LOCK TABLE ods.gateway_loads IN SHARE MODE");
      const load = home.start(["run"]);
      await waiting(home.url, 1);
      const exported = home.start(["export", "PRICE", "-o", "out.txt"]);
      await waiting(home.url, 2);
      await ledger.rollback();

      expect([(await load.done).status, (await exported.done).status]).toEqual([0, 0]);
      const [manifest, ...lines] = readFileSync(home.path("out.txt"), "utf8").trimEnd().split("\n");
      expect(manifest).toMatch(/^PRICE\|2024-?03-?02\|2\|/);
      expect(lines).toEqual(["ID|AMOUNT", "1|1.2500", "2|2.5001"]);
    });

    /** A load is held up at its ledger row, and a repair at its first change, while the reader begins. */
    test.for([
      ["a large first load", 0, ["run"]],
      ["a large later load", 1, ["run"]],
      ["a rebuild", 2, ["rebuild", "CUSTOMER", "--yes"]],
    ] as const)("a snapshot that is taken during %s has none of it", async ([, loaded, command]) => {
      const home = await homeOn(target);
      home.drop("bad.txt", "CUSTOMER", "2024-03-01", ["ID|NAME", "one|Ada"]);
      for (let day = 1; day <= Math.min(2, loaded + 1); day++) {
        home.gateway("run");
        home.drop(`${day}.txt`, "CUSTOMER", `2024-03-0${day}`, customers(20_000, `day ${day}`));
      }
      if (loaded === 2) home.gateway("run");
      const look = (select: Select) =>
        select(
          "SELECT name, _load_id, count(*) FROM ods.customer_history GROUP BY 1, 2 ORDER BY 1",
          "SELECT name, _load_id, count(*) FROM imp.customer GROUP BY 1, 2",
          "SELECT id, status FROM ods.gateway_loads ORDER BY 1",
        );
      const now = () => look((...statements) => select(home.config, ...statements));
      const before = await now();
      expect(before[2]).toHaveLength(loaded);

      const ledger = await rival(home.url, "LOCK TABLE ods.gateway_loads IN SHARE MODE");
      const writing = home.start([...command]);
      await waiting(home.url, 1);
      const reader = await holdSnapshot(home.config, look);
      expect(await now()).toEqual(before);
      await ledger.rollback();
      expect((await writing.done).status).toBe(0);
      expect(await reader.read()).toEqual(before);
      expect(await now()).not.toEqual(before);
    });

    test("a new column gives way to an open reader, and other feeds go on", async () => {
      const home = await homeOn(target, { "spec/customer.yaml": CUSTOMER_SPEC, "spec/price.yaml": priceSpec(2) });
      home.drop("1.txt", "CUSTOMER", "2024-03-01", customers(1));
      home.gateway("run");
      home.write("spec/customer.yaml", `${CUSTOMER_SPEC}  TOWN: text\n`);
      home.drop("2.txt", "CUSTOMER", "2024-03-02", ["ID|NAME|TOWN", "1|Ada|Rome"]);
      home.drop("price.txt", "PRICE", "2024-03-03", ["ID|AMOUNT", "1|1.25"]);

      const reader = await rival(home.url, "SELECT FROM ods.customer_history");
      const loading = home.start(["run", "--json"]);
      await waiting(home.url, 1);
      expect(await reader.query(raw("SELECT name FROM imp.customer"))).toEqual([{ name: "Ada" }]);
      expect(await reader.query(raw("SELECT name FROM ods.customer"))).toEqual([{ name: "Ada" }]);
      const blocked = await loading.done;
      expect(statusesOf(blocked, 3).sort()).toEqual(["held", "loaded"]);
      expect(blocked.stderr).toMatch(/Another session, such as a report/);
      expect(blocked.stderr).not.toMatch(/deadlock|account/);

      await reader.commit();
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
    });

    test("a repair that alters two entities holds neither while it waits for a reader", async () => {
      const child = `${CUSTOMER_SPEC}lookups: { p: { entity: PRICE, on: { ID: ID } } }\n`;
      const home = await homeOn(target, { "spec/customer.yaml": child, "spec/price.yaml": priceSpec(2) });
      home.drop("price.txt", "PRICE", "2024-03-01", ["ID|AMOUNT", "1|1.25"]);
      home.drop("1.txt", "CUSTOMER", "2024-03-01", ["ID|NAME", "1|Ada"]);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded", "loaded"]);
      home.write("spec/price.yaml", priceSpec(4));
      home.write(
        "spec/customer.yaml",
        child.replace("lookups:", "  TOWN: { type: text, since: 2024-04-01 }\nlookups:"),
      );

      const reader = await rival(home.url, "SELECT FROM ods.customer");
      const repairing = home.start(["rebuild", "PRICE", "--yes"]);
      await waiting(home.url, 1);
      expect(await reader.query(raw("SELECT amount FROM ods.price"))).toEqual([{ amount: "1.25" }]);
      await reader.commit();
      expect(await repairing.done).toMatchObject({ status: 0 });
    });
  },
  ["postgres"],
);
