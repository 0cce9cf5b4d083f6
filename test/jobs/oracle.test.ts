// No Oracle server takes part. These run the driver's own decoder and connect-string parser, and check the statements.
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { connectOracle } from "../../src/jobs/sources/oracle.js";
import { cellReader, readDatesAsText } from "../../src/jobs/sources/oracle-values.js";
import { OUT_CURSOR, statementsFor } from "../../src/jobs/sources/statements.js";
import { freePort } from "../support/free-port.js";

test("dates keep their wall-clock time and every digit", () => {
  readDatesAsText();
  const { BaseBuffer } = createRequire(import.meta.url)("oracledb/lib/impl/datahandlers/buffer.js");
  const read = (bytes: number[], isLocal: boolean) =>
    new BaseBuffer(Buffer.from([bytes.length, ...bytes])).readOracleDate(isLocal);
  const skippedInWarsaw = [120, 126, 3, 29, 3, 31, 1];
  const microseconds = [0x07, 0x5b, 0xca, 0x00];
  expect(read([100, 101, 1, 1, 1, 1, 1], true)).toBe("0001-01-01 00:00:00");
  expect(read([...skippedInWarsaw, ...microseconds], true)).toBe("2026-03-29 02:30:00.123456");
  expect(read([...skippedInWarsaw, ...microseconds, 22, 60], false)).toBe("2026-03-29 02:30:00.123456+00:00");
});

test("a value that the driver has rounded is refused", () => {
  expect(() => cellReader({ name: "AMOUNT", dbTypeName: "NUMBER" }).read(0.1)).toThrow("cannot be read exactly");
  expect(() => cellReader({ name: "SEEN", dbTypeName: "DATE" }).read(new Date())).toThrow("cannot be read exactly");
});

test("a procedure is called with real dates and its cursor", async () => {
  const dates = { date: "2009-07-02", from: "2009-07-01", to: "2009-07-02", until: "2009-07-03" };
  const command = { procedure: "bank.changed", params: ["from", "cursor"] };
  const [call] = await statementsFor(null as never, { name: "core", engine: "oracle", url: "" }, command, dates);
  expect([call!.sql, call!.values]).toEqual([
    "BEGIN bank.changed(TO_DATE(?, 'YYYY-MM-DD'), ?); END;",
    ["2009-07-01", OUT_CURSOR],
  ]);
});

test("the driver takes the address, and a closed port is no refused login", async () => {
  const port = await freePort();
  const error = await connectOracle({
    url: `oracle://127.0.0.1:${port}/BANK`,
    user: "etl",
    password: "hidden-one",
  }).catch((e) => e);
  expect(error.message).toMatch(new RegExp(`^Cannot connect to Oracle at 127.0.0.1:${port}/BANK.*ECONNREFUSED`, "s"));
  expect(error.code).toBeUndefined();
});
