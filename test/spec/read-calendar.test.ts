import { expect, test } from "vitest";
import { readJobs } from "../../src/spec/jobs/read-jobs.js";
import { readSpecFile, readSpecs } from "../../src/spec/read-specs.js";
import { readSettings } from "../../src/spec/settings.js";
import { makeHome } from "../support/home.js";

const SPEC = "entity: T\nmode: append\ncolumns: { A: text }\n";
const specWith = (lines: string) => readSpecFile(makeHome({}).write("spec/t.yaml", SPEC + lines));
const calendarsIn = (yaml: string) => readSettings(makeHome({ "gateway.yaml": `calendars: ${yaml}` }).dir).calendars;

function jobWith(schedule: string) {
  const job = `job: J\nschedule: { at: "06:00", ${schedule} }\nsteps: [sql: { connection: target, sql: select 1 }]`;
  const { dir } = makeHome({ "spec/jobs/j.yaml": job });
  const settings = readSettings(dir);
  const { jobs, broken } = readJobs(dir, settings, readSpecs(dir, settings));
  if (broken[0]) throw new Error(broken[0].message);
  return jobs.get("J")!;
}

const READERS = [
  (days: string) => specWith(`calendar: ${days}`).calendar,
  (days: string) => calendarsIn(`{ own: { days: ${days} } }`).get("own")!,
  (days: string) => jobWith(`calendar: ${days}`).calendar,
];

test.each<[string, unknown]>([
  ["[thu, mon]", ["mon", "thu"]],
  ["[Monday, TUES]", ["mon", "tue"]],
  ["fri", ["fri"]],
  ["[15, 01, '2']", [1, 2, 15]],
  ["31", [31]],
  ["last-workday", "last-workday"],
])("specs, settings and jobs read %s", (written, days) => {
  for (const read of READERS) expect(read(written).days).toEqual(days);
});

test.each([
  ["[]", /lists no day/],
  ["[0]", /"0" in .* is neither a weekday .* nor a day of the month \(1 to 31\)/],
  ["[1, 32]", /"32" in/],
  ["[1.5]", /"1.5" in/],
  ["[mon, 15]", /mixes weekdays with days of the month/],
  ["[mon, Monday]", /lists mon twice/],
  ["[mon-fri]", /List each day/],
  ["[15, last]", /write 31/],
  ["[workdays]", /without brackets/],
  ["[thr]", /Did you mean thu\?/],
  ["[[mon]]", /\(item 1\) must be text/],
])("specs, settings and jobs refuse %s, at its line", (written, message) => {
  for (const read of READERS) expect(() => read(written)).toThrow(new RegExp(`line \\d: .*${message.source}`));
});

test("an unknown name is answered with what may be written", () => {
  expect(() => jobWith("calendar: weekly")).toThrow(/no calendar named weekly.* a list such as \[mon, thu\]/);
  expect(() => jobWith("calendar: quarterend")).toThrow("Did you mean quarter-end?");
});

test("a list needs no settings, so a check of one spec leaves nothing out", () => {
  expect(specWith("calendar: mon").leftOut).toEqual([]);
});

test("a home keeps its own calendar under a name that has since been built in", () => {
  expect(calendarsIn("{ year-end: { days: month-end } }").get("year-end")!.days).toBe("month-end");
});

test.each([
  ["+0d 18:00", "+0d 18:00"],
  ["+03WD  8:00", "+3wd 08:00"],
  ["+10d", "+10d 23:59"],
])("due: %s", (written, due) => expect(specWith(`due: ${written}`).due).toBe(due));

test.each(["", "10d", "-1d", "+1w", "+1000d", "+1d 24:00", "+1d08:00", "+1d ", "08:00 +1d"])("not due: '%s'", (due) => {
  expect(() => specWith(`due: "${due}"`)).toThrow(/line 4: due must be .*"\+3wd 08:00"/);
});

test("a job cannot stop waiting before it starts", () => {
  expect(() => jobWith("until: +0d 05:00")).toThrow('write "+1d 05:00"');
});
