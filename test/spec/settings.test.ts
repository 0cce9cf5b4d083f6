import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { DEFAULT_LIMITS } from "../../src/spec/limits.js";
import { readSettings } from "../../src/spec/settings.js";
import { UsageError } from "../../src/values/errors.js";
import { homeWith } from "./home.js";

const read = (text: string | Uint8Array) => readSettings(homeWith({ "gateway.yaml": text }));

function errorOf(text: string | Uint8Array): string {
  try {
    read(text);
  } catch (error) {
    expect(error).toBeInstanceOf(UsageError);
    return (error as Error).message;
  }
  return expect.fail("The settings were accepted.");
}

afterEach(() => vi.unstubAllEnvs());

test.each([{}, { "gateway.yaml": "" }, { "gateway.yaml": "# nothing yet\nweb:\nalerts:\n" }])(
  "defaults: %j",
  (files) => {
    const home = homeWith(files);
    expect(readSettings(home)).toMatchObject({
      target: { engine: "sqlite", schemas: { imp: "imp", ods: "ods" }, distributed: false, parallel: 4 },
      inboxes: [{ path: join(home, "inbox"), entities: null, settle: 2000, stall: 300_000 }],
      limits: DEFAULT_LIMITS,
      web: { host: "127.0.0.1", port: 8080, trustProxy: false, hosts: [] },
      alerts: { heldFor: 6 * 3_600_000 },
    });
  },
);

test("every section", () => {
  const home = homeWith({
    "gateway.yaml": `
target: { url: "postgres://db/ods", creds: warehouse, distributed: true, schemas: { imp: stage } }
inboxes: [inbox, { path: shares/crm, entities: [customer], stall: 0s }]
settle: 500ms
stall: 1.5h
timezone: Europe/Warsaw
calendars:
  bank: { days: workdays, monthEnd: true, holidays: [2027-05-03, 2027-01-06] }
limits: { recordBytes: 2MiB, fileBytes: 1000, columns: 50 }
web: { port: 0, tls: { cert: c.pem, key: k.pem }, trustProxy: 1, hosts: gw.example.com }
proxy: { url: "http://proxy:3128", creds: proxy, noProxy: "a.example.com, .lan", ca: ca.pem }
connections:
  core: { url: "oracle://core:1521/BANK", creds: core }
  local: { url: "sqlite:source.db" }
alerts:
  email: { url: "smtp://mail:25", from: gateway@example.com, to: ops@example.com }
  webhook: { url: "https://chat.example.com/hook" }
  summary: 7:30
`,
  });
  const settings = readSettings(home);
  expect(settings).toMatchObject({
    target: { engine: "postgres", creds: "warehouse", distributed: true, schemas: { imp: "stage", ods: "ods" } },
    inboxes: [
      { path: join(home, "inbox"), settle: 500, stall: 5_400_000 },
      { path: join(home, "shares", "crm"), entities: ["CUSTOMER"], settle: 500, stall: 0 },
    ],
    limits: { recordBytes: 2 ** 21, fileBytes: 1000, columns: 50 },
    web: { port: 0, tls: { cert: join(home, "c.pem") }, trustProxy: 1, hosts: ["gw.example.com"] },
    proxy: { noProxy: ["a.example.com", ".lan"], ca: join(home, "ca.pem") },
    alerts: { email: { to: ["ops@example.com"] }, summary: "07:30" },
  });
  expect(settings.calendars.get("bank")?.holidays).toEqual(["2027-01-06", "2027-05-03"]);
  expect([...settings.connections.keys()]).toEqual(["core", "local"]);
});

describe("variables", () => {
  test("are filled in, unquoted and inside braces too", () => {
    vi.stubEnv("DB", "mssql://db/ods");
    vi.stubEnv("PORT", "9000");
    const settings = read("target: { url: ${DB} }\nweb: { port: ${PORT} } # ${NOT_SET}");
    expect([settings.target.engine, settings.web.port]).toEqual(["mssql", 9000]);
  });

  test("are values, never YAML", () => {
    vi.stubEnv("NAME", 'a", x: [\nsettle: 9s $& ${PATH}');
    expect(read('proxy: { creds: "${NAME}" }')).toMatchObject({ settle: 2000, proxy: { creds: process.env.NAME } });
  });

  test("must be set", () => {
    expect(errorOf("\ntimezone: ${NO_SUCH}")).toMatch(
      /^gateway.yaml line 2: the environment variable NO_SUCH is not set/,
    );
  });
});

test.each([
  ["\nsetle: 2s", /line 2: "setle" is not a setting. Did you mean settle\? The settings here are: target, /],
  ["web:\n  host: a\n  prot: 1", /line 3: "prot" is not a setting of web. Did you mean port\?/],
  ["web: { port:80 }", /Put a space after the colon/],
  ["settle: 2", /line 1: settle must be a length of time such as .*, not "2"/],
  ["web: { port: 70000 }", /web.port must be at most 65535/],
  ["web: { port: http }", /web.port must be a number, not "http"/],
  ["timezone: Europe/Warsow", /timezone must be a time zone/],
  ["calendars:\n  b:\n    days: workday", /line 3: calendars.b.days must be one of .* Did you mean workdays\?/],
  ["calendars:\n  b:\n    holidays:\n    - 2027-01-01\n    - 2027-02-30", /line 5: .* \(item 2\) must be a date/],
  ["calendars: { daily: {} }", /daily is a built-in calendar/],
  ["inboxes:\n  - inbox\n  - { stall: 1s }", /line 3: inboxes \(item 2\).path is missing/],
  ["inboxes: [.]", /cannot be an inbox/],
  ["inboxes: [archive/old]", /cannot be an inbox/],
  ["inboxes: [inbox, ./inbox/]", /listed twice/],
  ["target: { creds: a }", /no url/],
  ["target: { url: 'mysql://db' }", /starts with postgres:\/\//],
  ["target: { distributed: true }", /needs a postgres/],
  ["settle: 1s\nsettle: 2s", /line 2: settle is here twice/],
  ["web:\n\tport: 1", /line 2: .* tab/],
  ["web: { port: 1\nsettle: 2s", /not valid YAML/],
  ["settle: 1s\n---\nstall: 1s", /second document/],
  ["just words", /the file must be settings/],
  [Buffer.from("\uFEFFsettle: 1s", "utf16le"), /line 1: this is not UTF-8/],
])("refuses %j", (text, message) => expect(errorOf(text)).toMatch(message));

test.each([
  "target: { url: 'mysql://me:hunter2@db/ods' }",
  "target: { url: 'postgres://me:hunter2#x@db/ods' }",
  "target: postgres://me:hunter2@db/ods",
  "target: postgres://db/ods?password=hunter2",
  "target: { url: postgres://me:a,hunter2@db/ods }",
  "target: { url: postgres://me:a]hunter2@db/ods }",
  "target: { url postgres://me:hunter2@db/ods }",
  "target: { url: '${SECRET}' }",
  "settle: ${SECRET}",
  "alerts: { webhook: { url: 'chat.example.com/hunter2' } }",
  "alerts: { webhook: 'https://chat.example.com/hunter2' }",
])("shows no secret of %s", (text) => {
  vi.stubEnv("SECRET", "hunter2");
  expect(errorOf(text)).not.toContain("hunter2");
});

test("a misnamed file is not passed over", () => {
  expect(() => readSettings(homeWith({ "gateway.yml": "" }))).toThrow("Rename it to gateway.yaml");
});
