import fc from "fast-check";
import { expect, it } from "vitest";
import { includesDate, rangeWithout } from "../../src/values/date-range.js";
import { CUSTOMER_SPEC, makeHome, statuses } from "../support/home.js";
import { describeTargets } from "../support/targets.js";

const ROWS = ["ID|NAME", "1|Ada"];
const july = (day: number) => `2009-07-${String(day).padStart(2, "0")}`;
const ORDERS = `${CUSTOMER_SPEC.replace("CUSTOMER", "ORDERS")}lookups: { buyer: { entity: CUSTOMER, on: { ID: ID } } }\n`;

describeTargets("unskip", (target) => {
  it("takes back the dates that no load has passed, and a rebuild does not bring them back", async () => {
    const home = makeHome({
      "gateway.yaml": (await target.fresh()).yaml,
      "spec/c.yaml": CUSTOMER_SPEC,
      "spec/o.yaml": ORDERS,
    });
    const does = (...words: string[]) => home.gateway(...words, "--reason", "a test");
    const skips = () =>
      home
        .query("select date_from, date_to, reason from ods.gateway_skips order by 1")
        .map((row) => Object.values(row).join(" "));
    home.drop("c1.txt", "CUSTOMER", july(1), ROWS);
    for (const day of [1, 2]) home.drop(`o${day}.txt`, "ORDERS", july(day), ROWS);
    home.gateway("run");
    expect(statuses(does("skip", "CUSTOMER", `${july(2)}..2010-07-03`))).toEqual({ "o2.txt": "loaded" });

    expect(home.gateway("unskip", "CUSTOMER", july(5)).stderr).toContain("--reason");
    expect(does("unskip", "ORDERS", july(5))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("has not skipped"),
    });
    expect(does("unskip", "CUSTOMER", july(2))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("rewind ORDERS to 2009-07-01"),
    });
    expect(does("unskip", "customer", july(5)).status).toBe(0);
    expect(skips()).toEqual([`${july(2)} ${july(4)} a test`, `${july(6)} 2010-07-03 a test`]);
    expect(home.gateway("status").json[0].nextExpected).toBe(july(5));

    expect(does("unskip", "--all", "2009-01-01..2010-12-31").stderr).toMatch(
      /Took back the skip of 2009-07-03\.\.2010-07-03.*keeps its skip of 2009-07-02/s,
    );
    expect(does("rebuild", "CUSTOMER", "--yes").status).toBe(0);
    expect(skips()).toEqual([`${july(2)} ${july(2)} a test`]);
    expect(statuses(home.gateway("files"))["o2.txt"]).toBe("loaded");

    // The refusal's own advice.
    does("rewind", "ORDERS", july(1), "--yes");
    expect([does("unskip", "CUSTOMER", july(2)).status, skips()]).toEqual([0, []]);
  });
});

it("skips only what a feed waits for", () => {
  const home = makeHome({
    "spec/c.yaml": `${CUSTOMER_SPEC}calendar: workdays\n`,
    "spec/l.yaml": `${CUSTOMER_SPEC.replace("CUSTOMER", "LATER")}start: 2010-01-01\n`,
  });
  const skip = (...words: string[]) => home.gateway("skip", ...words, "--reason", "a test");
  home.drop("3.txt", "CUSTOMER", july(3), ROWS);
  home.gateway("run");
  for (const [feed, date, why] of [
    ["CUSTOMER", `${july(4)}..${july(5)}`, "follows the workdays calendar"],
    ["CUSTOMER", july(2), "has loaded up to 2009-07-03"],
    ["LATER", july(6), "starts on 2010-01-01"],
    ["--all", july(4), "No feed waits"],
  ])
    expect(skip(feed!, date!)).toMatchObject({ status: 2, stderr: expect.stringContaining(why!) });
  expect(skip("--all", july(6)).stderr).toContain("Skipped 2009-07-06 for CUSTOMER.");
  expect(skip("CUSTOMER", july(6))).toMatchObject({ status: 0, stderr: expect.stringContaining("skipped before") });
  expect(skip("LATER", "2009-01-01..9999-12-31").status).toBe(0);

  // A date before the first load matters once a still earlier file has come.
  home.drop("1.txt", "CUSTOMER", july(1), ROWS);
  const [{ id }] = home.gateway("run").json;
  expect([skip("CUSTOMER", july(2)).status, home.gateway("replace", `${id}`, "--yes").status]).toEqual([0, 0]);
});

it("leaves of a range exactly the dates outside the cut", () => {
  const day = fc.integer({ min: 1, max: 12 });
  const range = fc.tuple(day, day).map(([a, b]) => ({ from: july(Math.min(a, b)), to: july(Math.max(a, b)) }));
  const property = fc.property(range, range, day.map(july), (whole, cut, date) => {
    return includesDate(rangeWithout(whole, cut), date) === (includesDate([whole], date) && !includesDate([cut], date));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
