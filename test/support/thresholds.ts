import { pathToFileURL } from "node:url";
import { setEnvironmentData } from "node:worker_threads";
import { onTestFinished } from "vitest";
import { thresholds } from "../../src/values/thresholds.js";
import { GATEWAY } from "./home.js";

/** Low enough for a file of a few rows to meet threads, spools on disk, partitions, a packed baseline and page files. */
const LOW: Partial<typeof thresholds> = {
  manyRows: 2,
  threadBytes: 0,
  readAheadBytes: 0,
  rowSpoolBytes: 0,
  fingerprintSpoolBytes: 0,
  partitionRows: 2,
  versionsSorted: 3,
  versionsClosed: 2,
  versionsDeleted: 1,
  unstagedCells: 0,
  stagedCells: 10,
  lookupKeys: 0,
  parquetPageBytes: 0,
  movedRows: 2,
};

/** For the rest of a test, in its own process. Threads come from the build. */
export function lowerThresholds(): void {
  const usual = { ...thresholds };
  Object.assign(thresholds, LOW);
  setEnvironmentData("thresholds", LOW);
  setEnvironmentData("build", pathToFileURL(GATEWAY).href);
  onTestFinished(() => {
    Object.assign(thresholds, usual);
    setEnvironmentData("thresholds", usual);
  });
}
