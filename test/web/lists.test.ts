// What the page's lists show, and that they say so where they leave something out.
import Sqlite from "better-sqlite3";
import { expect, it } from "vitest";
import { CUSTOMER_SPEC, makeHome, stamped, type TestHome } from "../support/home.js";
import { addUser, headingOf, servePage, SETTINGS, signedIn, wordsOf } from "./support.js";

const [GOOD, BAD] = [
  ["ID|NAME", "1|Ada"],
  ["ID|NAME", "x|Ada"],
];
const specOf = (entity: string, more = "") => CUSTOMER_SPEC.replace("CUSTOMER", entity) + more;
const july = (day: number) => `2009-07-${String(day).padStart(2, "0")}`;

async function served(home: TestHome) {
  addUser(home, "ops");
  const admin = await signedIn((await servePage(home)).url, "ops");
  const html = async (path: string) => (await admin.get(path)).text;
  return { admin, html, words: async (path: string) => wordsOf(await html(path)) };
}

it("puts what holds most up first, groups the rest, and counts every failed run", async () => {
  const home = makeHome({
    "gateway.yaml": SETTINGS,
    "spec/c.yaml": specOf("CUSTOMER"),
    "spec/n.yaml": specOf("NOISY", `start: ${july(20)}\n`),
    "spec/o.yaml": specOf("ORDERS", "lookups: { buyer: { entity: CUSTOMER, on: { ID: ID } } }\n"),
    "spec/s.yaml": specOf("SALES", `sources: [${[..."ABCDEFGHIJ"]}]\n`),
    "spec/jobs/j.yaml": 'job: TIDY\nretries: 0\nsteps:\n  - sql: { connection: target, sql: "delete from nowhere" }\n',
  });
  for (const day of [1, 2, 3, 4]) home.drop(`customer${day}.txt`, "CUSTOMER", july(day), day === 2 ? BAD : GOOD);
  for (const day of [1, 2, 3]) home.drop(`orders${day}.txt`, "ORDERS", july(day), GOOD);
  home.gateway("run");
  for (let day = 1; day <= 9; day++) home.drop(`noisy${day}.txt`, "NOISY", july(day), GOOD);
  for (const source of "ABCDEFGHI") home.drop(`sales${source}.txt`, `SALES@${source}`, july(1), BAD);
  home.drop("salesJ.txt", "SALES@J", july(1), GOOD);
  const { id } = home.gateway("run").json.find(({ file }) => file === "salesJ.txt");
  for (let day = 1; day <= 22; day++) home.gateway("jobs", "run", "TIDY", "--date", july(day));
  const { html, words } = await served(home);

  const overview = await words("/");
  expect(overview).toMatch(/41 things need attention.*arriving ✕ quarantined customer2\.txt .*? 4 files held/);
  expect(overview).toContain("And 11 more quarantined files");
  expect(overview).toMatch(/Job TIDY has 22 unfinished runs, for 2009-07-01.* and 12 more/);
  expect(overview).toContain("9 in trouble (1 not shown above)");
  expect(await html("/")).toContain('href="/runs/10"');
  expect(await html("/metrics")).toContain("gateway_job_runs_failed 22");
  expect(await words("/jobs")).toContain("And 2 more runs");

  home.gateway("discard", "--all", "--feed", "SALES");
  expect(await words("/")).toMatch(/noisy1\.txt and 8 more like it NOISY · 2009-07-01\.\.2009-07-09/);
  // These have never loaded anything.
  expect(await words("/")).toContain("All 10 sources, 9 in trouble");
  expect(await words("/loads?q=sales@j")).toContain("salesJ.txt");
  expect(await words(`/quarantine?q=${id}`)).toContain(`File ${id} is salesJ.txt`);
});

it("steps through every date, and shows a month-end feed's troubles", async () => {
  const home = makeHome({
    "gateway.yaml": SETTINGS,
    "spec/c.yaml": specOf("CUSTOMER", "calendar: any\n"),
    "spec/m.yaml": specOf("LEDGER", "calendar: month-end\n").replace("due: never\n", ""),
  });
  for (const date of ["2009-06-02", "2009-07-22"]) home.drop(`${date}.txt`, "CUSTOMER", date, GOOD);
  for (const date of ["2009-03-31", "2009-05-31"]) home.drop(`${date}.txt`, "LEDGER", date, GOOD);
  home.gateway("run");
  const { html, words } = await served(home);

  for (const [screen, columns] of [
    ["wide", 14],
    ["narrow", 7],
  ] as const) {
    const shown = async (path: string) =>
      [...(await html(path)).matchAll(/datetime="(.*?)"/g)].slice(-columns).map(([, date]) => date!);
    const link = async (path: string, label: string) =>
      RegExp(`"bar ${screen}-only".*?href="([^"#]*)#dates">${label}`, "s").exec(await html(path))![1]!;
    const earlier = await link("/", "← Earlier");
    const dates = [...(await shown(earlier)), ...(await shown("/"))];
    expect(dates.map((date) => (Date.parse(date) - Date.parse(dates[0]!)) / 86_400_000)).toEqual([...dates.keys()]);
    expect(await shown(await link(earlier, "Later"))).toEqual(await shown("/"));
  }
  expect(await words("/")).toContain("Other dates: ! late 2009-04-30 ‖ held 2009-05-31");
  expect(await html("/feeds/LEDGER")).toMatch(/2009-03-31: loaded.*2009-04-30: late.*2009-05-31: held/s);
});

it("shows a key's changes newest first over all sources, whatever is in the key", async () => {
  const sources = Array.from({ length: 3 }, (_, at) => `S${at}`);
  const home = makeHome({
    "gateway.yaml": SETTINGS,
    "spec/s.yaml": `entity: SALES\nmode: snapshot\nkey: [BILL, LINE]\ndue: never\nsources: [${sources}]\ncolumns: { BILL: text, LINE: text, NOTE: text }\n`,
  });
  for (const source of sources)
    for (const day of [1, 2])
      home.drop(`${source}${day}.txt`, `SALES@${source}`, july(day), [
        "BILL|LINE|NOTE",
        `"a,b|c"|BILL=1|${"x".repeat(500)}${day}end`,
      ]);
  home.gateway("run");
  const { html, words } = await served(home);

  expect((await html("/feeds/SALES")).match(/name="key"/g)).toHaveLength(2);
  const path = `/history?${new URLSearchParams([
    ["feed", "SALES"],
    ["key", "a,b|c"],
    ["key", "BILL=1"],
  ])}`;
  const changes = async (query = "") => (await words(path + query)).match(/\d\d (inserted|updated) @S\d/g);
  const newestFirst = ["02 updated", "01 inserted"].flatMap((what) => sources.map((source) => `${what} @${source}`));
  expect(await changes()).toEqual(newestFirst);
  expect(await changes("&before=4")).toEqual(newestFirst.slice(4));
  expect(await words(path)).toMatch(/All 504 characters x{500}2end/);
});

it("says what a reconciliation could not check, and that one differs until a repair", async () => {
  const home = makeHome({
    "gateway.yaml": SETTINGS,
    "spec/c.yaml": CUSTOMER_SPEC,
    "spec/p.yaml": "entity: PAYMENT\nmode: append\nkey: [ID]\ndue: never\ncolumns: { ID: integer, AMOUNT: integer }\n",
  });
  home.drop("c.txt", "CUSTOMER", july(5), ["ID|NAME", ...Array.from({ length: 53 }, (_, id) => `${id}|Ada`)]);
  for (const day of [1, 2]) home.drop(`p${day}.txt`, "PAYMENT", july(day), ["ID|AMOUNT", `${day}|100`]);
  home.gateway("run");
  home.gateway("prune", "--before", july(2), "--yes");
  new Sqlite(home.path("data/ods.db"))
    .exec("update payment set amount = 7000 where id = 1; update customer_history set name = 'Eve'")
    .close();
  expect(home.exec(["reconcile", "PAYMENT"]).stdout).toMatch(
    /^partly checked PAYMENT.*sum of AMOUNT +unknown +7100 +not checked/s,
  );
  const { admin, words } = await served(home);
  const does = (path: string, fields = {}) => admin.outcome(admin.post(path, fields));

  expect(headingOf((await does("/reconcile", { entity: "PAYMENT" })).text)).toMatch(/partly checked$/);
  expect(await words("/feeds/PAYMENT")).toMatch(
    /only 1 of its 2 files.*Not checked:.*current sum of AMOUNT unknown 7100 ○ not checked/,
  );

  expect(headingOf((await does("/reconcile")).text)).toMatch(/differs$/);
  expect(await words("/")).toContain("The tables of CUSTOMER differed");
  expect(await words("/feeds/CUSTOMER")).toContain("And 3 more rows");
  await does(`${(await does("/rebuild", { entity: "CUSTOMER" })).path}/confirm`);
  expect(await words("/")).toContain("Nothing needs attention");
  expect(await words("/feeds/CUSTOMER")).toContain("Reconciliation ○ out of date");
});

it("keeps a feed whose spec has a typo, and does not blame other work for it", async () => {
  const home = makeHome({ "gateway.yaml": SETTINGS, "spec/c.yaml": CUSTOMER_SPEC, "inbox/junk.txt": "junk\n" });
  home.write("spec/p.yaml", specOf("PART").replace("due: never\n", ""));
  home.write("spec/q.yaml", specOf("QUIET"));
  home.drop("part.txt", "PART", july(1), GOOD);
  const junk = home.gateway("run").json.find(({ file }) => file === "junk.txt");
  // One is broken before `serve` starts, and so badly that it names no entity. The other has never loaded.
  home.write("spec/p.yaml", specOf("PART").replace("entity", "entiti"));
  home.write("spec/new.yaml", "entity: NEW\n");
  const { admin, html, words } = await served(home);
  home.write("spec/q.yaml", specOf("QUIET").replace("snapshot", "snapshoot"));

  const metrics = await html("/metrics");
  for (const line of ['late{feed="PART"} 1', 'late{feed="QUIET"} 0', 'last_date_seconds{feed="PART"} 1246406400'])
    expect(metrics).toContain(`gateway_feed_${line}`);
  expect(await words("/feeds/PART")).toMatch(/Its spec cannot be read.*spec\/p\.yaml.*part\.txt/);
  expect(await words("/feeds/NEW")).toContain("spec/new.yaml");

  const held = await admin.outcome(admin.upload({ "part2.txt": stamped("PART", july(2), GOOD) }));
  expect(wordsOf(held.text)).toMatch(/Upload part2\.txt ‖ held.*\.yaml/);
  for (const started of [
    () => admin.upload({ "c.txt": stamped("CUSTOMER", july(1), GOOD) }),
    () => admin.post(`/files/${junk.id}/discard`),
  ]) {
    const { text } = await admin.outcome(started());
    expect(headingOf(text)).toMatch(/done$/);
    expect(text).not.toContain(".yaml");
  }
});
