import { expect, test, vi } from "vitest";
import { openHome } from "../../../src/home/home.js";
import { collect } from "../../../src/intake/inbox/collect.js";
import { readSpecs } from "../../../src/spec/read-specs.js";
import { makeHome } from "../../support/home.js";

const reading = vi.hoisted(() => ({ now: 0, most: 0 }));

vi.mock(import("../../../src/format/identify.js"), async (original) => {
  const module = await original();
  const identify: typeof module.identify = (...args) => {
    reading.most = Math.max(reading.most, ++reading.now);
    return module.identify(...args).finally(() => reading.now--);
  };
  return { ...module, identify };
});

test("files that arrive together are read one at a time, so that their memory does not add up", async () => {
  const { dir, drop } = makeHome();
  for (const day of [1, 2, 3]) drop(`${day}.txt`, "CUSTOMER", `2024-01-0${day}`, ["ID|NAME", "1|Ada"]);
  const home = openHome(dir);
  expect(await collect(home, readSpecs(dir, home.settings))).toMatchObject({ taken: 3, faults: [] });
  expect(reading.most).toBe(1);
});
