import { expect, test } from "vitest";
import { EVENTS, rows } from "../support/delivery-specs.js";
import { freePort } from "../support/free-port.js";
import { CUSTOMER_SPEC, makeHome, stamped, until } from "../support/home.js";
import { describeTargets } from "../support/targets.js";

const SPECS = {
  "spec/customer.yaml": `${CUSTOMER_SPEC}sources: [N, S]\ncalendar: workdays\n`,
  "spec/ev.yaml": EVENTS,
};

describeTargets("gateway wait", (target) => {
  test("ends once a date has loaded or been skipped, and not for a date that has only been passed", async () => {
    const home = makeHome({ ...SPECS, "gateway.yaml": (await target.fresh()).yaml });
    const load = (feed: string, dates: string, row = `1|${dates}`) =>
      home.gateway("load", home.write("c.txt", stamped(feed, dates, ["ID|NAME", row])));
    function look(feed: string, date: string) {
      const { status, json } = home.gateway("wait", feed, date, "--timeout", "0");
      return [status, ...json.map((each) => each.status)];
    }
    expect(look("CUSTOMER@N", "2026-12-01")).toEqual([1, "waiting"]);

    load("CUSTOMER@N", "20261201");
    load("CUSTOMER@N", "20261202..20261204");
    load("CUSTOMER@S", "20261201", "x|bad");
    expect(look("customer@n", "2026-12-01")).toEqual([0, "loaded"]);
    expect(look("CUSTOMER@N", "2026-12-03")).toEqual([0, "loaded"]);
    expect(look("CUSTOMER@N", "2026-11-30")).toEqual([1, "waiting"]);
    expect(look("CUSTOMER", "2026-12-01")).toEqual([1, "loaded", "waiting"]);
    expect(home.exec(["wait", "CUSTOMER@S", "20261201", "--timeout", "50ms"]).stdout).toContain(
      "quarantined. See: gateway show 3",
    );

    home.gateway("skip", "CUSTOMER@N", "2026-12-07", "--reason", "closed", "--yes");
    expect(look("CUSTOMER@N", "2026-12-07")).toEqual([0, "skipped"]);
    home.gateway("rewind", "CUSTOMER@N", "2026-12-01", "--yes");
    expect(look("CUSTOMER@N", "2026-12-03")).toEqual([1, "waiting"]);

    home.gateway("load", home.write("ev-20261201-1.csv", rows("1,a")));
    home.gateway("skip", "EV", "2026-12-01#2", "--reason", "lost", "--yes");
    expect(["", "#1", "#2", "#3"].map((number) => look("EV", `2026-12-01${number}`)[1])).toEqual([
      "loaded",
      "loaded",
      "skipped",
      "waiting",
    ]);
  });
});

test("it goes on looking while another command loads", async () => {
  const home = makeHome(SPECS);
  // It warns of a Saturday just before it first looks.
  const waiting = home.start(["wait", "CUSTOMER@N", "2026-12-05", "--timeout", "1m"]);
  await until(() => waiting.output.stderr.includes("not on the calendar"));
  await home.call("load", home.write("c.txt", stamped("CUSTOMER@N", "20261204..20261207", ["ID|NAME", "1|Ada"])));
  expect(await waiting.done).toMatchObject({ status: 0, stdout: "CUSTOMER@N for 2026-12-05 has loaded.\n" });
});

test("a mistake is refused at once, and a target that stays down is a fault", async () => {
  const home = makeHome(SPECS);
  const mistakes = [
    ["NOPE", "2026-12-01"],
    ["EV", "soon"],
    ["CUSTOMER@N", "2026-12-01#1"],
    ["EV", "2026-12-01", "--timeout", "5"],
  ];
  for (const words of mistakes) expect(home.gateway("wait", ...words).status).toBe(2);
  home.write("gateway.yaml", `target: { url: "postgres://127.0.0.1:${await freePort()}/none" }`);
  expect(home.gateway("wait", "EV", "2026-12-01", "--timeout", "300ms").status).toBe(3);
});
