// The scheduler on a simulated clock, with a real source, real steps and the real records.
import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { selectAlerts } from "../../src/control/alerts.js";
import { controlOf } from "../../src/control/control.js";
import { openHome } from "../../src/home/home.js";
import { nextDue, planRuns } from "../../src/jobs/due.js";
import { runNow, tickJob } from "../../src/jobs/runs.js";
import { windowStart } from "../../src/jobs/schedule.js";
import { jobsOf } from "../../src/operations/jobs/find.js";
import { addDays } from "../../src/values/dates.js";
import { makeHome } from "../support/home.js";
import { sqliteSource } from "./support.js";

const ZONE = "Europe/Warsaw";
const HOLIDAYS = ["2026-01-01", "2026-01-06", "2026-04-06", "2026-05-01", "2026-11-11", "2026-12-25", "2027-01-01"];
const MINUTE = "yyyy-MM-dd HH:mm";

function simulate(settings: string) {
  const files = makeHome({
    "gateway.yaml": `timezone: ${ZONE}
calendars: { bank: { days: workdays, monthEnd: true, holidays: [${HOLIDAYS}] } }
connections: { core: { url: "sqlite:core.db" } }`,
    "spec/jobs/morning.yaml": `job: MORNING\n${settings}
steps:\n  - sql: { connection: core, sql: "insert into ran values (:date, :from)" }`,
  });
  const core = sqliteSource(
    files,
    "pragma journal_mode = wal; create table eod (day); create table ran (day not null, since)",
  );
  const home = openHome(files.dir);
  controlOf(home).pragma("synchronous = off");
  const { jobs, broken, specs } = jobsOf(home);
  expect(broken).toEqual([]);
  const job = jobs.get("MORNING")!;
  const tries: { at: string; date: string; status: string }[] = [];
  const instantOf = (minute: string) => DateTime.fromFormat(minute, MINUTE, { zone: ZONE }).toMillis();
  const contextAt = (instant: number) => ({ home, specs, faults: [], now: () => new Date(instant) });

  /** Looks at the job as `serve` does, every so many minutes. `before` says whether the gateway is up. */
  async function pass(from: string, to: string, minutes: number, before?: (instant: number) => boolean) {
    for (let instant = instantOf(from), end = instantOf(to); instant <= end; instant += minutes * 60_000) {
      if (before?.(instant) === false) continue;
      const context = contextAt(instant + 700);
      planRuns(context, job);
      if (!nextDue(context, job)) continue;
      const at = DateTime.fromMillis(instant, { zone: ZONE }).toFormat(MINUTE);
      for (const { run } of await tickJob(context, job)) tries.push({ at, date: run.date, status: run.status });
    }
  }
  return {
    ...{ core, tries, pass, instantOf },
    byHand: (minute: string, request: object) => runNow(contextAt(instantOf(minute)), job, request),
    ran: () => core.prepare("select day, since from ran").raw().all() as string[][],
    alerts: () => selectAlerts(home, "ORDER BY id").map(({ kind, text }) => `${kind} ${/\d{4}-\d\d-\d\d/.exec(text)}`),
  };
}

test("each date of a year runs exactly once, through late sources, a day of downtime and both clock changes", async () => {
  const { core, tries, pass, ran, alerts, instantOf } = simulate(`
schedule: { calendar: bank, at: "06:01", retryEvery: 20m, until: "10:05", start: 2026-01-01 }
ready: { connection: core, sql: "select 1 from eod where day = :date" }`);
  const year = Array.from({ length: 365 }, (_, day) => DateTime.utc(2026, 1, 1).plus({ days: day }));
  const dates = year
    .filter((day) => day.day === day.daysInMonth || (day.weekday <= 5 && !HOLIDAYS.includes(day.toISODate()!)))
    .map((day) => day.toISODate()!);
  const late: Record<string, string> = { "2026-03-10": "2026-03-11 08:30", "2026-06-16": "2026-06-17 15:00" };
  const closings = dates.map((date) => ({ date, at: instantOf(late[date] ?? `${date} 23:00`) }));
  const [down, up] = [instantOf("2026-09-07 20:00"), instantOf("2026-09-09 03:00")];

  await pass("2026-01-01 00:01", "2027-01-04 12:01", 10, (now) => {
    while (closings[0] && closings[0].at <= now) core.prepare("insert into eod values (?)").run(closings.shift()!.date);
    return now < down || now > up;
  });

  expect(ran().map(([date]) => date)).toEqual(dates);
  const timesOf = (date: string) => tries.filter((each) => each.date === date).map(({ at }) => at.slice(5));
  expect(timesOf("2026-03-10").join()).toBe(
    ["06:01", "06:21", "06:41", "07:01", "07:21", "07:41", "08:01", "08:21", "08:41"]
      .map((time) => `03-11 ${time}`)
      .join(),
  );
  expect(timesOf("2026-06-16").slice(-3)).toEqual(["06-17 10:01", "06-17 10:11", "06-18 06:01"]);
  expect(timesOf("2026-09-07")).toEqual(["09-09 03:01"]);
  // Saturday 31 January is a month end: it runs Friday's date, and is itself run on Monday.
  expect([timesOf("2026-01-30"), timesOf("2026-01-31")]).toEqual([["01-31 06:01"], ["02-02 06:01"]]);
  const usual = tries.filter(({ date }) => !late[date] && date !== "2026-09-07");
  expect(usual.filter(({ at }) => !at.endsWith("06:01"))).toEqual([]);
  expect(alerts()).toEqual(["job-never-ready 2026-06-16", "job-missed 2026-09-07"]);
});

test("a time that a clock change skips or repeats runs once", async () => {
  for (const [day, at] of [
    ["2026-03-29", "03:00"],
    ["2026-10-25", "02:30"],
  ]) {
    const { pass, tries, alerts } = simulate('schedule: { at: "02:30", date: today }');
    await pass(`${day} 00:00`, `${day} 23:59`, 1);
    expect([tries, alerts()]).toEqual([[{ at: `${day} ${at}`, date: day, status: "done" }], []]);
  }
});

test("hours may run past midnight", async () => {
  const { pass, tries } = simulate(`schedule: { at: "23:00", until: "01:00", retryEvery: 1h }
ready: { connection: core, sql: "select count(*) from eod" }`);
  await pass("2026-02-03 12:00", "2026-02-04 12:00", 1);
  expect(tries.map(({ at, status }) => `${at.slice(11)} ${status}`)).toEqual([
    ...["23:00 not-ready", "00:00 not-ready", "01:00 not-ready", "01:01 never-ready"],
  ]);
});

test("missed dates run oldest first, each window starting where the last ended, less the overlap", async () => {
  const { pass, ran, alerts, byHand } = simulate(
    'schedule: { calendar: bank, at: "06:00" }\nwindow: { start: 2000-01-01, overlap: 1d }',
  );
  await byHand("2026-02-05 12:00", {});
  await byHand("2026-02-05 12:00", { range: { from: "2026-01-10", to: "2026-01-12" }, date: "2026-02-05" });
  await pass("2026-02-10 12:00", "2026-02-10 12:00", 1);
  expect(ran()).toEqual([
    ["2026-02-04", "2000-01-01"],
    ["2026-02-05", "2026-01-10"],
    ["2026-02-05", "2026-02-04"],
    ["2026-02-06", "2026-02-05"],
    ["2026-02-09", "2026-02-06"],
  ]);
  expect(alerts()).toEqual(["job-missed 2026-02-05", "job-missed 2026-02-06"]);
  await byHand("2026-02-10 13:00", { init: true });
  expect(ran().at(-1)).toEqual(["2026-02-09", "2000-01-01"]);
});

test("a failed run is tried `retries` more times and alerts once, and the next window covers it", async () => {
  const { core, pass, tries, ran, alerts } = simulate(
    'schedule: { at: "06:00", retryEvery: 10m }\nretries: 2\nwindow: { start: 2026-02-01 }',
  );
  core.exec(
    "create trigger broken before insert on ran when new.day = '2026-02-03' begin select raise(abort, 'no'); end",
  );
  await pass("2026-02-03 05:00", "2026-02-06 05:00", 5);
  expect(tries.filter(({ status }) => status === "failed").map(({ at }) => at.slice(11))).toEqual([
    "06:00",
    "06:10",
    "06:20",
  ]);
  expect(ran()).toEqual([
    ["2026-02-02", "2026-02-01"],
    ["2026-02-04", "2026-02-03"],
  ]);
  expect(alerts()).toEqual(["job-failed 2026-02-03"]);
});

test("windows leave no day out, and never start before the window does", () => {
  fc.assert(
    fc.property(fc.nat(5), fc.array(fc.integer({ min: 1, max: 9 })), (overlapDays, strides) => {
      const window = { start: "2026-01-01", overlapDays };
      let covered = window.start;
      for (const stride of strides) {
        const date = addDays(covered, stride);
        const from = windowStart(window, covered, date);
        expect(from >= window.start && from <= addDays(covered, 1)).toBe(true);
        covered = date;
      }
    }),
    { seed: 6 },
  );
});

test("a quarterly job follows on from a run by hand, and asks until its working days are over", async () => {
  const { core, pass, ran, alerts, byHand } = simulate(`
schedule: { calendar: quarter-end, date: today, at: "20:00", retryEvery: 1h, until: "+3wd 12:00" }
ready: { connection: core, sql: "select 1 from eod where day = :date" }`);
  core.exec("insert into eod values ('2026-03-20')");
  await byHand("2026-03-20 09:00", {});
  await pass("2026-04-02 09:00", "2026-04-03 12:00", 60);
  expect(alerts()).toEqual([]);
  await pass("2026-04-03 13:00", "2026-04-03 14:00", 60);
  expect(alerts()).toEqual(["job-never-ready 2026-03-31"]);

  core.exec("insert into eod values ('2026-03-31'), ('2026-06-30')");
  await pass("2026-04-04 00:00", "2026-07-02 00:00", 720);
  expect(ran().map(([day]) => day)).toEqual(["2026-03-20", "2026-03-31", "2026-06-30"]);
});
