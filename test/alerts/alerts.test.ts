import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { faultAlerts } from "../../src/alerts/from-records.js";
import { daysAgo, setSecret, sqliteSource } from "../jobs/support.js";
import { freePort } from "../support/free-port.js";
import { makeHome, until } from "../support/home.js";
import { startMailServer } from "../support/mail-server.js";
import { startWebServer } from "../support/web-server.js";

const spec = (entity: string, more = "due: never") =>
  `entity: ${entity}\nmode: delta\nkey: [ID]\ncolumns: { ID: integer, AGE: integer }\n${more}\n`;

async function setUp(
  files: Record<string, string>,
  { settings = "", alerts = "", password = undefined as string | undefined } = {},
) {
  const mail = await startMailServer(password);
  const hook = { status: 200 };
  const server = await startWebServer((_, out) => (hook.status ? out.writeHead(hook.status).end() : null));
  const webhook = `  webhook: { url: "${server.url}/T0KEN" }\n`;
  const home = makeHome({
    ...files,
    "gateway.yaml": `timezone: UTC\nweb: { port: 0 }\n${settings}\nalerts:\n${mail.yaml}${webhook}${alerts}`,
  });
  return { home, mail, hook, posts: () => server.requests.map(({ body }) => JSON.parse(body).text as string) };
}

test("a pass sends one message with each cause once, with codes and counts and no data values", async () => {
  const { home, mail, posts } = await setUp(
    {
      "spec/a.yaml": spec("STRICT"),
      "spec/b.yaml": spec("LENIENT", "due: never\nmaxRejects: 5"),
      "spec/c.yaml": spec("WARNED", "due: never\nchecks: { young: { assert: AGE < 100, level: warn } }"),
      "spec/d.yaml": spec("GAPPED", `start: ${daysAgo(5)}`),
    },
    {
      settings: `settle: 0s\nstall: 0s\ncalendars: { bank: { holidays: [${daysAgo(-9)}] }, fine: { holidays: [${daysAgo(-10)}] } }`,
      alerts: "  heldFor: 0s\n",
    },
  );
  home.drop("<!here> strict.txt", "STRICT", "20090701", ["ID|AGE", "1|PRIVATE", "2|PRIVATE"]);
  home.drop("lenient.txt", "LENIENT", "20090701", ["ID|AGE", "1|PRIVATE", "2|3"]);
  home.drop("warned.txt", "WARNED", "20090701", ["ID|AGE", "1|7654321"]);
  home.drop("gapped.txt", "GAPPED", daysAgo(3), ["ID|AGE", "1|1"]);
  home.write("inbox/plain.txt", "name|born|children\nPRIVATE|19800229|2\n");
  home.write("inbox/nameless.txt", "PRIVATE|19800229|2\n");
  home.exec(["creds", "set", "soon", "--expires", daysAgo(-14)], { input: "one-secret" });
  home.exec(["creds", "set", "later", "--expires", daysAgo(-15)], { input: "one-secret" });
  for (const args of [["run"], ["run"], ["jobs", "tick"]]) await home.call(...args);

  expect([mail.messages.length, posts().length]).toEqual([1, 1]);
  for (const text of [mail.messages[0]!, posts()[0]!]) {
    expect(text).toMatch(/strict.txt \(STRICT, 2009-07-01, file \d\) was quarantined: bad-value \(2\)/);
    expect(text).toMatch(/lenient.txt .* loaded with 1 rejected row: bad-value \(1\)/);
    expect(text).toMatch(/warned.txt .* loaded with warnings: check-failed \(1\)/);
    expect(text).toMatch(/gapped.txt .* has been held .*date-gap/);
    expect(text).toContain(`GAPPED is late: its file for ${daysAgo(5)}`);
    expect(text).toMatch(/plain.txt .* was quarantined/);
    expect(text).toMatch(/"soon" expires.*calendar "bank"/s);
    expect(text).not.toMatch(/PRIVATE|7654321|1980|"later"|"fine"/);
  }
  expect(posts()[0]).not.toContain("<!here>");

  expect(home.gateway("alerts", "ack", "1").json).toEqual([{ acknowledged: 1 }]);
  expect(home.gateway("alerts").json).toHaveLength(8);
});

test("an alert waits in the outbox while its channel is down, and survives a kill in the middle of sending", async () => {
  const { home, mail, hook, posts } = await setUp({ "spec/a.yaml": spec("A") });
  home.drop("bad.txt", "A", "20090701", ["ID|AGE", "1|x"]);
  [mail.isDown, hook.status] = [true, 500];
  const failed = await home.call("run");
  expect(failed).toMatchObject({ status: 1, stderr: expect.stringMatching(/could not be sent by email/) });
  const { stdout } = home.exec(["status"]);
  expect(stdout).toContain("1 alert not yet sent by webhook. The webhook answered 500.");
  expect(failed.stderr + stdout).not.toContain("T0KEN");

  [mail.isDown, hook.status] = [false, 0];
  const hanging = home.start(["run"]);
  await until(() => posts().length === 2 && home.gateway("status").json.length === 2);
  hanging.child.kill("SIGKILL");
  await hanging.done;
  hook.status = 200;
  await Promise.all([home.call("run"), home.call("run")]);
  expect([mail.messages.length, posts().length]).toEqual([1, 3]);
  expect(home.gateway("status").json).toHaveLength(1);
});

test("a fault alerts once while it lasts, and again when it comes back", async () => {
  const { home, posts } = await setUp({ "spec/a.yaml": spec("A") }, { settings: "inboxes: [share]" });
  expect([
    (await home.call("run")).status,
    (await home.call("jobs", "tick")).status,
    (await home.call("run")).status,
  ]).toEqual([3, 0, 3]);
  home.write("share/.keep", "");
  await home.call("run");
  rmSync(home.path("share"), { recursive: true });
  await home.call("run");
  expect(posts()).toEqual(Array(2).fill(expect.stringMatching(/inbox .*share is missing/)));
});

test("what a database quotes stays out of an alert", async () => {
  const quoting = [
    'invalid input syntax for type integer: "PRIVATE"',
    "Truncated value: 'PRIVATE'.",
    "The key value is (PRIVATE).",
    'ERROR: value "PRIVATE" is out of range',
  ];
  for (const { text } of faultAlerts("files", quoting)) expect(text).not.toContain("PRIVATE");
  expect(faultAlerts("files", ["ENOSPC: no space left on device, write 'a.txt'"])[0].text).toContain("'a.txt'");

  const job = "job: J\nsteps:\n  - sql: { connection: core, sql: \"select json_extract('{}', name) from t\" }";
  const { home, posts } = await setUp(
    { "spec/jobs/j.yaml": job },
    { settings: 'connections: { core: { url: "sqlite:core.db" } }' },
  );
  sqliteSource(home, "create table t as select 'PRIVATE' as name");
  expect((await home.call("jobs", "run", "J")).json[0].error).toContain("PRIVATE");
  expect(posts()).toEqual([
    expect.stringMatching(/^Job J for \S+ failed. Step 1, sql on core: The database reported an error.\n/),
  ]);
});

test("no control total is in a job's alert, mail or webhook, and its log has them", async () => {
  const controls = [
    "select sum(balance) from t",
    "select sum(balance) as balance, count(*) as n from t",
    "select sum(balance), sum(id) as id from t",
    "select count(*), sum(balance) + 1 as balance from t",
    "select count(*), 48151.62",
  ];
  const jobs = controls.map((control, i) => [
    `spec/jobs/j${i}.yaml`,
    `job: J${i}\nsteps:\n  - extract: { connection: core, entity: T, to: t.txt, sql: select * from t, control: "${control}" }`,
  ]);
  const settings = 'connections: { core: { url: "sqlite:core.db" } }';
  const { home, mail, posts } = await setUp(Object.fromEntries(jobs), { settings });
  sqliteSource(home, "create table t as select 1 as id, 48151.62 as balance");
  const errors = [];
  for (const i of controls.keys()) errors.push((await home.call("jobs", "run", `J${i}`)).json[0].error);
  expect([errors[0], errors[3]]).toEqual(Array(2).fill(expect.stringContaining("48151.62")));

  const told = [home.gateway("alerts").json, mail.messages, posts()];
  expect(told.map((each) => each.length)).toEqual([5, 5, 5]);
  expect(JSON.stringify(told)).not.toMatch(/4815\d\.62/);
});

test("a mail password that is refused is not tried again, and the webhook says so", async () => {
  const { home, mail, posts } = await setUp({ "spec/a.yaml": spec("A") }, { password: "the-right-one" });
  setSecret(home, "mail", "gateway", "the-wrong-one");
  home.drop("bad.txt", "A", "20090701", ["ID|AGE", "1|x"]);
  const said = [await home.call("run"), await home.call("run")].map(({ stderr }) => stderr);
  expect(mail.failedLogins).toBe(1);
  expect(posts()[1]).toContain("gateway creds set mail");
  expect([...said, ...posts()].join()).not.toContain("the-wrong-one");

  setSecret(home, "mail", "gateway", "the-right-one");
  await home.call("run");
  expect(mail.messages).toEqual([expect.stringContaining("bad.txt")]);
});

test("an address that the mail server turns down is told of, though the others got the message", async () => {
  const { home, mail, posts } = await setUp({ "spec/a.yaml": spec("A") });
  home.write(
    "gateway.yaml",
    readFileSync(home.path("gateway.yaml"), "utf8").replace("[ops@", "[gone@example.com, ops@"),
  );
  home.drop("bad.txt", "A", "20090701", ["ID|AGE", "1|x"]);
  for (let pass = 0; pass < 3; pass++) await home.call("run");
  const told = [expect.stringContaining("bad.txt"), expect.stringContaining("turned down gone@example.com")];
  expect([mail.messages, posts()]).toEqual([told, told]);
  expect((await home.call("doctor", "--send-test")).status).toBe(2);
});

test("serve gathers files that came together, sends the daily summary, and retries a channel that was down", async () => {
  const { home, mail, posts } = await setUp({ "spec/a.yaml": spec("A") }, { alerts: '  summary: "00:00"\n' });
  for (const day of [1, 2]) home.drop(`bad${day}.txt`, "A", "20090701", ["ID|AGE", `${day}|x`]);
  // Without a hash, this one has to settle first.
  home.write("inbox/bad3.txt", "A|20090702|1\nID|WRONG\n3|x\n");
  mail.isDown = true;
  const serving = home.start(["serve"]);
  await until(() => serving.output.stderr.includes("could not be sent by email"));
  mail.isDown = false;
  await until(() => mail.messages.length > 0);
  expect(posts()).toEqual([expect.stringMatching(/In the last 24 hours.*A: 3 quarantined.*bad1.*bad2.*bad3/s)]);
});

test("doctor says what is wrong with each part, and how to mend it", async () => {
  const closed = `127.0.0.1:${await freePort()}`;
  const { home, mail, posts } = await setUp({ "spec/a.yaml": spec("A") });
  expect((await home.call("doctor", "--send-test")).status).toBe(0);
  expect([mail.messages.length, posts().length]).toEqual([1, 1]);

  home.write("spec/jobs/j.yaml", "job: J\nstesp: []");
  home.write(
    "gateway.yaml",
    `target: { url: "postgres://etl:hidden-one@${closed}/ods" }\ninboxes: [share]\nproxy: { url: "http://${closed}", creds: proxy }
connections: { core: { url: "sqlite:gone.db" } }\nalerts: { email: { url: "smtp://${closed}", from: a@example.com, to: b@example.com } }`,
  );
  const { status, json, stdout } = await home.call("doctor");
  expect(status).toBe(3);
  expect(
    Object.fromEntries(json.flatMap(({ status, check, message }) => (status === "failed" ? [[check, message]] : []))),
  ).toEqual({
    jobs: expect.stringMatching(/j.yaml line 2.*Did you mean steps/),
    inbox: expect.stringContaining("mount it again"),
    target: expect.stringContaining("Check that the server is up"),
    "connection core": expect.stringContaining("gone.db"),
    proxy: expect.stringContaining("gateway creds set proxy"),
    mail: expect.stringContaining("ECONNREFUSED"),
  });
  expect(stdout).not.toContain("hidden-one");
});
