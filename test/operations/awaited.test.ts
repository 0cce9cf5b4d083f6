// What status, alerts, reports and doctor say of numbers, parts, markers and shares.
import { readFileSync, rmSync } from "node:fs";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { deliveryHome, zipOf } from "../conformance/deliveries.js";
import { runScript } from "../conformance/support.js";
import { BUNDLE, EVENTS, ev, FOLDERS, net, PARTS, part, rows } from "../support/delivery-specs.js";
import { makeHome } from "../support/home.js";
import { describeTargets } from "../support/targets.js";

type Home = Awaited<ReturnType<typeof deliveryHome>>;
const alertsOf = (home: Home) => home.ok("alerts", "--all").map(({ kind, over }) => `${kind}${over ? " over" : ""}`);
const said = (home: Pick<Home, "exec">, ...words: string[]) => home.exec(words).stdout;

describeTargets("what a feed waits for", (target) => {
  test("a gap is named, and has one alert, which ends with it", async () => {
    const home = await deliveryHome(target, { ev: EVENTS }, "1h");
    home.write("gateway.yaml", `${home.yaml}\nsettle: 0s\nstall: 0s\nalerts: { heldFor: 0s }\n`);
    home.send({ ...ev(1), ...ev(4), ...ev(5), ...ev(1, 2) });
    home.send();
    expect(home.ok("status")).toMatchObject([
      { lastDate: "2026-12-01", lastSequence: 1, awaited: [{ kind: "number", date: "2026-12-01", sequence: 2 }] },
    ]);
    const text = said(home, "status");
    expect(text).toMatch(/EV +2026-12-01#1 +2026-12-01#2 +waiting/);
    expect(text).toContain("EV waits for number 2 of 2026-12-01, and holds 3 files until it loads.");
    expect(text).toContain("gateway skip EV 2026-12-01#2");
    expect(alertsOf(home)).toEqual(["gap"]);

    home.ok("skip", "EV", "2026-12-01#2", "--reason", "lost", "--yes");
    expect(alertsOf(home)).toEqual(["gap over"]);
    home.setStall("0s");
    const [bad] = home.send({ "ev-20261201-3.csv": rows("x,a") });
    expect(said(home, "status")).toContain(
      `number 3 of 2026-12-01, which has come and is quarantined. See: gateway show ${bad.id}`,
    );
    home.send(ev(3));
    expect(alertsOf(home)).toEqual(["gap over", "quarantined over"]);
    expect(home.ok("status")[0]).not.toHaveProperty("awaited");
  });

  test("a hundred parts are one delivery, with one alert once stall has passed", async () => {
    const home = await deliveryHome(target, { item: PARTS }, "1h");
    const sent = Array.from({ length: 100 }, (_, at) => part(at + 1, 100));
    const records = home.send(Object.assign({}, ...sent.filter((_, at) => at !== 6)));
    expect(home.ok("status")).toMatchObject([
      { arriving: 1, awaited: [{ kind: "files", what: "part 7 of 100", parts: [7], waiting: 99 }] },
    ]);
    expect(alertsOf(home)).toEqual([]);
    for (const command of ["status", "run"])
      expect(said(home, command).match(/item-2026.*/g)).toEqual([expect.stringContaining("1of100.csv and 98 more")]);

    home.setStall("0s");
    home.send();
    home.send();
    expect(home.ok("alerts")).toMatchObject([
      { kind: "incomplete", text: expect.stringContaining("ITEM waits for part 7 of 100 for 2026-12-01") },
    ]);
    const [loaded] = home.send(sent[6]);
    expect(alertsOf(home)).toEqual(["incomplete over"]);
    expect(home.ok("show", String(records.at(-1).id))).toMatchObject([{ id: loaded.id, status: "loaded" }]);
  });

  test("parts that were handed in count for their feed", async () => {
    const home = await deliveryHome(target, { item: PARTS });
    home.write("gateway.yaml", `${home.yaml}\nstall: 0s\nalerts: { heldFor: 0s }\n`);
    const [one, two, three] = [1, 2, 3].map((n) => home.write(...Object.entries(part(n, 3))[0]!));
    const [held] = home.ok("load", one!, three!);
    expect(home.ok("status")).toMatchObject([{ feed: "ITEM", held: 1, awaited: [{ what: "part 2 of 3" }] }]);
    expect(said(home, "show", String(held.id))).toMatch(/Feed +ITEM[^]*gateway load FILE/);
    expect(alertsOf(home)).toEqual(["incomplete"]);
    home.ok("load", two!);
    expect(alertsOf(home)).toEqual(["incomplete over"]);
  });

  test("a late alert names the marker, and a marker without files is told of", async () => {
    const spec = FOLDERS.replace("due: never", "start: 2020-12-01");
    const home = await deliveryHome(target, { item: spec });
    home.send({ "dt=2020-12-01/part-0.csv": rows("1,a") });
    expect(home.ok("alerts").find(({ kind }) => kind === "late").text).toContain(
      "has not loaded. It waits for the marker dt=2020-12-01/_SUCCESS.",
    );
    rmSync(home.path("inbox/dt=2020-12-01/part-0.csv"));
    home.send({ "dt=2020-12-01/_SUCCESS": "" });
    expect(alertsOf(home)).toEqual(["late", "incomplete over", "incomplete"]);
    expect(said(home, "status")).toContain("waits for the files that dt=2020-12-01/_SUCCESS stands for");
  });

  test("a refused bundle has one alert, and each innocent share leads to the one at fault", async () => {
    const home = await deliveryHome(target, BUNDLE);
    const shares = home.send({ "net-20261201.zip": zipOf(net("x,1")) });
    const [stop, call] = ["STOP", "CALL"].map((name) => shares.find(({ entity }) => entity === name).id);
    expect(home.ok("alerts")).toMatchObject([{ fileId: call, text: expect.stringContaining("its share for STOP") }]);
    expect(said(home, "show", String(stop))).toMatch(new RegExp(`share for CALL.*\n +gateway show ${call}\n`));
  });

  test("previews, histories and exports give numbers", async () => {
    const home = await deliveryHome(target, { ev: EVENTS });
    home.send({ ...ev(1), ...ev(2), ...ev(3) });
    expect(said(home, "history", "EV", "1")).toContain("2026-12-01#2  updated");
    expect(said(home, "export", "EV", "-o", "out.txt")).toContain("as of 2026-12-01, as number 1.");
    expect(said(home, "rewind", "EV", "2026-12-01#2")).toMatch(
      /2026-12-01#3 +rewound[^]*the rows of 2026-12-01 as number 1/,
    );
  });

  test("differences and rejected rows are placed in their parts", async () => {
    const home = await deliveryHome(target, { item: `${PARTS}maxRejects: 1\nchecks: { ok: { assert: "V <> 'no'" } }` });
    home.send({ ...part(1, 2), "item-20261201-2of2.csv": rows("2,b", "3,no") });
    await runScript(
      home.config,
      `update ${target.name === "sqlite" ? "" : "ods."}item_history set v = 'z' where id = 2`,
    );
    expect(home.ok("reconcile", "ITEM")[0].differences).toMatchObject([{ file: "item-20261201-2of2.csv", line: 2 }]);
    home.ok("report", "-o", home.path("audit.xlsx"));
    const book = unzipSync(readFileSync(home.path("audit.xlsx")));
    const strings = [...strFromU8(book["xl/sharedStrings.xml"]!).matchAll(/<t[^>]*>([^<]*)/g)].map(([, text]) => text);
    const rejects = strFromU8(book["xl/worksheets/sheet6.xml"]!);
    const cell = (place: string) => Number(new RegExp(`r="${place}"[^>]*><v>(\\d+)`).exec(rejects)![1]);
    expect([strings[cell("D2")], cell("E2")]).toEqual(["item-20261201-2of2.csv", 3]);
  });
});

describe("doctor", () => {
  const warningsOf = (specs: Record<string, string>) => {
    const home = makeHome(Object.fromEntries(Object.entries(specs).map(([name, text]) => [`spec/${name}.yaml`, text])));
    return home.gateway("doctor").json.flatMap(({ check, message }) => (check === "names" ? message : []));
  };

  test("sound patterns have no warning", () => {
    expect(warningsOf({ ...BUNDLE, ev: EVENTS, item: FOLDERS })).toEqual([]);
  });

  test.each([
    [{ ...BUNDLE, stop: BUNDLE.stop.replace(/member.*/, "") }, "give spec/stop.yaml a member"],
    [{ ev: EVENTS, all: PARTS.replace(/item-.*csv/, "*-{date}-*.csv") }, "Narrow the patterns"],
    [{ ...BUNDLE, stop: `${BUNDLE.stop}\ncalendar: workdays` }, "differ in their calendar"],
    [{ item: FOLDERS.replace("_SUCCESS", ".done") }, "would wait in vain for"],
    [{ item: FOLDERS.replace(", done: _SUCCESS", "") }, "add manifest.done"],
  ])("a doubtful one has: %#", (specs, words) => {
    expect(warningsOf(specs)).toEqual([expect.stringContaining(words)]);
  });
});
