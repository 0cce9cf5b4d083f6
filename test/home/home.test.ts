import { join } from "node:path";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { expect, it } from "vitest";
import { openHome } from "../../src/home/home.js";
import { tryLock, withLock } from "../../src/home/locks.js";
import { pathPart } from "../../src/home/path-part.js";
import { makeHome } from "../support/home.js";

it("any text becomes one short, harmless part of a path", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary", maxLength: 300, size: "max" }),
    fc.constantFrom("", ".", "..", "../x", "C:\\x", "nul.txt"),
  );
  fc.assert(
    fc.property(text, (name) => {
      const safe = pathPart(name);
      expect(safe).toMatch(/^[^./\\:*?"<>|\s\p{Cc}][^/\\:*?"<>|\s\p{Cc}]*(?<!\.)$/u);
      expect(safe).not.toMatch(/^nul(\.|$)/);
      expect(Buffer.byteLength(safe)).toBeLessThanOrEqual(121);
    }),
    { seed: 1 },
  );
  expect(pathPart("Umsätze-2009.csv")).toBe("Umsätze-2009.csv");
});

it("a lock has one holder, and the next waits its turn", async () => {
  const home = openHome(makeHome().dir);
  const release = tryLock(home, "load")!;
  expect(tryLock(home, "load")).toBeNull();
  const events: string[] = [];
  const waiting = withLock(home, "load", () => events.push("second"));
  await withLock(home, "collect", () => events.push("other lock"));
  events.push("first");
  release();
  await waiting;
  expect(events).toEqual(["other lock", "first", "second"]);
});

it("a control database from a newer gateway is refused, and its inbox left alone", () => {
  const home = makeHome();
  home.gateway("run");
  new Sqlite(join(home.dir, "data/control.db")).exec("PRAGMA user_version = 999").close();
  home.drop("a.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ada"]);
  expect(home.gateway("run")).toMatchObject({ status: 2, stderr: expect.stringContaining("newer gateway") });
  expect(home.list("inbox")).toHaveLength(1);
});
