import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { inspect } from "node:util";
import sql from "sql-template-tag";
import { expect, onTestFinished, test } from "vitest";
import type { Access, ServerConfig, TableColumn } from "../../../src/db/database.js";
import { connectPostgres } from "../../../src/db/postgres/connect.js";
import { isLoginRefused, UsageError } from "../../../src/values/errors.js";
import { makeCertificate } from "../../support/certificate.js";
import { startPostgres } from "../../support/postgres-server.js";
import { administer, describeTargets, serverConfig, withUrl } from "../../support/targets.js";
import { blocksOf, createTable, filledTable } from "../rows.js";

async function open(url: string, access: Access = "ods") {
  const database = await connectPostgres(serverConfig(url), access);
  onTestFinished(() => database.close());
  return database;
}

const ID: TableColumn[] = [{ name: "id", type: "integer" }];
const ids = (count: number) => Array.from({ length: count }, (_, i) => [String(i)]);

describeTargets(
  "the PostgreSQL driver",
  (target) => {
    async function freshUrl(): Promise<string> {
      const { url } = (await target.fresh()).config as ServerConfig;
      await administer(url, "CREATE SCHEMA ods");
      return url;
    }

    test("a row that is too wide is the spec's fault, and says what to change", async () => {
      const columns = Array.from({ length: 1000 }, (_, i): TableColumn => ({ name: `c${i}`, type: "text" }));
      const filling = filledTable(await open(await freshUrl()), columns, [columns.map(() => "some words")]);
      await expect(filling).rejects.toThrow(UsageError);
      await expect(filling).rejects.toThrow(/row is too big.*extraColumns/);
    });

    test("keeps to a shorter limit of the server's while it waits to alter a table, and then leaves it in force", async () => {
      const url = await freshUrl();
      const [database, reader] = [await open(url), await open(url)];
      await database.execute(sql`CREATE TABLE ods.t (a int); SET lock_timeout = '50ms'`);
      const lock = () => database.begin().then(() => database.lockToAlter([{ area: "ods", name: "t" }]));
      await lock();
      expect(await database.query(sql`SHOW lock_timeout`)).toEqual([{ lock_timeout: "50ms" }]);
      await database.commit();

      await reader.begin();
      await reader.query(sql`SELECT FROM ods.t`);
      await database.execute(sql`SET statement_timeout = '1500ms'`);
      expect(await lock().catch(database.dialect.errorKindOf)).toBe("locked");
    });

    test("spells values one way, whatever the server's defaults", async () => {
      const url = await freshUrl();
      const defaults = [
        "DateStyle = 'German'",
        "TimeZone = 'Asia/Tokyo'",
        "bytea_output = 'escape'",
        "synchronous_commit = off",
      ];
      await administer(
        url,
        ...defaults.map((setting) => `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET ${setting}`),
      );
      const rows = await (
        await open(url, "read")
      ).query(sql`
        SELECT date '2026-03-29' AS day, timestamp '2026-03-29 02:30:00.12' AS wall, timestamptz '2026-03-29 02:30+02' AS zoned,
          1e21::float8 AS big, 0.1::float4 AS small, '\\x00ff'::bytea AS bytes, current_setting('synchronous_commit') AS durable`);
      expect(rows).toEqual([
        {
          day: "2026-03-29",
          wall: "2026-03-29 02:30:00.120000",
          zoned: "2026-03-29 00:30:00+00:00",
          big: "1000000000000000000000",
          small: "0.1",
          bytes: "00ff",
          durable: "local",
        },
      ]);
    });

    test("a reader cannot turn itself into a writer", async () => {
      const reader = await open(await freshUrl(), "read");
      await reader.execute(sql`SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE`);
      await reader.execute(sql`SELECT set_config('default_transaction_read_only', 'off', false)`);
      await reader.execute(sql`COMMIT`);
      await expect(reader.execute(sql`CREATE TABLE ods.t (a int)`)).rejects.toThrow("read-only");
    });

    test("streams a result that has no end, and wide rows in small batches", async () => {
      const reader = await open(await freshUrl(), "read");
      const sizes = [];
      for await (const { rows } of reader.stream(sql`SELECT generate_series(1, 1e15), repeat('x', ${500_000})`)) {
        if (sizes.push(rows.length) === 3) break;
      }
      expect(Math.max(...sizes)).toBeLessThanOrEqual(32);
    });

    test("joins rows to a large table through its index", async () => {
      const database = await open(await freshUrl());
      const { dialect } = database;
      const table = await filledTable(database, ID, ids(200_000));
      await database.execute(dialect.createIndex({ name: "by_id", table, columns: ["id"] }));
      for (const statement of dialect.analyze(table)) await database.execute(statement);
      const update = dialect.updateFrom(table, sql`id = 0`, dialect.rows(ID, ids(20_000)), sql`t.id = s.id`);
      expect(JSON.stringify(await database.query(sql`EXPLAIN ${update}`))).toContain("Index Scan using by_id");
    });

    test("rows that wait for a slow server are not overwritten by the next ones", async () => {
      const database = await open(await freshUrl());
      const columns: TableColumn[] = [...ID, { name: "note", type: "text" }];
      const table = await createTable(database, columns);
      const name = database.dialect.table(table);
      await database.execute(sql`ALTER TABLE ${name} ADD CHECK (id <> 0 OR pg_sleep(0.3) IS NOT NULL)`);
      const rows = ids(20_000).map(([id]) => [id, id.padEnd(1000, ".")]);
      async function* reused() {
        for await (const block of blocksOf(database, columns, rows)) {
          yield block;
          block.bytes.fill(0);
        }
      }
      await database.bulkInsert({ table, columns, blocks: reused(), loadId: 1 });
      const whole = await database.query(
        sql`SELECT count(DISTINCT id) AS n FROM ${name} WHERE note = rpad(id::text, 1000, '.')`,
      );
      expect(whole).toEqual([{ n: "20000" }]);
    });

    test("a connection that is ended, idle or in the middle of a COPY, fails its calls and nothing else", async () => {
      const url = await freshUrl();
      const [idle, copying] = [await open(url), await open(url)];
      const table = await createTable(copying, ID);
      async function* endless() {
        yield* blocksOf(copying, ID, ids(10));
        await administer(
          url,
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()",
        );
        for (;;) yield* blocksOf(copying, ID, ids(1000));
      }
      await copying.begin();
      await expect(copying.bulkInsert({ table, columns: ID, blocks: endless(), loadId: 1 })).rejects.toThrow();
      await copying.rollback();
      await expect(idle.query(sql`SELECT 1`)).rejects.toThrow();
    });

    test("a wrong password is told apart from other failures, and is never shown", async () => {
      const url = await freshUrl();
      await administer(url, "CREATE ROLE checked LOGIN PASSWORD 'right'");
      await open(withUrl(url, { username: "checked", password: "right" }));
      const refused = await open(withUrl(url, { username: "checked", password: "s3cret" })).catch((error) => error);
      expect(isLoginRefused(refused)).toBe(true);
      expect(inspect(refused, { depth: 9, showHidden: true })).not.toContain("s3cret");
      const absent = await open(withUrl(url, { pathname: "absent" })).catch((error) => error);
      expect([isLoginRefused(absent), absent.message]).toEqual([
        false,
        expect.stringMatching(/^Cannot connect .* does not exist/),
      ]);
    });

    test("TLS checks the authority and the name, and is not dropped for a server without it", async () => {
      const certificate = makeCertificate();
      const server = await startPostgres(certificate);
      onTestFinished(server.remove);
      const named = withUrl(server.url, { hostname: "localhost" });
      const ca = `?ca=${encodeURIComponent(certificate.file)}`;
      await expect(open(`${named}?tls=verify`)).rejects.toThrow(/self-signed certificate.*\?ca=FILE/);
      await expect(open(server.url + ca)).rejects.toThrow("does not match");
      await expect(open(`${await freshUrl()}?tls=unverified`)).rejects.toThrow("does not support SSL");
      for (const url of [named + ca, `${named}?tls=unverified`]) {
        expect(await administer(url, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")).toEqual([
          { ssl: "true" },
        ]);
      }
    });
  },
  ["postgres"],
);

test.for([
  ["28000", "auth_failed", "LDAP-Authentifizierung fehlgeschlagen", true],
  ["08P01", "", "SASL authentication failed", true],
  ["28000", "ClientAuthentication", "no pg_hba.conf entry for host", false],
] as const)("a login that fails with %s in '%s', %s, is refused: %s", async ([code, routine, message, isRefused]) => {
  const reply = Buffer.from(`E    SFATAL\0C${code}\0M${message}\0R${routine}\0\0`);
  reply.writeInt32BE(reply.length - 1, 1);
  const server = createServer((socket) => socket.on("error", () => {}).once("data", () => socket.end(reply)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const error = await open(`postgres://etl@127.0.0.1:${(server.address() as AddressInfo).port}/db`).catch((e) => e);
  expect([error.message, isLoginRefused(error)]).toEqual([expect.stringContaining(message), isRefused]);
});
