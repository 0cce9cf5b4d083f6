// Every route is taken from the router, so a new one is held to these rules without being listed here.
import Sqlite from "better-sqlite3";
import { expect, it, vi } from "vitest";
import { makeHome, until, type TestHome } from "../support/home.js";
import { addUser, crawl, routes, servePage, SETTINGS, signedIn, visitor, type Answer } from "./support.js";

vi.setConfig({ testTimeout: 240_000 });

const OPEN_TO_ALL = /^\/(assets\/[\w.]+|healthz|metrics|sign-in(\/[\w/]+)?)$/;
/** Every record value holds one of these. */
const VALUE = /SECRET|7654321/i;
const DATABASE_ERROR = /JSON path|no such table/;
const MARKUP = `<img src=x onerror=alert(1)>'`;

/** A home that has a record value in each place where the page could find one. */
function troubledHome(): TestHome {
  const spec = (entity: string, rest: string) => `entity: ${entity}\nmode: snapshot\nkey: [ID]\n${rest}\n`;
  const home = makeHome({
    "gateway.yaml": `${SETTINGS}connections: { core: { url: "sqlite:core.db" } }\n`,
    "spec/c.yaml": spec("CUSTOMER", "maxRejects: 1\ncolumns: { ID: text, NAME: text, DOB: date }"),
    "spec/s.yaml": spec("SALES", "sources: [A, B]\ncolumns: { ID: text, AMOUNT: integer }"),
    "spec/jobs/j.yaml": `job: PULL\nretries: 0\nsteps:\n  - extract: { connection: core, sql: "select json_extract('{}', v) as ID from t", entity: CUSTOMER }\n`,
    "spec/jobs/k.yaml": 'job: TIDY\nretries: 0\nsteps:\n  - sql: { connection: core, sql: "delete from nowhere" }\n',
    "spec/jobs/l.yaml":
      'job: GATED\nready: { connection: core, sql: "select 1 from nowhere" }\nsteps:\n  - sql: { connection: core, sql: "select 1" }\n',
  });
  new Sqlite(home.path("core.db")).exec("create table t (v); insert into t values ('SECRET-path')").close();
  const customers = (name: string, date: string, ...rows: string[]) =>
    home.drop(name, "CUSTOMER", date, ["ID|NAME|DOB", `SECRET-key|SECRET ${date} ${MARKUP}|`, ...rows]);
  customers("1.txt", "20090701");
  customers("2.txt", "20090702", "2|x|SECRET-rejected");
  customers(
    process.platform === "win32" ? "3.txt" : `${MARKUP}.txt`,
    "20090703",
    `3|x|SECRET${MARKUP}`,
    "4|x|SECRET\u200b",
    "SECRET-short",
  );
  customers("5.txt", "20090705");
  home.drop("columns.txt", "CUSTOMER", "20090704", [`ID|NAME|SECRET${MARKUP}`, "1|2|3"]);
  home.drop("sales.txt", "SALES@A", "20090701", ["ID|AMOUNT", "SECRET-sale|7654321"]);
  home.drop("source.txt", "SALES@SECRET", "20090701", ["ID|AMOUNT"]);
  home.write("inbox/total.txt", "SALES@B|20090701|1|sum:AMOUNT=7654321\nID|AMOUNT\n1|76543210\n");
  home.write("inbox/bare.txt", "SECRET|2009-07-01|7654321\nSECRET|2009-07-02|1\n");
  home.write("inbox/given-up.txt", "SECRET\n");
  const givenUp = home.gateway("run").json.find(({ file }) => file === "given-up.txt");
  home.gateway("discard", `${givenUp.id}`, "--reason", `It held SECRET ${MARKUP}`);
  for (const job of ["PULL", "TIDY", "GATED"]) home.gateway("jobs", "run", job, "--date", "2009-07-03");
  new Sqlite(home.path("data/import.db")).exec("update sales set amount = 76543219").close();
  expect(home.gateway("reconcile").status).toBe(1);
  home.write("spec/broken.yaml", "entity: BROKEN\nmode: SECRET\n");
  addUser(home, "boss");
  addUser(home, "guest");
  return home;
}

function stateOf(home: TestHome): unknown {
  const db = new Sqlite(home.path("data/control.db"), { readonly: true });
  const tables = [
    "id, status, path, waived FROM files",
    "* FROM decisions",
    "id, asked, status FROM job_runs",
    "* FROM users",
  ];
  const rows = [...tables, "id FROM alerts WHERE acknowledgedAt IS NOT NULL"].map((what) =>
    db.prepare(`SELECT ${what}`).all(),
  );
  db.close();
  return rows;
}

const whole = ({ headers, text }: Answer) => JSON.stringify(headers) + text;

it("shows markup as text, gives a stranger nothing, and lets a viewer see no value and change nothing", async () => {
  const home = troubledHome();
  const { url } = await servePage(home);
  const [admin, viewer, stranger] = [await signedIn(url, "boss"), await signedIn(url, "guest"), visitor(url)];
  const task = await admin.outcome(admin.post("/rewind", { feed: "CUSTOMER", date: "2009-07-01", reason: "SECRET" }));
  await until(async () => (await admin.get("/alerts")).text.includes("A fault is holding"), 60_000);
  const before = stateOf(home);

  const ids = [...Array.from({ length: 11 }, (_, at) => `${at + 1}`), task.path.split("/")[2]!];
  const values: Record<string, string[]> = { id: ids, feed: ["CUSTOMER", "SALES", "SALES@A"], job: ["PULL"] };
  // The API has tokens in place of sessions, and api.test.ts holds its routes to the same rules.
  const ofPage = routes().filter(({ path }) => !path.startsWith("/api/"));
  const all = ofPage.flatMap(({ method, path }) => {
    const [, name] = /:(\w+)/.exec(path) ?? [];
    // A parameter that has no values here fails the test, so that no route is passed by way of a 404.
    const paths = name ? values[name]!.map((value) => path.replace(`:${name}`, value)) : [path];
    return paths.map((filled) => ({ method, route: path, path: filled }));
  });
  const gets = all.filter(({ method }) => method === "GET");
  const posts = all.filter(({ method, route }) => method !== "GET" && route !== "/sign-in" && route !== "/sign-out");
  // Each file's rejects and changes would cost a process. Those that a page offers are followed.
  const wanted = gets.filter(({ route }) => !/(rejects|changes)$/.test(route)).map(({ path }) => path);
  const asAdmin = await crawl(admin, [
    ...wanted,
    "/history?feed=CUSTOMER&key=SECRET-key",
    `/loads?q=${encodeURIComponent(MARKUP)}`,
  ]);

  // What an admin sees shows that the values are there to be leaked.
  for (const route of new Set(
    gets.map(({ route }) => route).filter((route) => route !== "/runs" && !route.startsWith("/sign-in/")),
  )) {
    expect(
      gets.some((get) => get.route === route && asAdmin.get(get.path)?.status === 200),
      route,
    ).toBe(true);
  }
  for (const path of ["/", "/quarantine", "/decisions", "/runs/1", "/feeds/SALES", "/alerts", task.path])
    expect(asAdmin.get(path)!.text, path).toMatch(VALUE);
  for (const id of [1, 2, 3]) expect(asAdmin.get(`/runs/${id}`)!.text).toMatch(DATABASE_ERROR);
  const pages = [...asAdmin].filter(([, { headers }]) => headers["content-type"]!.includes("html"));
  expect(
    pages.filter(([, { text }]) => text.includes("&lt;img src=x onerror=alert(1)&gt;&#39;")).length,
  ).toBeGreaterThan(8);
  expect(pages.some(([, { text }]) => text.includes('<span class="hidden-character">&lt;U+200B&gt;</span>'))).toBe(
    true,
  );
  for (const [path, { status, headers, text }] of asAdmin) {
    expect(status, path).toBeLessThan(500);
    expect(headers["content-security-policy"], path).toContain("default-src 'none'");
    if (text.includes("<img src=x")) expect(headers["content-disposition"], path).toMatch(/^attachment/);
  }

  const paths = [...gets.map(({ path }) => path), ...asAdmin.keys()];
  for (const [path, answer] of await crawl(viewer, paths)) {
    expect(whole(answer), path).not.toMatch(VALUE);
    expect(answer.text, path).not.toMatch(DATABASE_ERROR);
    expect(answer.status, path).toBeLessThan(500);
    expect(answer.headers["content-disposition"], path).toBeUndefined();
    expect(answer.text, path).not.toMatch(/method="post" action="\/(?!sign-)/);
  }
  for (const list of ["/quarantine", "/loads"]) {
    for (const query of ["q=secret", "q=SALES@SEC", "feed=SECRET", "feed=SALES@SECRET"])
      expect((await viewer.get(`${list}?${query}`)).text, query).toContain("No file matches");
    expect((await admin.get(`${list}?q=secret`)).text).not.toContain("No file matches");
    expect((await viewer.get(`${list}?q=bad-value`)).text).not.toContain("No file matches");
  }

  for (const path of new Set(paths)) {
    const answer = await stranger.get(path);
    // The address that it asked for comes back, as where to go after signing in.
    expect(whole(answer).replaceAll(/next=[^"\s]*/g, ""), path).not.toMatch(VALUE);
    if (OPEN_TO_ALL.test(path)) continue;
    expect([answer.status, answer.headers.location!.split("?")[0]], path).toEqual([303, "/sign-in"]);
  }

  const fields = {
    id: "3",
    verdict: "discard",
    feed: "CUSTOMER",
    entity: "CUSTOMER",
    dates: "2009-07-03",
    reason: "x",
  };
  const form = (_csrf: string) => new URLSearchParams({ ...fields, _csrf });
  const [ownToken, viewersToken] = [await admin.token(), await viewer.token()];
  for (const { method, path } of posts) {
    expect((await stranger.send(method, path, form(ownToken))).status, path).toBe(401);
    expect((await viewer.send(method, path, form(viewersToken))).status, path).toBe(403);
    expect((await admin.send(method, path, form(ownToken), { origin: "http://other.example" })).status, path).toBe(403);
    if (!/(uploads|mend)$/.test(path))
      expect((await admin.send(method, path, form(viewersToken))).status, path).toBe(403);
  }
  expect((await admin.send("POST", "/sign-out", form(viewersToken))).status).toBe(403);
  for (const user of [stranger, viewer, admin])
    expect([401, 403]).toContain((await user.upload({ "x.txt": "x" }, viewersToken)).status);
  expect(stateOf(home)).toEqual(before);
  await until(() => home.list("data/work/page").length === 0);
});
