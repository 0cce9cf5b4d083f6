import { expect, test } from "vitest";
import { withTarget } from "../../src/spec/with-target.js";

const MOVE = { url: "postgres://db/ods", creds: undefined };

test.each([
  ["", "target:\n  url: postgres://db/ods\n"],
  ["# target: none\nsettle: 2s", "# target: none\nsettle: 2s\ntarget:\n  url: postgres://db/ods\n"],
  ["settle: 2s\r\n", "settle: 2s\r\ntarget:\r\n  url: postgres://db/ods\r\n"],
  ["target:\nsettle: 2s\n", "target:\n  url: postgres://db/ods\nsettle: 2s\n"],
  [
    'stall:   5m # odd\ntarget: { url: "mssql://a/b", creds: old, parallel: ${WIDTH} } # ours\nsettle: ${SETTLE}\n',
    'stall:   5m # odd\ntarget: { url: "postgres://db/ods", parallel: ${WIDTH} } # ours\nsettle: ${SETTLE}\n',
  ],
  [
    "target:\n  url: mssql://a/b # live\n  creds: old\n\n# next\nsettle: 2s\n",
    "target:\n  url: postgres://db/ods # live\n\n# next\nsettle: 2s\n",
  ],
])("%j keeps all but its target", (before, after) => expect(withTarget(before, MOVE)).toBe(after));

test("a URL stays one value, and a variable stays one", () => {
  expect(withTarget("target: { parallel: 2 }", { url: "${URL}" })).toBe("target: { parallel: 2, url: ${URL} }");
  expect(withTarget("target: { parallel: 2 }", { url: "x, creds: y" })).toBe(
    'target: { parallel: 2, url: "x, creds: y" }',
  );
});
