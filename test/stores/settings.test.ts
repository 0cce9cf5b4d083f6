import { expect, test } from "vitest";
import { readSettings } from "../../src/spec/settings.js";
import { addressOf } from "../../src/stores/s3/requests.js";
import { makeHome } from "../support/home.js";

const read = (yaml: string) => readSettings(makeHome({ "gateway.yaml": yaml }).dir);
const far = (settings: string) => `connections: { far: { ${settings} } }\n`;
const LAKE = far('url: "s3://lake"');

test.each([
  [far('url: "sftp://localhost"'), "far needs a login"],
  [far('url: "sftp://me:secret@localhost", creds: c'), "may hold no user or password"],
  [far('url: "sftp://localhost", creds: c, hostKey: "aa:bb"'), 'a fingerprint as "ssh-keygen -l" prints it'],
  [far(`url: "s3://lake", hostKey: "SHA256:${"a".repeat(43)}"`), "hostKey does not go with"],
  [far('url: "postgres://localhost/db", region: x'), "region does not go with"],
  [`${far('url: "s3://lake", creds: proxy')}proxy: { creds: proxy }`, "is the proxy's credential"],
  [`${LAKE}inboxes: [{ connection: fra, path: out }]`, "connection named fra. Did you mean far?"],
  [`${far('url: "sqlite:a.db"')}inboxes: [{ connection: far, path: out }]`, "no sftp://, s3:// or file:// connection"],
  [`${LAKE}inboxes: [{ connection: far, path: ../out }]`, "leads out of the bucket"],
  [`${LAKE}inboxes: [{ connection: far, path: out }, { connection: far, path: /out/ }]`, "far:out is listed twice"],
  [`${LAKE}inboxes: [{ connection: far, path: out, then: { move: ./out } }]`, "far:out is an inbox"],
  [`${LAKE}inboxes: [{ connection: far, path: out, then: remove }]`, "one of leave, delete"],
  ["inboxes: [a, { path: b, receipts: a }]", "is an inbox, so what is put there would be taken"],
  ["inboxes: [{ path: a, receipts: spec }]", "so it cannot get receipts"],
  ["inboxes: [{ path: a, then: delete }]", "then goes with a connection"],
])("%s is refused", (yaml, message) => {
  expect(() => read(yaml)).toThrow(message);
  expect(() => read(yaml)).toThrow(/^gateway.yaml line \d: (?!.*secret)/);
});

test.each([
  ['url: "s3://lake/in"', "https://lake.s3.us-east-1.amazonaws.com"],
  ['url: "s3://my.lake", region: eu-west-1', "https://s3.eu-west-1.amazonaws.com/my.lake"],
  ['url: "s3://lake", endpoint: "https://localhost:9000/"', "https://localhost:9000/lake"],
])("the bucket of %s is at %s", (settings, address) => {
  expect(addressOf(read(far(settings)).stores.get("far")!)).toBe(address);
});
