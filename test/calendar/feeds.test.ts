// Weekly, monthly and irregular feeds and jobs, through the built command.
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { daysAgo } from "../jobs/support.js";
import { makeHome, statuses, type TestHome } from "../support/home.js";
import { addUser, servePage, SETTINGS, signedIn, wordsOf } from "../web/support.js";

const UTC = `${SETTINGS}timezone: UTC\n`;
const specOf = (entity: string, more: string) =>
  `entity: ${entity}\nmode: delta\nkey: [ID]\ncolumns: { ID: integer }\n${more}\n`;
const weekdayOf = (date: string) => DateTime.fromISO(date).toFormat("ccc", { locale: "en" }).toLowerCase();
const drop = (home: TestHome, feed: string, date: string) => home.drop(`${feed}-${date}.txt`, feed, date, ["ID", "1"]);
const lateAlerts = (home: TestHome) => home.gateway("alerts", "--all").json.filter(({ kind }) => kind === "late");

/** Runs the command that a message ends with. */
function follow(home: TestHome, advice: string) {
  return home.exec([...advice.split(": gateway ")[1]!.split(" "), "--yes"]);
}

test("a missing week is late, alerts once, and holds the next until it is skipped", () => {
  const [first, missing, third] = [daysAgo(15), daysAgo(8), daysAgo(1)];
  const calendar = `[${weekdayOf(first)}]`;
  const home = makeHome({ "gateway.yaml": UTC, "spec/w.yaml": specOf("W", `calendar: ${calendar}\ndue: +3wd 08:00`) });
  for (const date of [first, daysAgo(14), third]) drop(home, "W", date);
  const run = home.gateway("run");
  expect(
    Object.entries(statuses(run))
      .sort()
      .map(([, status]) => status),
  ).toEqual(["loaded", "quarantined", "held"]);
  expect(run.stdout).toContain(`not on the ${calendar} calendar, which goes from ${first} to ${missing}`);
  expect(home.gateway("status")).toMatchObject({ status: 1, json: [{ nextExpected: missing, late: true }] });
  expect(home.gateway("skip", "W", daysAgo(9), "--reason", "none").status).toBe(2);

  home.gateway("run");
  expect(lateAlerts(home)).toMatchObject([{ over: false, text: expect.stringContaining(missing) }]);
  expect(follow(home, lateAlerts(home)[0].text).status).toBe(0);
  expect(home.gateway("status").json).toMatchObject([{ lastDate: third, nextExpected: daysAgo(-6), late: false }]);
  expect(lateAlerts(home)).toMatchObject([{ over: true }]);
});

test("a feed on any is late once its last date is too old, until a file comes or the silence is skipped", () => {
  const spec = (entity: string, more = "") => specOf(entity, `calendar: any\ndue: "+10d"\n${more}`);
  const home = makeHome({
    "gateway.yaml": UTC,
    ...{ "spec/a.yaml": spec("A"), "spec/b.yaml": spec("B"), "spec/c.yaml": spec("C") },
    ...{ "spec/d.yaml": spec("D"), "spec/e.yaml": spec("E", `start: ${daysAgo(30)}`) },
  });
  for (const [feed, age] of Object.entries({ A: 10, B: 11, C: 20 })) drop(home, feed, daysAgo(age));
  const late = () => home.gateway("status").json.flatMap(({ feed, late }) => (late ? feed : []));
  home.gateway("run");
  home.gateway("skip", "--all", daysAgo(3), "--reason", "a holiday");
  home.gateway("run");
  expect(late()).toEqual(["B", "C", "E"]);
  const alerts = lateAlerts(home).sort((a, b) => a.subject.localeCompare(b.subject));
  expect(alerts.map(({ subject }) => subject)).toEqual(["B", "C", "E"]);
  expect(home.exec(["status"]).stdout).toContain(
    `B is late: its last file is for ${daysAgo(11)}, and the next was due by ${daysAgo(1)} 23:59.`,
  );

  drop(home, "B", daysAgo(2));
  home.gateway("run");
  expect(follow(home, alerts[1].text).stdout).toContain(
    `C then owes a file for ${daysAgo(-1)} or later, by ${daysAgo(-10)}`,
  );
  follow(home, alerts[2].text);
  expect(late()).toEqual([]);
  expect(lateAlerts(home).map(({ over }) => over)).toEqual([true, true, true]);
  drop(home, "C", daysAgo(5));
  expect(home.gateway("run").json).toMatchObject([{ status: "loaded" }]);
});

test("a daily feed waits for its monthly parent only from the parent's date on, which a holiday moves", () => {
  const home = makeHome({
    "gateway.yaml": `${UTC}calendars: { opening: { days: first-workday, holidays: [2021-01-01, 2999-01-01] } }`,
    "spec/p.yaml": specOf("P", "calendar: opening\ndue: never"),
    "spec/c.yaml": specOf("C", "due: never\nlookups: { p: { entity: P, on: { ID: ID } } }"),
  });
  drop(home, "P", "2020-12-01");
  for (const date of ["2021-01-03", "2021-01-04"]) drop(home, "C", date);
  expect(statuses(home.gateway("run"))).toMatchObject({ "C-2021-01-03.txt": "loaded", "C-2021-01-04.txt": "held" });
  drop(home, "P", "2021-01-04");
  expect(statuses(home.gateway("run"))).toEqual({ "P-2021-01-04.txt": "loaded", "C-2021-01-04.txt": "loaded" });
});

test("the page and the metrics show each kind of late feed, and its deadline", async () => {
  const home = makeHome({
    "gateway.yaml": UTC,
    "spec/a.yaml": specOf("A", 'calendar: any\ndue: "+5d"'),
    "spec/q.yaml": specOf("Q", 'calendar: quarter-end\ndue: "+3wd 08:00"'),
    "spec/y.yaml": specOf("Y", "calendar: year-end"),
  });
  for (const [feed, date] of Object.entries({ A: daysAgo(8), Q: "2022-12-31", Y: "2020-12-31" }))
    drop(home, feed, date);
  home.gateway("run");
  addUser(home, "ann");
  const user = await signedIn((await servePage(home)).url, "ann");
  const page = async (path: string) => (await user.get(path)).text;

  expect((await page("/metrics")).match(/^gateway_feed_late\{.*\} 1$/gm)).toHaveLength(3);
  const overview = await page("/");
  expect(wordsOf(overview)).toContain(`A has not loaded a file for ${daysAgo(7)} or later.`);
  expect(wordsOf(overview)).toContain("late 2023-03-31");
  expect(overview).toContain(`title="${daysAgo(3)}: late"`);
  expect(wordsOf(await page("/feeds/A"))).toContain(`expects a file by ${daysAgo(3)} 23:59`);
  const quarters = await page("/feeds/Q?to=2023-06-30");
  expect(wordsOf(quarters)).toContain(
    "due 08:00, 3 working days after its date · expects 2023-03-31 by 2023-04-05 08:00",
  );
  expect([...quarters.matchAll(/title="([\d-]+: \w+)"/g)].map(([, title]) => title)).toEqual([
    "2022-12-31: loaded",
    "2023-03-31: late",
    "2023-06-30: late",
  ]);
  expect(await page("/feeds/Y")).toContain("<small>2020</small>31");
});

test("a job is planned on a list of days, and waits for working days", () => {
  const schedule = 'calendar: [15, 31], date: today, at: "20:00", until: "+2wd 12:00", start: 2021-01-01';
  const home = makeHome({
    "gateway.yaml": UTC,
    "spec/jobs/j.yaml": `job: J\nschedule: { ${schedule} }\nsteps: [sql: { connection: target, sql: select 1 }]`,
  });
  expect(
    home
      .gateway("jobs", "plan")
      .json.slice(0, 4)
      .map(({ planned, until }) => [planned, until]),
  ).toEqual([
    ["2021-01-15 20:00", "2021-01-19 12:00"],
    ["2021-01-31 20:00", "2021-02-02 12:00"],
    ["2021-02-15 20:00", "2021-02-17 12:00"],
    ["2021-02-28 20:00", "2021-03-02 12:00"],
  ]);
});

test("doctor names a deadline without effect, and a job whose dates its entity would refuse", () => {
  const job = (name: string, calendar: string) => `job: ${name}\nschedule: { calendar: ${calendar}, at: "06:00" }
steps: [extract: { connection: target, sql: select 1 as id, entity: W }]`;
  const home = makeHome({
    "spec/a.yaml": specOf("A", 'calendar: any\ndue: "08:00"'),
    "spec/b.yaml": specOf("B", "calendar: any"),
    "spec/w.yaml": specOf("W", "calendar: [mon, fri]"),
    ...{ "spec/jobs/off.yaml": job("OFF", "workdays"), "spec/jobs/on.yaml": job("ON", "[fri]") },
  });
  const findings = home.gateway("doctor").json.filter(({ check }) => check === "calendars");
  expect(findings.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^A is never late.*due: "\+10d"/),
    expect.stringMatching(/^Job OFF has a run for .* not on W's calendar, \[mon, fri\]/),
  ]);
});

test("samples of a twice-weekly feed give a spec under which they load, and the next date is awaited", () => {
  const home = makeHome({ "gateway.yaml": UTC });
  const paths = ["04", "07", "11", "14"].map((day) =>
    home.write(`inbox/stock_202101${day}.csv`, `id,n\n1,${day}\n2,7\n`),
  );
  const { stdout } = home.exec(["spec", "infer", ...paths]);
  expect(stdout).toMatch(/^calendar: \[mon, thu\]$/m);
  home.write("spec/stock.yaml", stdout);
  home.gateway("run");
  expect(home.gateway("status").json).toMatchObject([{ lastDate: "2021-01-14", nextExpected: "2021-01-18" }]);
});
