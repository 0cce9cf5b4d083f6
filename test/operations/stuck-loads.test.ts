import { expect, test } from "vitest";
import { customers, homeOn, rival } from "../conformance/support.js";
import { freePort } from "../support/free-port.js";
import { until } from "../support/home.js";
import { describeTargets } from "../support/targets.js";

const IMPATIENT = `data:text/javascript,${encodeURIComponent(
  'import { setEnvironmentData } from "node:worker_threads"; setEnvironmentData("thresholds", { stuckLoadMs: 1500 });',
)}`;

describeTargets(
  "a load that makes no progress",
  (target) => {
    test("is a fault, which /healthz shows until the load goes on", async () => {
      const home = await homeOn(target);
      home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(1));
      home.gateway("run");
      const port = await freePort();
      home.write("gateway.yaml", `${home.yaml}web: { port: ${port} }\n`);
      const health = () =>
        fetch(`http://127.0.0.1:${port}/healthz`).then(
          ({ status }) => status,
          () => 0,
        );

      const lock = await rival(home.url, "LOCK ods.gateway_loads IN SHARE MODE");
      home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(2));
      const { output } = home.start(["serve"], { env: { NODE_OPTIONS: `--import=${IMPATIENT}` } });
      await until(async () => (await health()) === 503);
      expect(output.stderr).toMatch(/load of 2\.txt \(file 2\) has made no progress/);
      await until(() => home.gateway("alerts").json.some(({ text }) => text.includes("no progress")));
      await lock.rollback();
      await until(async () => (await health()) === 200);
    });
  },
  ["postgres"],
);
