import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { openHome } from "../../src/home/home.js";
import { admit } from "../../src/intake/admit.js";
import { extractFileOf } from "../../src/intake/places.js";
import { emptyLoadFolder, newScratchFolder } from "../../src/intake/work-folder.js";
import { tryJobLock } from "../../src/jobs/job-lock.js";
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

test("a pass clears what a killed check or job has left, but no folder that is in use", () => {
  const { dir, write, list, gateway } = makeHome();
  const home = openHome(dir);
  const [inUse, releaseJob] = [newScratchFolder(home), tryJobLock(home, "RUNNING")!];
  for (const folder of ["scratch-1", "scratch-2", "job-KILLED", "job-RUNNING"])
    write(`data/work/${folder}/rows`, "Ada");

  expect(gateway("run").status).toBe(0);
  expect(list("data/work")).toEqual(["data/work/job-RUNNING/rows", "data/work/scratch-1/rows"]);
  const second = newScratchFolder(home);
  expect([inUse.path, second.path].map((path) => basename(path))).toEqual(["scratch-1", "scratch-2"]);
  for (const end of [inUse.remove, second.remove, releaseJob]) end();
});
