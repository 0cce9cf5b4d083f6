// What other sessions see while the gateway writes.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { homeOn, rival, statusesOf, waiting } from "./support.js";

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
  },
  ["postgres"],
);
