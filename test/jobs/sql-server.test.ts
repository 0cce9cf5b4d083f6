// Jobs on SQL Server: against the scripted peer, which CI has, and against a server where one is given.
import { describe, expect, test } from "vitest";
import { makeHome } from "../support/home.js";
import { administer, describeTargets } from "../support/targets.js";
import { startTdsPeer } from "../support/tds-peer.js";
import { integer, littleEndian, resultSet, withLength } from "../support/tds-tokens.js";
import { syntaxErrors } from "../support/tsql-parser.js";

function homeFor(url: string, step: string, files: Record<string, string> = {}) {
  const home = makeHome({
    "gateway.yaml": `connections: { core: { url: "${url}" } }`,
    "spec/jobs/job.yaml": `job: J\nsteps:\n  - ${step}`,
    ...files,
  });
  const run = async () => (await home.call("jobs", "run", "J", "--date", "2009-07-01", "--restart")).json[0];
  return { home, run };
}

/** Runs a script of these batches. */
function scriptRunner(url: string) {
  const { home, run } = homeFor(url, "sql: { connection: core, file: script.sql }");
  return (...batches: string[]) => (home.write("spec/jobs/script.sql", batches.join("\nGO\n")), run());
}

/** Keeps the count of transactions as the server's documentation describes it, and notes each real commit. */
async function startCountingPeer(rows?: Buffer) {
  const state = { depth: 0, commits: 0 };
  const peer = await startTdsPeer({
    answer(statement) {
      if (statement.includes("sys.databases")) state.depth = 0;
      for (const [word] of statement.matchAll(/\b(BEGIN|COMMIT|ROLLBACK)\b/g)) {
        if (word === "COMMIT" && state.depth === 1) state.commits++;
        state.depth = word === "BEGIN" ? state.depth + 1 : word === "COMMIT" ? state.depth - 1 : 0;
      }
      if (statement.startsWith("SELECT @@TRANCOUNT")) return [resultSet({ depth: integer(state.depth) })];
      if (rows && statement.startsWith("select")) return [rows];
    },
  });
  return { peer, state };
}

const INSERT = "insert into t values (1)";
const COMMITTED = [
  [INSERT],
  ["BEGIN TRAN", INSERT, "COMMIT"],
  ["BEGIN TRANSACTION", `${INSERT}; COMMIT`],
  [`BEGIN TRAN; ${INSERT}`, "COMMIT TRANSACTION;"],
  [INSERT, "COMMIT"],
];
const REFUSED: [string[], string][] = [
  [["BEGIN TRAN", INSERT], "BEGIN TRANSACTION with no COMMIT"],
  [[`${INSERT}; COMMIT`, INSERT], "ended the step's transaction"],
  [[INSERT, "ROLLBACK", INSERT], "ended the step's transaction"],
  [[INSERT, "ROLLBACK; BEGIN TRAN", INSERT], "ended the step's transaction"],
];

test("a script is done only if its work has been committed, once", async () => {
  const { peer, state } = await startCountingPeer();
  const run = scriptRunner(peer.url);
  for (const [index, batches] of COMMITTED.entries()) {
    expect([(await run(...batches)).status, state]).toEqual(["done", { depth: 0, commits: index + 1 }]);
  }
  for (const [batches, reason] of REFUSED) expect((await run(...batches)).error).toContain(reason);
  expect(state.commits).toBe(COMMITTED.length);
  expect(peer.statements.findLast((text) => /XACT_ABORT/i.test(text))).toBe("SET XACT_ABORT OFF");
  if (syntaxErrors) expect(peer.statements.flatMap(syntaxErrors)).toEqual([]);
});

describe.each(["", ", format: 'dd/MM/yyyy HH:mm:ss.SSS'"])("a plain datetime2 into { type: timestamp%s }", (format) => {
  async function extract(ticks: bigint) {
    const seen = { type: [0x2a, 7], bytes: withLength(littleEndian(ticks, 5), littleEndian(739_703, 3)) };
    const { peer } = await startCountingPeer(resultSet({ seen }));
    const { home, run } = homeFor(peer.url, "extract: { connection: core, entity: T, sql: select seen from t }", {
      "spec/t.yaml": `entity: T\nmode: append\ndue: never\ncolumns:\n  SEEN: { type: timestamp${format} }`,
    });
    await run();
    return home;
  }

  test("loads where its seventh digit is zero", async () => {
    const home = await extract(9000_1234560n);
    expect(home.query("select seen from ods.t")).toEqual([{ seen: "2026-03-29 02:30:00.123456" }]);
  });

  test("is otherwise refused for that digit", async () => {
    const home = await extract(9000_1234567n);
    expect(home.gateway("show", "1").stdout).toMatch(/00\.1234567.*finer than a microsecond/);
  });
});

describeTargets(
  "a step",
  (target) => {
    async function freshSource(...statements: string[]) {
      const { url } = (await target.fresh()).config as { url: string };
      await administer(url, "create table t (n int primary key)", ...statements);
      return url;
    }

    test("commits all of a script, or none", async () => {
      const url = await freshSource();
      const run = scriptRunner(url);
      for (const batches of COMMITTED) {
        expect(await run(...batches)).toMatchObject({ status: "done", rows: 1 });
        expect(await administer(url, "delete from t output deleted.n")).toEqual([{ n: "1" }]);
      }
      for (const [batches, reason] of [...REFUSED, [[`BEGIN TRAN; ${INSERT}; ${INSERT}; COMMIT`], "duplicate"]]) {
        expect((await run(...batches)).error).toContain(reason);
        expect(await administer(url, "select n from t")).toEqual([]);
      }
    });

    test("lets a procedure catch an error and go on", async () => {
      const url = await freshSource(
        INSERT,
        `create procedure upsert as begin try ${INSERT} end try begin catch update t set n = 2 end catch`,
      );
      expect(await homeFor(url, "sql: { connection: core, procedure: upsert }").run()).toMatchObject({
        status: "done",
      });
      expect(await administer(url, "select n from t")).toEqual([{ n: "2" }]);
    });

    test("delivers no extract of a statement that leaves a transaction open", async () => {
      const step = "extract: { connection: core, entity: T, to: out/t.txt, sql: BEGIN TRAN; select n from t }";
      const { home, run } = homeFor(await freshSource(INSERT), step);
      expect((await run()).error).toContain("no COMMIT");
      expect(home.list("out")).toEqual([]);
    });
  },
  ["mssql"],
);
