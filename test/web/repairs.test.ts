import { request } from "node:http";
import Sqlite from "better-sqlite3";
import { expect, it } from "vitest";
import { CUSTOMER_SPEC, makeHome, stamped, statuses, until } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { addUser, crawl, headingOf, servePage, SETTINGS, signedIn } from "./support.js";

const ROWS = ["ID|NAME", "1|Ada"];

async function served(files: Record<string, string> = {}) {
  const home = makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "gateway.yaml": SETTINGS, ...files });
  const ids = Object.fromEntries(home.gateway("run").json.map(({ file, id }) => [file, `${id}`]));
  addUser(home, "ops");
  const { url } = await servePage(home);
  const admin = await signedIn(url, "ops");
  const does = (...form: Parameters<typeof admin.post>) => admin.outcome(admin.post(...form));
  return { home, url, admin, ids, does, fates: () => statuses(home.gateway("files")) };
}

it("skips, approves, discards many, and makes only the repair that it has shown", async () => {
  const { admin, ids, does, fates } = await served({
    "inbox/1.txt": stamped("CUSTOMER", "20090701", ROWS),
    "inbox/3.txt": stamped("CUSTOMER", "20090703", ["ID|NAME"]),
    "inbox/a.txt": "a\n",
    "inbox/b.txt": "b\n",
  });
  const marks = async () =>
    [...(await admin.get("/")).text.matchAll(/title="2009-07-0([1-3]): (\w+)/g)].map((mark) => mark[2]);
  expect(await marks()).toEqual(["loaded", "expected", "held"]);

  expect((await admin.post("/skip", { feed: "CUSTOMER", dates: "2009-07-02" })).status).toBe(400);
  expect((await does("/skip", { feed: "CUSTOMER", dates: "2nd", reason: "Closed" })).text).toContain("is not a date");
  const shown = await does("/skip", { feed: "CUSTOMER", dates: "2009-07-02", reason: "Closed" });
  expect(await marks()).toEqual(["loaded", "expected", "held"]);
  expect(headingOf((await does(`${shown.path}/confirm`)).text)).toMatch(/ended in quarantine$/);
  expect(await marks()).toEqual(["loaded", "skipped", "quarantined"]);

  const stale = await does("/rewind", { feed: "CUSTOMER", date: "2009-06-30" });
  await does(`/files/${ids["3.txt"]}/approve`);
  await does("/files/chosen", [
    ["id", ids["a.txt"]!],
    ["id", ids["b.txt"]!],
    ["verdict", "discard"],
  ]);
  expect((await does(`${stale.path}/confirm`)).text).toContain("failed");
  expect(fates()).toEqual({ "1.txt": "loaded", "3.txt": "loaded", "a.txt": "discarded", "b.txt": "discarded" });
});

it("loads rewound files again, but not one whose correction has come", async () => {
  const files = [1, 2, 3].map((day) => [`inbox/${day}.txt`, stamped("CUSTOMER", `2009070${day}`, ROWS)]);
  const { home, admin, does, fates } = await served(Object.fromEntries(files));
  home.gateway("rewind", "CUSTOMER", "2009-07-01", "--yes");
  const skip = await does("/skip", { feed: "CUSTOMER", dates: "2009-07-02", reason: "Late" });
  expect(skip.text).toContain("2.txt has come for 2009-07-02, and is rewound.");
  await admin.outcome(admin.upload({ "fix.txt": stamped("CUSTOMER", "20090703", ["ID|NAME", "1|Augusta"]) }));
  await does("/files/retry-rewound", { feed: "CUSTOMER" });
  expect(fates()).toMatchObject({
    "2.txt": "loaded",
    "3.txt": expect.not.stringMatching("loaded"),
    "fix.txt": "loaded",
  });
});

describeTargets("the page", (target) => {
  it("rewinds, retries, reconciles, looks up a key, previews a rebuild and prunes", async () => {
    const { admin, ids, does, fates } = await served({
      "gateway.yaml": SETTINGS + (await target.fresh()).yaml,
      "inbox/1.txt": stamped("CUSTOMER", "20090701", ROWS),
      "inbox/2.txt": stamped("CUSTOMER", "20090702", ROWS),
    });
    await does(`${(await does("/rewind", { feed: "CUSTOMER", date: "2009-07-01" })).path}/confirm`);
    expect(fates()["2.txt"]).toBe("rewound");
    await does("/files/retry-all");
    expect(fates()["2.txt"]).toBe("loaded");
    expect((await does("/reconcile")).text).toContain("CUSTOMER agrees");
    expect((await admin.get("/history?feed=CUSTOMER&key=1")).text).toContain("Ada");
    expect((await admin.get("/workbook")).status).toBe(200);
    expect((await does("/rebuild", { entity: "CUSTOMER" })).text).toContain("loads 2 files again");
    await does(`${(await does("/prune", { before: "2009-07-02" })).path}/confirm`);
    expect((await admin.get(`/files/${ids["1.txt"]}/download`)).status).toBe(404);
  });
});

it("takes an upload with its control file, under any name, and keeps nothing of one that is too large or cut short", async () => {
  const { home, url, admin, fates } = await served({
    "gateway.yaml": `${SETTINGS}limits: { fileBytes: 2000 }\n`,
    "spec/p.yaml": `${CUSTOMER_SPEC.replace("CUSTOMER", "PART")}manifest: { name: "part*.txt", sidecar: "{name}.ctl" }\n`,
  });
  for (const [path, { status }] of await crawl(admin, ["/"])) expect(status, path).toBe(200);

  const refused = await admin.upload({ "small.txt": "x", "big.txt": "x".repeat(2001) });
  expect(refused).toMatchObject({ status: 413, text: expect.stringContaining("limits.fileBytes") });
  expect((await admin.upload({})).status).toBe(400);

  await until(() => home.list("data/work/page").length === 0);
  const headers = { cookie: admin.cookie(), "content-type": "multipart/form-data; boundary=b" };
  const cutShort = request(`${url}/uploads`, { method: "POST", headers }).on("error", () => {});
  cutShort.write(`--b\r\nContent-Disposition: form-data; name="file"; filename="cut.txt"\r\n\r\n${"x".repeat(500)}`);
  await until(() => home.list("data/work/page").length === 1);
  cutShort.destroy();

  const customers = stamped("CUSTOMER", "20090701", ROWS);
  const parts = { "part.txt": `${ROWS.join("\n")}\n`, "part.txt.ctl": "PART|20090701|1\n" };
  await admin.outcome(admin.upload({ "../../żółw.tmp": customers, ...parts }));
  expect(fates()).toEqual({ "żółw.tmp": "loaded", "part.txt": "loaded" });
  expect((await admin.get("/files/1/download")).text).toBe(customers);
  await until(() => home.list("data/work/page").length === 0);
});

it("goes on answering, and shows the load, while a repair waits for a target that is stuck", async () => {
  const { home, admin, fates } = await served({ "inbox/1.txt": stamped("CUSTOMER", "20090701", ROWS) });
  const ods = new Sqlite(home.path("data/ods.db")).exec("BEGIN IMMEDIATE");
  const started = admin.upload({ "2.txt": stamped("CUSTOMER", "20090702", ROWS) });
  await until(async () => /<progress.*Upload 2\.txt/s.test((await admin.get("/")).text));
  ods.close();
  await admin.outcome(started);
  expect(fates()["2.txt"]).toBe("loaded");
});

it("runs a job, and acknowledges alerts", async () => {
  const { home, url, admin, does } = await served({
    "spec/jobs/j.yaml": 'job: TIDY\nsteps:\n  - sql: { connection: target, sql: "create table marts (a)" }\n',
    "inbox/a.txt": "a\n",
  });
  for (const [date, why] of [
    ["2009-02-31", "Write it as 2009-07-01"],
    ["2999-01-01", "in the future"],
  ]) {
    const { status, text } = await admin.post("/jobs/TIDY/run", { date: date! }, { referer: `${url}/jobs?plan=all` });
    expect([status, text]).toEqual([
      400,
      expect.stringMatching(RegExp(`${why}.*href="/jobs\\?plan=all">Go back`, "s")),
    ]);
  }
  const { headers } = await admin.post("/jobs/TIDY/run", { date: "2009-07-01" });
  await until(async () => /<h1>Job TIDY for 2009-07-01 .* done</.test((await admin.get(headers.location!)).text));
  expect((await does("/jobs/TIDY/run", { date: "2009-07-01" })).text).toContain("Nothing was run");

  await admin.post("/alerts/1/acknowledge");
  expect(home.gateway("alerts", "list", "--all").json).toMatchObject([{ kind: "quarantined", acknowledgedBy: "ops" }]);
});

it("offers force once a replacement has been refused for a later file, and says when a repair is called off", async () => {
  const many = (count: number) => ["ID|NAME", ...Array.from({ length: count }, (_, id) => `${id}|Ada`)];
  const files = [1, 2, 3].map((day) => [`inbox/${day}.txt`, stamped("CUSTOMER", `2009070${day}`, many(20))]);
  const { home, admin, does, fates } = await served(Object.fromEntries(files));
  const corrections = { "bad.txt": ["ID|NAME", "x|Ada"], "fix.txt": many(60) };
  for (const [name, lines] of Object.entries(corrections))
    await admin.outcome(admin.upload({ [name]: stamped("CUSTOMER", "20090702", lines) }));
  const replace = async (id: number) => does(`${(await does(`/files/${id}/replace`)).path}/confirm`);
  expect(headingOf((await replace(4)).text)).toMatch(/called off$/);

  const refused = await replace(5);
  expect(refused.text).toMatch(/3\.txt .* would not load again[^]*name="force"/);
  expect(fates()).toMatchObject({ "2.txt": "loaded", "3.txt": "loaded", "fix.txt": "quarantined" });
  const forced = await does(`${refused.path}/again`, { force: "1" });
  expect(forced.text).toMatch(/This is forced[^]*data-unit="rows">60</);
  expect(headingOf((await does(`${forced.path}/confirm`)).text)).toMatch(/ended in quarantine$/);
  expect(home.query("select count(*) as n from ods.customer")).toEqual([{ n: 60 }]);
});

it("offers force once the retry of a loaded file has been refused for a later file", async () => {
  const spec = (names: string) =>
    `${CUSTOMER_SPEC.replace("text", `{ type: text, values: [${names}] }`)}maxRejects: 1\n`;
  const { home, does, fates } = await served({
    "spec/c.yaml": spec("Ada, Ben"),
    "inbox/1.txt": stamped("CUSTOMER", "20090701", ["ID|NAME", "1|Ada", "2|Cy"]),
    "inbox/2.txt": stamped("CUSTOMER", "20090702", ["ID|NAME", "1|Ben", "2|Ben"]),
  });
  const names = () => home.query("select name from ods.customer order by id").map(({ name }) => name);
  home.write("spec/c.yaml", spec("Ada, Cy"));
  const refused = await does("/files/1/retry");
  expect(refused.text).toMatch(/2\.txt .* would not load again[^]*name="force"/);

  const forced = await does(`${refused.path}/again`, { force: "1" });
  expect(forced.text).toMatch(/This is forced[^]*Yes, retry/);
  expect(names()).toEqual(["Ben", "Ben"]);
  expect(headingOf((await does(`${forced.path}/confirm`)).text)).toMatch(/ended in quarantine$/);
  expect([names(), fates()]).toEqual([["Ada", "Cy"], { "1.txt": "loaded", "2.txt": "quarantined" }]);
});

it("downloads rejected rows as a workbook, or as exact text", async () => {
  const { admin } = await served({
    "spec/c.yaml": `${CUSTOMER_SPEC}maxRejects: 1\nmode: delta\n`.replace("mode: snapshot\n", ""),
    "inbox/1.txt": stamped("CUSTOMER", "20090701", [...ROWS, "=1+1|Ben"]),
  });
  const workbook = await admin.get("/files/1/rejects");
  expect([workbook.headers["content-disposition"], workbook.text.slice(0, 2)]).toEqual([
    expect.stringContaining(".xlsx"),
    "PK",
  ]);
  expect((await admin.get("/files/1/rejects?as=text")).text).toBe("ID|NAME\n=1+1|Ben\n");
});
