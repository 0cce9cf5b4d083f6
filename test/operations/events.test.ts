import { expect, test } from "vitest";
import { freePort } from "../support/free-port.js";
import { CUSTOMER_SPEC, killing, makeHome, until } from "../support/home.js";
import { startMailServer } from "../support/mail-server.js";
import { startWebServer } from "../support/web-server.js";

async function setUp(more = "") {
  const state = { status: 200, accepted: [] as any[] };
  const hook = await startWebServer((request, response) => {
    if (state.status === 200 && request.method === "POST") state.accepted.push(JSON.parse(hook.requests.at(-1)!.body));
    response.writeHead(state.status).end();
  });
  const home = makeHome({
    "spec/customer.yaml": CUSTOMER_SPEC,
    "gateway.yaml": `settle: 0s\nevents: { url: "${hook.url}/in/hidden-path" }\n${more}`,
  });
  const drop = (day: number, ...rows: string[]) =>
    home.drop(`${day}.txt`, "CUSTOMER", `2026120${day}`, ["ID|NAME", ...rows]);
  const told = () => state.accepted.map(({ file, status }) => `${file} ${status}`);
  return { home, hook, state, drop, told };
}

test("each decided file's object is posted, with no data values", async () => {
  const { home, hook, state, drop, told } = await setUp();
  drop(1, "1|Ada");
  drop(3, "1|Cy");
  const [loaded] = (await home.call("run")).json;
  expect(state.accepted).toEqual([loaded]);

  drop(2, "Secret|Ben");
  home.write("inbox/odd.txt", "SECRET|20261201|1\nA\n1\n");
  await home.call("run");
  expect(told().sort()).toEqual(["1.txt loaded", "2.txt quarantined", "odd.txt quarantined"]);
  expect(state.accepted.find(({ file }) => file === "2.txt").problems).toMatchObject([{ code: "bad-value", line: 3 }]);
  expect(JSON.stringify(hook.requests)).not.toMatch(/secret/i);

  await home.call("skip", "CUSTOMER", "2026-12-02", "--reason", "lost", "--yes");
  expect(told().at(-1)).toBe("3.txt loaded");
});

test("while the hook is down, events wait in order, and each tells of its own moment", async () => {
  const mail = await startMailServer();
  const { home, hook, state, drop, told } = await setUp(`alerts:\n${mail.yaml}`);
  state.status = 503;
  drop(1, "x|Ada");
  const first = await home.call("run");
  expect(first.stderr).toContain("cannot send events");
  drop(1, "1|Ada");
  drop(2, "1|Ann");
  expect((await home.call("run")).status).toBe(0);
  expect(mail.messages.filter((message) => message.includes("cannot send events"))).toHaveLength(1);
  const finding = (await home.call("doctor")).json.find(
    ({ check, status }) => check === "events" && status === "warning",
  );
  expect(finding.message).toMatch(/^4 events not yet sent.*503/);
  expect(JSON.stringify([first.stderr, finding, mail.messages])).not.toContain("hidden-path");

  state.status = 200;
  await home.call("run");
  await home.call("run");
  expect(told()).toEqual(["1.txt quarantined", "1.txt loaded", "1.txt replaced", "2.txt loaded"]);
  expect(state.accepted[0].problems).toMatchObject([{ code: "bad-value" }]);
  const ids = hook.requests.filter(({ method }) => method === "POST").map(({ headers }) => headers["gateway-event-id"]);
  expect([ids.length, new Set(ids).size]).toEqual([6, 4]);
});

test("a kill at any of the last steps loses no event", { timeout: 300_000 }, async () => {
  for (let step = 10; ; step += process.env.GATEWAY_TEST_EVERY_KILL ? 1 : 5) {
    const { home, drop, told } = await setUp();
    drop(1, "1|Ada");
    drop(2, "1|Ann");
    const { status } = await home.start(["run"], { env: killing({ KILL_AT: String(step) }) }).done;
    await home.call("run");
    expect([...new Set(told())]).toEqual(["1.txt loaded", "2.txt loaded"]);
    if (status !== null) return expect(step).toBeGreaterThan(20);
  }
});

test("serve sends them, and tries again by itself", async () => {
  const { home, hook, state, drop, told } = await setUp(`web: { port: ${await freePort()} }`);
  state.status = 500;
  home.start(["serve"]);
  drop(1, "1|Ada");
  await until(() => hook.requests.length > 0);
  state.status = 200;
  await until(() => told().length > 0);
  expect(told()).toEqual(["1.txt loaded"]);
});

test("doctor says when the hook cannot be reached", async () => {
  const home = makeHome({ "gateway.yaml": `events: { url: "http://127.0.0.1:${await freePort()}/" }` });
  expect((await home.call("doctor")).json).toContainEqual(
    expect.objectContaining({ check: "events hook", status: "failed" }),
  );
});
