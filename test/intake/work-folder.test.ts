import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { openHome } from "../../src/home/home.js";
import { admit } from "../../src/intake/admit.js";
import { extractFileOf } from "../../src/intake/places.js";
import { emptyLoadFolder } from "../../src/intake/work-folder.js";
import { makeHome } from "../support/home.js";

test("scratch files are cleared away, but not a file that has yet to be moved out", async () => {
  const { dir, write, list } = makeHome();
  const home = openHome(dir);
  const sent = { name: "a.txt", path: write("a.txt", "rows"), sidecarPath: write("a.ctl", "manifest") };
  const [record] = await admit(home, [sent]);
  write("data/work/load/left-over", "");

  emptyLoadFolder(home);
  const { path, sidecarPath } = extractFileOf(home, record);
  expect([path, sidecarPath!].map((kept) => readFileSync(kept, "utf8"))).toEqual(["rows", "manifest"]);
  expect(list("data/work/load").map((kept) => basename(kept))).not.toContain("left-over");
});
