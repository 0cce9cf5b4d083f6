import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { identifyDelivery } from "../../src/format/delivery/identify.js";
import { openDelivery, type DeliveryRecords } from "../../src/format/delivery/records.js";
import type { Extract } from "../../src/format/extract.js";
import { recordText } from "../../src/format/text/fields.js";
import { readSettingsOf } from "../../src/intake/reading.js";
import { KnownRecords } from "../../src/judge/cache/known-records.js";
import { readAhead } from "../../src/judge/read-ahead/read-ahead.js";
import { Cells } from "../../src/judge/rows/cells.js";
import { reconcile } from "../../src/operations/audit.js";
import { openHome } from "../../src/operations/home.js";
import { repair } from "../../src/operations/repairs/previewed.js";
import { run } from "../../src/operations/run.js";
import { readSpecs } from "../../src/spec/read-specs.js";
import { thresholds } from "../../src/values/thresholds.js";
import { makeHome, stamped } from "../support/home.js";
import { lowerThresholds } from "../support/thresholds.js";

/** Only what another thread has read lies in shared memory. */
const isShared = (bytes: Uint8Array) => bytes.buffer instanceof SharedArrayBuffer;
const FILE = stamped("CUSTOMER", "2024-01-02", ["ID|NAME", "1|a", "2|b|c", '3|"d\ne"']);

beforeEach(() => {
  lowerThresholds();
  thresholds.threadBytes = Infinity;
});

async function contentsOf(records: DeliveryRecords) {
  const [rows, malformed] = [[] as unknown[], [] as unknown[]];
  let wasReadAhead = false;
  for await (const batch of records.batches) {
    wasReadAhead ||= isShared(batch.bytes);
    batch.lines.forEach((line, row) => rows.push([line, recordText(batch, row)]));
    malformed.push(...batch.malformed);
  }
  const ending = await records.finish();
  await records.close();
  return { wasReadAhead, header: records.header, rows, malformed, ending };
}

/** Opens one file while the next is expected, and holds the next to what `openDelivery` gives. */
async function isReadAhead(
  content: string | Buffer,
  meanwhile: (extract: Extract, write: (content: string) => void) => Extract | Promise<Extract> = (extract) => extract,
) {
  const folder = makeHome();
  const home = openHome(folder.dir);
  const [specs, settings] = [readSpecs(home.dir, home.settings), readSettingsOf(home)];
  const fileOf = (name: string, bytes: string | Buffer) => ({ name, path: folder.write(name, bytes) });
  const files = [fileOf("first", stamped("CUSTOMER", "2024-01-01", ["ID|NAME"])), fileOf("next", content)];
  const [first, found] = await Promise.all(files.map((file) => identifyDelivery(file, specs, settings)));

  const ahead = readAhead();
  ahead.expect({ entity: "CUSTOMER", file: files[1] });
  await contentsOf(await ahead.open(first.extract!, settings));
  const next = await meanwhile(found.extract!, (changed) => folder.write("next", changed));
  const { wasReadAhead, ...contents } = await contentsOf(await ahead.open(next, settings));
  expect(await contentsOf(await openDelivery(next, settings))).toEqual({ ...contents, wasReadAhead: false });
  return wasReadAhead;
}

test("a file that is read ahead gives the same records and problems", async () => {
  for (const content of [FILE, gzipSync(FILE), FILE.replace("1|a", "1|z")])
    expect(await isReadAhead(content)).toBe(true);
});

test("it is read again if it is opened in another way", async () => {
  expect(await isReadAhead(FILE, (extract) => ({ ...extract, spec: { ...extract.spec, quote: null } }))).toBe(false);
});

test("a file that changes meanwhile gives its new records", async () => {
  await isReadAhead(FILE, async (extract, write) => {
    // Most often the thread has read it by then.
    await sleep(300);
    write(`${FILE}4|f\n`);
    return extract;
  });
});

test("one that would take too much memory is read in its turn", async () => {
  const lines = ["ID|NAME", "1|a", ...Array<string>(2000).fill("1|2|3")];
  expect(await isReadAhead(stamped("CUSTOMER", "2024-01-02", lines))).toBe(false);
});

describe.runIf(availableParallelism() > 1)("with a core to spare", () => {
  test("a backlog, a rebuild and a reconciliation read ahead", async () => {
    const folder = makeHome();
    const home = openHome(folder.dir);
    for (const day of [1, 2, 3]) folder.drop(`${day}.txt`, "CUSTOMER", `2024-01-0${day}`, ["ID|NAME", `1|day ${day}`]);
    const batches = vi.spyOn(Cells.prototype, "startBatch");
    const readAheadIn = async (command: Promise<unknown>) => {
      batches.mockClear();
      await command;
      return batches.mock.calls.filter(([bytes]) => isShared(bytes)).length;
    };
    const listener = { onFile() {}, onNote() {} };
    const by = { who: "test", reason: "test" };
    // A feed's very first file is read in its own way, with no earlier one to compare its last line with.
    expect(await readAheadIn(run(home, listener))).toBe(1);
    expect(await readAheadIn(repair(home, { action: "rebuild", entity: "CUSTOMER" }, by, listener))).toBe(1);
    const onResult = vi.fn();
    expect(await readAheadIn(reconcile(home, "CUSTOMER", onResult))).toBe(2);
    expect(onResult.mock.calls).toMatchObject([[{ status: "agrees", filesRead: 3 }]]);
  });

  test("the digests that the thread makes tell the records that are known", async () => {
    const folder = makeHome();
    for (const day of [1, 2, 3, 4])
      folder.drop(`${day}.txt`, "CUSTOMER", `2024-01-0${day}`, ["ID|NAME", `1|day ${day}`, "2|b", "3|c"]);
    const handOver = vi.spyOn(KnownRecords.prototype, "handOver");
    const onFile = vi.fn();
    await run(openHome(folder.dir), { onFile });
    expect(handOver.mock.contexts.at(-1)).toMatchObject({ count: 2 });
    expect(onFile.mock.lastCall).toMatchObject([{ counts: { updated: 1, unchanged: 2 } }]);
  });
});
