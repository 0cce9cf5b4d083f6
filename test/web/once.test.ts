// Every form is taken from the router, so a new one fails this until it is sent twice here.
import { expect, it } from "vitest";
import { CUSTOMER_SPEC, makeHome, stamped, until } from "../support/home.js";
import { addUser, decisionsOf, headingOf, routes, servePage, SETTINGS, signedIn, type Answer } from "./support.js";

const ROWS = ["ID|NAME", "1|Ada"];

it("acts once on each form, however often it is sent, and shows the same result", async () => {
  const home = makeHome({
    "gateway.yaml": SETTINGS,
    "spec/c.yaml": CUSTOMER_SPEC.replace("NAME: text", "NAME: { type: text, personal: true }"),
    "spec/o.yaml": "entity: ORDERS\nmode: append\ndue: never\nmaxRejects: 1\ncolumns: { ID: integer, QTY: integer }\n",
    "spec/jobs/j.yaml": 'job: TIDY\nretries: 0\nsteps:\n  - sql: { connection: target, sql: "delete from nowhere" }\n',
    "inbox/1.txt": stamped("CUSTOMER", "20090701", ROWS),
    "inbox/empty.txt": stamped("CUSTOMER", "20090702", ["ID|NAME"]),
    "inbox/a.txt": "a\n",
    "inbox/b.txt": "b\n",
  });
  const ids = Object.fromEntries(home.gateway("run").json.map(({ file, id }) => [file, `${id}`]));
  addUser(home, "ops");
  const admin = await signedIn((await servePage(home)).url, "ops");
  const sent: string[] = [];

  /** Twice at once, and again when it has ended. Returns the result's page. */
  async function thrice(path: string, send: (token: string) => Promise<Answer>, decisions: string[]) {
    sent.push(path);
    const [token, before] = [await admin.token(), decisionsOf(home)];
    const answers = await Promise.all([send(token), send(token)]);
    const result = await admin.outcome(Promise.resolve(answers[0]));
    answers.push(await send(token));
    expect(
      answers.map(({ headers }) => headers.location),
      path,
    ).toEqual(Array(3).fill(result.path));
    expect(decisionsOf(home), path).toEqual([...before, ...decisions]);
    return { ...result, heading: headingOf(result.text) };
  }
  const form = (path: string, fields: Record<string, string> = {}, ...decisions: string[]) =>
    thrice(path, (_csrf) => admin.send("POST", path, new URLSearchParams({ ...fields, _csrf })), decisions);
  async function does(...asked: Parameters<typeof form>) {
    const result = await form(...asked);
    expect(result.heading).toMatch(/(done|preview|agrees)$/);
    return result;
  }
  const confirm = ({ path }: { path: string }, action: string) => does(`${path}/confirm`, {}, action);

  const stale = await does("/rewind", { feed: "CUSTOMER", date: "2009-06-30" });
  await does(`/files/${ids["empty.txt"]}/approve`, {}, "approve");
  const refused = await form(`${stale.path}/confirm`);
  expect(refused.heading).toMatch(/failed$/);
  const asked = await does(`${refused.path}/again`);
  const rewound = await confirm(asked, "rewind");
  // Nor from a copy of the page that was drawn later, or with another reason.
  expect((await admin.post(`${asked.path}/confirm`, { reason: "Again" })).headers.location).toBe(rewound.path);
  await does("/files/retry-rewound", { feed: "CUSTOMER" }, "retry", "retry");

  expect((await form(`/files/${ids["a.txt"]}/retry`, {}, "retry")).heading).toMatch(/ended in quarantine$/);
  await does(`/files/${ids["a.txt"]}/discard`, {}, "discard");
  await form("/files/retry-all", {}, "retry");
  await does("/files/chosen", { id: ids["b.txt"]!, verdict: "discard" }, "discard");
  await confirm(await does("/skip", { feed: "CUSTOMER", dates: "2009-07-03", reason: "Closed" }), "skip");
  await does("/unskip", { feed: "CUSTOMER", dates: "2009-07-03", reason: "Open" }, "unskip");

  // The same page may send another file of the same name.
  const token = await admin.token();
  const upload = (name: string, csrf: string) =>
    admin.upload({ "fix.txt": stamped("CUSTOMER", "20090702", ["ID|NAME", `1|${name}`]) }, csrf);
  const uploaded = await thrice("/uploads", (csrf) => upload("Augusta", csrf), ["upload"]);
  expect((await admin.outcome(upload("Ada King", token))).path).not.toBe(uploaded.path);

  await does(`/files/${/href="\/files\/(\d+)/.exec(uploaded.text)![1]}/replace`);
  await does("/files/replace-all");

  const loadOrders = (name: string, ...rows: string[]) =>
    home.gateway("load", home.write(name, stamped("ORDERS", "20090701", ["ID|QTY", ...rows]))).json[0].id;
  const bad = loadOrders("bad.txt", "1|x", "2|x");
  const copy = { "copy.txt": "ID|QTY\n1|1\n2|x\n" };
  await thrice(`/files/${bad}/mend`, (csrf) => admin.upload(copy, csrf, `/files/${bad}/mend`), ["mend"]);
  const joining = await does(`/files/${loadOrders("rows.txt", "2|2")}/join`, { reason: "Mended" });
  await does(`${joining.path}/confirm`, {}, "mend", "mend", "replace");

  await does("/rebuild", { entity: "CUSTOMER" });
  await does("/prune", { before: "2009-07-02" });
  await does("/reconcile");
  const erasing = await does("/erase", { feed: "CUSTOMER", keys: "1", reason: "A request" });
  // The erasure is one decision, and each of the three files that it rewrites is another.
  await does(`${erasing.path}/confirm`, {}, ...Array(4).fill("erase"));

  const hasFailed = (id: number) => until(async () => /failed$/.test(headingOf((await admin.get(`/runs/${id}`)).text)));
  await form("/jobs/TIDY/run", { date: "2009-07-01" }, "jobs run");
  await hasFailed(1);
  await form("/runs/1/resume", {}, "jobs run");
  await hasFailed(1);
  await form("/runs/1/restart", {}, "jobs run");
  await hasFailed(2);
  expect((await admin.outcome(admin.post("/runs/1/restart"))).text).toContain("had been started again already");
  await form("/runs/2/dismiss", { reason: "Never" }, "jobs dismiss");
  expect(home.gateway("jobs", "log").json.map(({ status, errors }) => `${status} ${errors.length}`)).toEqual([
    "superseded 2",
    "dismissed 1",
  ]);

  await form("/alerts/1/acknowledge");
  await form("/alerts/2/acknowledge-up-to");
  const signIns = [await admin.signIn("ops"), await admin.signIn("ops")];
  expect(signIns.map(({ headers }) => headers.location)).toEqual(["/", "/"]);
  expect((await form("/sign-out")).path).toBe("/sign-in");

  const forms = routes().filter(({ method, path }) => method === "POST" && path !== "/sign-in");
  const isSent = ({ path }: { path: string }) =>
    sent.some((each) => RegExp(`^${path.replace(/:\w+/, "\\w+")}$`).test(each));
  expect(forms.filter((each) => !isSent(each))).toEqual([]);
});
