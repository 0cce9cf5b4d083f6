// No Oracle server takes part. These run the driver's own decoder and connect-string parser, and check the statements.
import { createRequire } from "node:module";
import oracledb from "oracledb";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectOracle } from "../../src/jobs/sources/oracle.js";
import { cellReader, readDatesAsText } from "../../src/jobs/sources/oracle-values.js";
import { boundStatements, OUT_CURSOR, statementsFor } from "../../src/jobs/sources/statements.js";
import { freePort } from "../support/free-port.js";

const CORE = { name: "core", engine: "oracle", url: "oracle://127.0.0.1/BANK" } as const;
const DATES = { date: "2009-07-02", from: "2009-07-01", to: "2009-07-02", until: "2009-07-03" };

/** Runs a script on a stand-in for the driver's connection, which gives every statement the same answer. */
async function runScript(script: string, answer = {}) {
  const sent: [text: string, binds: object][] = [];
  const connection = {
    transactionInProgress: false,
    async execute(text: string, binds: object) {
      sent.push([text, binds]);
      this.transactionInProgress ||= text.startsWith("insert");
      return answer;
    },
  };
  const spy = vi.spyOn(oracledb, "getConnection").mockResolvedValue(connection as never);
  onTestFinished(() => spy.mockRestore());
  const session = await connectOracle(CORE);
  try {
    for (const statement of boundStatements(CORE, script, DATES)) await session.execute(statement);
    return { sent };
  } catch (error) {
    return { sent, failure: (error as Error).message };
  }
}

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

test("a BINARY_FLOAT gains no digits", () => {
  const { read } = cellReader({ name: "RATE", dbTypeName: oracledb.DB_TYPE_BINARY_FLOAT.columnTypeName });
  expect([0.1, -1234.56, 16777216, 1e-7].map((value) => read(Math.fround(value)))).toEqual([
    "0.1",
    "-1234.56",
    "16777216",
    "0.0000001",
  ]);
  expect(cellReader({ name: "RATE", dbTypeName: "BINARY_DOUBLE" }).read(Math.fround(0.1))).toBe("0.10000000149011612");
});

test("a trigger is sent as it is written", async () => {
  const trigger = "create trigger t before update on a for each row begin :new.n := :old.n + 1; end;";
  expect(await runScript(`${trigger}\n/\ndelete a where d = :to`)).toEqual({
    sent: [
      [trigger, {}],
      ["delete a where d = TO_DATE(:p1, 'YYYY-MM-DD')", { p1: "2009-07-02" }],
    ],
  });
});

test("an object that does not compile fails the step, and another warning does not", async () => {
  const errors = createRequire(import.meta.url)("oracledb/lib/errors.js");
  const warning = errors.getErr(errors.WRN_COMPILATION_CREATE);
  expect((await runScript("create procedure p as begin x; end;", { warning })).failure).toContain("does not compile");
  expect((await runScript("delete a", { warning: { code: "ORA-24347" } })).failure).toBeUndefined();
});

test("DDL is not sent where it would commit the changes before it", async () => {
  const insert = "insert into a values (1)";
  expect((await runScript(`truncate table a; ${insert}; alter session set x = 1`)).failure).toBeUndefined();
  expect(await runScript(`${insert}; /* now */ Create index i on a (n); ${insert}`)).toEqual({
    sent: [[insert, {}]],
    failure: expect.stringContaining("Oracle commits at CREATE"),
  });
});

test("a procedure is called with real dates and its cursor", async () => {
  const command = { procedure: "bank.changed", params: ["from", "cursor"] };
  const [call] = await statementsFor(null as never, CORE, command, DATES);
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
