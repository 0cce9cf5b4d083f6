// Runs the examples of the docs as they are written there.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { hasPostgres, startPostgres } from "../support/postgres-server.js";
import { SECRET, folder, petSpec, read } from "./reading.js";

const page = (name: string) => readFileSync(join(import.meta.dirname, "../../docs", name), "utf8");
const example = (words: string, name = "senders.md") =>
  [...page(name).matchAll(/^```\w*\n(.*?)^```/gms)].map(([, code]) => code!).find((code) => code.includes(words))!;
const has = (program: string, flag: string) => spawnSync(program, [flag]).status === 0;

const customerSpec = (settings = "", third = "BALANCE: { type: decimal, scale: 2 }") => ({
  ...petSpec(settings, `{ CUSTOMER_ID: integer, LAST_NAME: text, ${third} }`),
  entity: "CUSTOMER",
});
const CSV = 'CUSTOMER_ID,LAST_NAME,BALANCE\r\n1,"Novak, Zoë",1.50\r\n2,Okafor,-0.25';
const READ = {
  problems: [],
  cutShort: null,
  rows: [
    ["1", "Novak, Zoë", "1.50"],
    ["2", "Okafor", "-0.25"],
  ],
};

function sent(program: string, args: string[], csv = CSV): Buffer {
  const cwd = mkdtempSync(join(folder, "sender"));
  mkdirSync(join(cwd, "inbox"));
  writeFileSync(join(cwd, "customers.csv"), csv);
  execFileSync(program, args, {
    cwd,
    env: { ...process.env, SECRET, POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" },
  });
  return readFileSync(join(cwd, "inbox/customers.txt"));
}

test("the example file matches its hash", async () => {
  const file = example("Okafor", "file-format.md");
  expect(await read(file, { spec: customerSpec("hash: required", "DOB: date") })).toMatchObject({
    problems: [],
    lines: [3, 4],
  });
});

test.skipIf(!has("sha256sum", "--version"))("the shell example", async () => {
  expect(await read(sent("sh", ["-ec", example("sha256sum")]), { spec: customerSpec() })).toMatchObject(READ);
});

test.skipIf(!has("openssl", "version"))("the signed shell example", async () => {
  const script = example("sha256sum").replace(/^hash=.*\n/m, () => example("openssl"));
  expect(await read(sent("sh", ["-ec", script]), { spec: customerSpec("signedBy: crm") })).toMatchObject(READ);
});

test.skipIf(!has("pwsh", "-Version"))("the PowerShell example", async () => {
  const file = sent("pwsh", ["-NoProfile", "-Command", example("Get-FileHash")], `\ufeff${CSV}`);
  expect(await read(file, { spec: customerSpec() })).toMatchObject(READ);
});

test.skipIf(!hasPostgres || !has("psql", "--version"))("the PostgreSQL example", async () => {
  const server = await startPostgres();
  onTestFinished(() => server.remove());
  const table = `create table customer (customer_id int, last_name text, balance numeric(9, 2));
    insert into customer values (1, 'Novak, Zoë', 1.5), (2, 'Okafor', -0.25);`;
  const file = execFileSync("psql", ["-qAt", "-v", "ON_ERROR_STOP=1", server.url], {
    input: table + example("to stdout"),
  });
  expect(await read(file, { spec: customerSpec("hash: required") })).toMatchObject(READ);
});
