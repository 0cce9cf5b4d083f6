// The real client against a scripted peer: what CI can show without a SQL Server.
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import sql, { raw } from "sql-template-tag";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Access, TableColumn } from "../../../src/db/database.js";
import { isLoginRefused } from "../../../src/values/errors.js";
import { connectMssql } from "../../../src/db/mssql/connect.js";
import { makeCertificate } from "../../support/certificate.js";
import { serverConfig, withUrl } from "../../support/targets.js";
import { type Script, startTdsPeer } from "../../support/tds-peer.js";
import { done, failure, integer, littleEndian, resultSet, text, withLength } from "../../support/tds-tokens.js";
import { syntaxErrors } from "../../support/tsql-parser.js";
import { blocksOf } from "../rows.js";

async function open(url: string, access: Access = "ods") {
  const database = await connectMssql(serverConfig(url), access);
  onTestFinished(() => database.close());
  return database;
}

async function scripted(answer: Script["answer"], access?: Access) {
  const peer = await startTdsPeer({ answer });
  return { peer, database: await open(peer.url, access) };
}

const answering =
  (asked: string, ...tokens: Buffer[]) =>
  (statement: string) =>
    statement.startsWith(asked) ? tokens : undefined;
const TABLE = { area: "ods", name: "it's" } as const;

test("a procedure's decimals, money and times keep every digit", async () => {
  const day = littleEndian(739_703, 3);
  const money = (units: bigint) => Buffer.concat([littleEndian(units >> 32n, 4), littleEndian(units, 4)]);
  const row = {
    wide: { type: [0x6a, 17, 38, 2], bytes: withLength(Buffer.of(0), littleEndian(1234567890123456789089n, 16)) },
    narrow: { type: [0x6c, 9, 16, 2], bytes: withLength(Buffer.of(1), littleEndian(9999999999999999n, 8)) },
    money: { type: [0x6e, 8], bytes: withLength(money(-9223372036854775807n)) },
    fixedMoney: { type: [0x3c], bytes: money(199_900n) },
    smallMoney: { type: [0x7a], bytes: littleEndian(-5, 4) },
    nothing: { type: [0x6a, 17, 38, 2], bytes: Buffer.of(0) },
    whole: integer(9007199254740993n),
    real: { type: [0x6d, 4], bytes: withLength(Buffer.from(Float32Array.of(0.1).buffer)) },
    flag: { type: [0x68, 1], bytes: Buffer.of(1, 0) },
    day: { type: [0x28], bytes: withLength(day) },
    micros: { type: [0x2a, 6], bytes: withLength(littleEndian(9000_123456n, 5), day) },
    ticks: { type: [0x2a, 7], bytes: withLength(littleEndian(86399_9999999n, 5), day) },
    zoned: { type: [0x2b, 0], bytes: withLength(littleEndian(9000, 3), day, littleEndian(120, 2)) },
    time: { type: [0x29, 3], bytes: withLength(littleEndian(9000_120, 4)) },
  };
  const { database } = await scripted(answering("EXEC", resultSet(row)));
  expect(await database.query(sql`EXEC daily_sales ${"2026-03-29"}`)).toEqual([
    {
      wide: "-12345678901234567890.89",
      narrow: "99999999999999.99",
      money: "-922337203685477.5807",
      fixedMoney: "19.9900",
      smallMoney: "-0.0005",
      nothing: null,
      whole: "9007199254740993",
      real: "0.1",
      flag: "false",
      day: "2026-03-29",
      micros: "2026-03-29 02:30:00.123456",
      ticks: "2026-03-29 23:59:59.9999999",
      zoned: "2026-03-29 02:30:00+00:00",
      time: "02:30:00.120000",
    },
  ]);
});

test("refuses a value that may have lost digits, and a second set of rows", async () => {
  const variant = { type: [0x62, 0x49, 0x1f, 0, 0], bytes: Buffer.of(9, 0, 0, 0, 0x6a, 2, 9, 2, 1, 5, 0, 0, 0) };
  const twice = [resultSet({ a: text("a") }), done(1, 0x11), resultSet({ b: text("b") })];
  const { database } = await scripted(
    (statement) =>
      answering("EXEC one", resultSet({ odd: variant }))(statement) ?? answering("EXEC two", ...twice)(statement),
  );
  await expect(database.query(sql`EXEC one`)).rejects.toThrow('"odd" (Variant) cannot be read exactly');
  await expect(database.query(sql`EXEC two`)).rejects.toThrow("more than one set of rows");
});

test("a slow reader holds the server back, and one that leaves cancels the statement", async () => {
  let unsent = () => 0;
  const { peer, database } = await scripted((statement, socket) => {
    unsent = () => socket.writableLength;
    return answering("EXEC", resultSet({ note: text("x".repeat(2000)) }, 12_000))(statement);
  });
  for await (const { rows } of database.stream(sql`EXEC everything`)) {
    await sleep(500);
    expect(rows.length).toBeLessThan(3000);
    expect(unsent()).toBeGreaterThan(0);
    break;
  }
  expect(peer.cancels).toBe(1);
  expect(await database.query(sql`SELECT 1 WHERE 1 = 0`)).toEqual([]);
});

test("a connection that ends while its reply waits to be read fails the stream and nothing else", async () => {
  const { database } = await scripted((statement, socket) => {
    if (!statement.startsWith("EXEC")) return;
    setImmediate(() => socket.end());
    return [resultSet({ n: integer(1) }, 10_100)];
  });
  const read = async () => {
    for await (const batch of database.stream(sql`EXEC everything`)) await sleep(200, batch);
  };
  await expect(read()).rejects.toThrow(/hang up|closed|lost/);
  await sleep(100);
});

test("a connection lost inside a transaction is never replaced", async () => {
  const { peer, database } = await scripted(
    (statement, socket) => void (statement === "cut" && socket.resetAndDestroy()),
  );
  const { logins } = peer;
  await database.begin();
  await expect(database.execute(raw("cut"))).rejects.toThrow();
  await expect(database.execute(sql`DELETE FROM t`)).rejects.toThrow("connection to SQL Server was lost");
  await expect(database.commit()).rejects.toThrow("connection to SQL Server was lost");
  await database.rollback();
  expect([peer.logins, peer.statements.at(-1)]).toEqual([logins, "cut"]);
});

test("a deadlock victim sends nothing more until it has rolled back", async () => {
  const { peer, database } = await scripted(answering("UPDATE", failure(1205, "chosen as the deadlock victim")));
  await database.begin();
  await expect(database.execute(sql`UPDATE t SET a = ${1}`)).rejects.toThrow("deadlock victim");
  await expect(database.execute(sql`DELETE FROM t`)).rejects.toThrow("rolled back");
  await database.rollback();
  await database.execute(sql`SELECT 1`);
  expect(peer.statements.slice(-3)).toEqual([
    "UPDATE t SET a = @p1",
    "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION",
    "SELECT 1",
  ]);
});

test("a lock that is not granted is an error", async () => {
  const { database } = await scripted((statement) =>
    statement.includes("sp_getapplock") ? [resultSet({ result: integer(-3) })] : undefined,
  );
  await expect(database.lock("feed", "exclusive")).rejects.toThrow("to end a deadlock");
});

test("a bulk insert sends text in bounded batches, and keeps NULLs", async () => {
  const { peer, database } = await scripted(answering("INSERT INTO", done(7, 0x11)));
  const columns: TableColumn[] = [{ name: "amount", type: "decimal", precision: 16, scale: 2 }];
  const rows = Array.from({ length: 45_000 }, (_, i) => [i % 2 ? null : "99999999999999.99"]);
  expect(
    await database.bulkInsert({ table: TABLE, columns, blocks: blocksOf(database, columns, rows), loadId: 1 }),
  ).toBe(21);
  const sent = peer.bulkLoads.map(
    (load) => load.toString("latin1").split(Buffer.from("99999999999999.99", "utf16le").toString("latin1")).length - 1,
  );
  expect(sent).toEqual([10_000, 10_000, 2500]);
  expect(peer.statements).toContain(
    "insert bulk #gateway_rows([c0] nvarchar(4000), [padding] nvarchar(6)) WITH (KEEP_NULLS)",
  );
});

test("a wrong password is told apart from a database that is offline, and is never shown", async () => {
  const loginFailed = failure(18456, "Login failed for user 'loader'.");
  const refusing = await startTdsPeer({ refusal: [loginFailed] });
  const refused = await open(refusing.url).catch((error) => error);
  expect([isLoginRefused(refused), refusing.logins]).toEqual([true, 1]);
  expect(inspect(refused, { depth: 9, showHidden: true })).not.toContain("s3cret");

  const offline = await startTdsPeer({ refusal: [failure(4060, 'Cannot open database "warehouse".'), loginFailed] });
  const unavailable = await open(offline.url).catch((error) => error);
  expect([isLoginRefused(unavailable), unavailable.message]).toEqual([
    false,
    expect.stringContaining("Cannot open database"),
  ]);
});

test("TLS checks the authority and the name, and no password goes to a server without it", async () => {
  const certificate = makeCertificate();
  const ca = `?ca=${encodeURIComponent(certificate.file)}`;
  const [secure, plain] = [await startTdsPeer({ tls: certificate }), await startTdsPeer()];
  await expect(open(`${secure.url}?tls=verify`)).rejects.toThrow(/self-signed certificate.*\?ca=FILE/);
  await expect(open(withUrl(secure.url + ca, { hostname: "127.0.0.1" }))).rejects.toThrow("does not match");
  await expect(open(`${plain.url}?tls=unverified`)).rejects.toThrow("does not offer TLS");
  expect([secure.logins, plain.logins]).toEqual([0, 0]);
  await open(secure.url + ca);
  await open(`${secure.url}?tls=unverified`);
});

test("an IP address is checked against the certificate, and is never sent as a name", async () => {
  const warn = vi.spyOn(process, "emitWarning");
  const certificate = makeCertificate("IP:127.0.0.1");
  const peer = await startTdsPeer({ tls: certificate });
  const url = withUrl(peer.url, { hostname: "127.0.0.1" });
  const ca = (file: string) => `?ca=${encodeURIComponent(file)}`;
  await expect(open(`${url}?tls=verify`)).rejects.toThrow(/not trusted.*\?ca=FILE/);
  await expect(open(url + ca(makeCertificate("IP:127.0.0.1").file))).rejects.toThrow("not trusted");
  expect(peer.logins).toBe(0);
  await open(url + ca(certificate.file));
  await open(`${url}?tls=unverified`);
  expect(warn).not.toHaveBeenCalled();
});

test.runIf(syntaxErrors)("Microsoft's parser accepts all that the driver says of its own", async () => {
  expect(syntaxErrors!("SELECT a FROM t LIMIT 1")).not.toEqual([]);
  const { peer, database } = await scripted((statement) => {
    if (statement.includes("sys.databases")) return [resultSet({ snapshot_isolation_state: integer(1) })];
    if (statement.includes("sp_getapplock")) return [resultSet({ result: integer(0) })];
  });
  const { dialect } = database;
  const columns = (["text", "integer", "decimal", "date", "timestamp", "boolean"] as const).map((type) => ({
    name: `a "${type}"`,
    type,
    length: 9,
    precision: 38,
    scale: 2,
    indexed: true,
  }));
  const index = { name: "by a", table: TABLE, columns: ["a", "b"], unique: true, whereNull: "d" };
  await database.begin();
  await database.lock("feed", "shared");
  for (const statement of [
    ...dialect.createAreas,
    dialect.nextLoadId,
    ...columns.flatMap((column) => [
      dialect.addColumn(TABLE, column),
      ...dialect.widenColumn(TABLE, column, column),
      sql`SELECT ${dialect.typed(column, null)}`,
    ]),
    ...["plain", 'a "b" 5%\n', "\\".repeat(4001)].map((cell) =>
      dialect.updateFrom(TABLE, sql`a = 1`, dialect.rows(columns, [[cell]]), sql`t.a = s.a`),
    ),
    dialect.createIndex(index),
    dialect.dropIndex(index),
    ...dialect.restoreIndex({ name: "by_a", table: TABLE, columns: ["a"] }),
    ...dialect.rightsOn(TABLE),
    sql`SELECT a FROM ${dialect.table(TABLE)} ORDER BY a ${dialect.limit(1)}`,
  ]) {
    await database.execute(statement);
  }
  const stored: TableColumn[] = [...columns, { name: "hash", type: "binary" }];
  await database.bulkInsert({
    table: TABLE,
    columns: stored,
    blocks: blocksOf(database, stored, [stored.map(() => null)]),
    loadId: 1,
  });
  await database.readBinaries("hash", sql`${dialect.table(TABLE)} WHERE a = ${1}`, () => {});
  await database.commit();
  await (await open(peer.url, "read")).columnsOf(TABLE);
  expect(peer.statements.length).toBeGreaterThan(40);
  // The client writes this option of the protocol's own statement, which the parser does not know.
  const statements = peer.statements.map((statement) => statement.replace(" WITH (KEEP_NULLS)", ""));
  expect(statements.flatMap(syntaxErrors!)).toEqual([]);
});
