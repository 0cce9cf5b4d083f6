// Who makes the tables, under which names, and what happens when they or their specs change.
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { CUSTOMER_SPEC } from "../support/home.js";
import { administer, describeTargets, withUrl } from "../support/targets.js";
import { customers, homeOn, runScript, statusesOf } from "./support.js";

const priced = (key: number, precision: number, scale: number, more = "") => `entity: ITEM
mode: snapshot
key: [CODE]
columns: { CODE: { type: text, length: ${key} }, PRICE: { type: decimal, precision: ${precision}, scale: ${scale} }${more} }`;

const grantsTo = (role: string) => [
  `GRANT USAGE ON SCHEMA imp, ods TO ${role}`,
  `GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA imp, ods TO ${role}`,
  `GRANT USAGE ON ALL SEQUENCES IN SCHEMA ods TO ${role}`,
];

/** Gives the home an account with no rights, and returns what grants those that the docs list. */
async function limitedAccount(home: Awaited<ReturnType<typeof homeOn>>) {
  const role = `loader_${randomBytes(4).toString("hex")}`;
  await administer(home.url, `CREATE ROLE ${role} LOGIN PASSWORD 'secret'`);
  home.write("gateway.yaml", `target: { url: "${withUrl(home.url, { username: "" })}", creds: warehouse }`);
  expect(home.exec(["creds", "set", "warehouse", "--user", role], { input: "secret" }).status).toBe(0);
  return () => administer(home.url, ...grantsTo(role));
}

/** What doctor says of the tables where it finds fault. */
const doctorsFaults = (home: Awaited<ReturnType<typeof homeOn>>) =>
  home
    .gateway("doctor")
    .json.filter(({ check, status }) => check === "tables" && status !== "ok")
    .map(({ message }) => message);

describeTargets("tables", (target) => {
  test("doctor names a view that is gone, and a spec that the rows cannot follow", async () => {
    const home = await homeOn(target);
    expect(doctorsFaults(home)).toEqual([]);
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(2));
    home.gateway("run");
    expect(doctorsFaults(home)).toEqual([]);
    await runScript(home.config, `DROP VIEW ${target.name === "sqlite" ? "" : "ods."}customer`);
    expect(doctorsFaults(home)).toEqual([expect.stringMatching(/ods.customer .* gone.* gateway rebuild CUSTOMER/)]);
    const rebuilt = home.exec(["rebuild", "CUSTOMER", "--yes"]);
    expect([rebuilt.status, rebuilt.stdout]).toEqual([0, expect.not.stringContaining("dropped")]);
    expect(doctorsFaults(home)).toEqual([]);
    home.write("spec/customer.yaml", CUSTOMER_SPEC.replace("ID: integer", "ID: text"));
    expect(doctorsFaults(home)).toEqual([expect.stringContaining("the rows already loaded cannot follow")]);
  });

  test.runIf(target.name === "postgres")(
    "doctor checks a DBA's tables before any load, by their own names",
    async () => {
      const home = await homeOn(target);
      home.write("gateway.yaml", `target: { url: "${home.url}", schemas: { ods: history } }`);
      await runScript(home.config, home.exec(["ddl"]).stdout);
      expect(doctorsFaults(home)).toEqual([]);
      await administer(
        home.url,
        "DROP VIEW history.customer",
        "ALTER TABLE history.customer_history ALTER name TYPE varchar(5)",
      );
      expect(doctorsFaults(home)).toEqual([
        expect.stringMatching(/table history.customer_history .* varchar\(5\), not text/),
      ]);
    },
  );

  test.runIf(target.name === "postgres")("doctor names a right that is missing, and a read-only account", async () => {
    const home = await homeOn(target);
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(2));
    home.gateway("run");
    const grant = await limitedAccount(home);
    await grant();
    expect(doctorsFaults(home)).toEqual([]);
    const role = home.query("SELECT current_user AS name")[0].name;
    for (const [right, name] of [
      ["INSERT ON imp.customer", "customer"],
      ["DELETE ON ods.gateway_rejects", "gateway_rejects"],
      ["USAGE ON SEQUENCE ods.gateway_load_ids", "gateway_load_ids"],
    ]) {
      await administer(home.url, `REVOKE ${right} FROM ${role}`);
      expect(doctorsFaults(home)).toEqual([expect.stringContaining(`"${name}". Give the account the rights`)]);
      await grant();
    }
    home.write("spec/customer.yaml", `${CUSTOMER_SPEC}  TOWN: text\n`);
    expect(doctorsFaults(home)).toEqual(Array(2).fill(expect.stringContaining("what gateway ddl prints")));
    await administer(home.url, `ALTER ROLE ${role} SET default_transaction_read_only = on`);
    expect(doctorsFaults(home)).toContainEqual(expect.stringContaining("read-only"));
  });

  test("one that was altered behind the gateway's back is named, and its file waits", async () => {
    const home = await homeOn(target);
    const table = `${target.name === "sqlite" ? "" : "ods."}customer_history`;
    const rename = (from: string, to: string) =>
      runScript(
        home.config,
        target.name === "mssql"
          ? `EXEC sp_rename '${table}.${from}', '${to}', 'COLUMN'`
          : `ALTER TABLE ${table} RENAME COLUMN ${from} TO ${to}`,
      );
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(2));
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
    await rename("name", "surname");
    home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(3));
    const refused = home.gateway("run");
    expect([statusesOf(refused, 3), refused.stderr]).toEqual([
      ["held"],
      expect.stringMatching(/ods\.customer_history .* no column name/),
    ]);
    await rename("surname", "name");
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
  });

  test("an added or wider column applies by itself, and changes no row", async () => {
    const home = await homeOn(target, { "spec/item.yaml": "" });
    // Babelfish drops the collation of a key that it widens, so there the key is wide from the start.
    const [[babelfish]] =
      target.name === "mssql" ? await home.rows("SELECT CAST(SERVERPROPERTY('Babelfish') AS int) AS b") : [[null]];
    const short = babelfish ? 9 : 2;
    const days = [
      [priced(short, 9, 2), "CODE|PRICE", "ab|1.5", "AB|2"],
      [priced(short, 9, 2, ", NOTE: text"), "CODE|PRICE|NOTE", "ab|1.5|", "AB|2|"],
      [priced(short, 20, 4, ", NOTE: text"), "CODE|PRICE|NOTE", "ab|1.5|", "AB|2|"],
      [priced(9, 20, 4, ", NOTE: text"), "CODE|PRICE|NOTE", "ab|1.5|", "AB|2|", "abcdefghi|0.0001|new"],
      [priced(9, 20, 4, ", NOTE: text"), "CODE|PRICE|NOTE", "ab|1.5|", "AB|2|", "abcdefghi|0.0001|new"],
    ];
    for (const [i, [spec, ...lines]] of days.entries()) {
      home.write("spec/item.yaml", spec);
      home.drop("item.txt", "ITEM", `2024-01-0${i + 1}`, lines);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
    }
    expect(home.query("SELECT code, price, note, _valid_from FROM ods.item ORDER BY code")).toEqual([
      { code: "AB", price: 2, note: null, _valid_from: "2024-01-01" },
      { code: "ab", price: 1.5, note: null, _valid_from: "2024-01-01" },
      { code: "abcdefghi", price: 0.0001, note: "new", _valid_from: "2024-01-04" },
    ]);
  });

  test("a decimal key that widens is still found, by loads and by lookups", async () => {
    const rate = (precision: number, scale: number) => `{ type: decimal, precision: ${precision}, scale: ${scale} }`;
    const home = await homeOn(target, {});
    function load(day: number, type: string, entity: string, lines: string[]) {
      const spec = (name: string, more: string) =>
        `entity: ${name}\ncalendar: any\ncolumns: { RATE: ${type} }\n${more}`;
      home.write("spec/band.yaml", spec("BAND", "mode: delta\nkey: [RATE]"));
      home.write(
        "spec/sale.yaml",
        spec("SALE", "mode: append\nmaxRejects: 9\nlookups: { band: { entity: BAND, on: { RATE: RATE } } }"),
      );
      home.drop("file.txt", entity, `2024-01-0${day}`, ["RATE", ...lines]);
      const result = home.gateway("run");
      expect(statusesOf(result, 0)).toEqual(["loaded"]);
      return result.json[0].counts;
    }
    const bands = Array.from({ length: 40 }, (_, i) => `${i}.5`);
    load(1, rate(9, 2), "BAND", bands);
    if (target.name !== "sqlite")
      expect(await home.rows("SELECT rate FROM ods.band WHERE rate > 39")).toEqual([["39.50"]]);
    // So many keys are found by a scan, and the few below by key.
    expect(load(2, rate(20, 2), "BAND", bands)).toMatchObject({ unchanged: 40 });
    expect(load(3, rate(24, 4), "SALE", ["0.5", "0.5001", "1".repeat(20)])).toMatchObject({ inserted: 1, rejected: 2 });
    expect(load(4, rate(24, 4), "BAND", ["0.5", "0.5001"])).toMatchObject({ unchanged: 1, inserted: 1 });
  });

  test.runIf(target.name === "postgres")(
    "rights outlast a wider column and a rebuild, and none are gained",
    async () => {
      const home = await homeOn(target, { "spec/item.yaml": priced(2, 9, 2) });
      const [reader, barred] = ["Reader ", "barred_"].map((name) => `"${name}${randomBytes(4).toString("hex")}"`);
      await runScript(home.config, `CREATE ROLE ${reader}; CREATE ROLE ${barred}`);
      await runScript(home.config, `ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO ${barred}`);
      home.drop("1.txt", "ITEM", "2024-01-01", ["CODE|PRICE", "ab|1.5"]);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
      await runScript(
        home.config,
        `GRANT SELECT ON ods.item, imp.item TO ${reader} WITH GRANT OPTION; REVOKE ALL ON ods.item FROM ${barred};
      GRANT SELECT (code) ON ods.item, ods.item_history TO PUBLIC`,
      );
      const rights = () =>
        home.rows(`SELECT table_schema, table_name, column_name, grantee, is_grantable FROM information_schema.column_privileges
        WHERE table_name LIKE 'item%' AND grantee <> current_user ORDER BY 1, 2, 3, 4`);
      const before = await rights();
      expect(before).toContainEqual(["ods", "item", "price", JSON.parse(reader), "YES"]);

      home.write("spec/item.yaml", priced(9, 9, 2));
      home.drop("2.txt", "ITEM", "2024-01-02", ["CODE|PRICE", "ab|1.5", "abcd|2"]);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
      expect(await rights()).toEqual(before);
      home.write("spec/item.yaml", priced(4, 9, 2));
      expect(home.gateway("rebuild", "ITEM", "--yes").status).toBe(0);
      expect(await rights()).toEqual(before);
    },
  );

  test("tables that have never held a row follow any change of their spec", async () => {
    const home = await homeOn(target);
    home.drop("1.txt", "CUSTOMER", "2024-01-01", ["ID|NAME", "A1|Ada"]);
    expect(statusesOf(home.gateway("run"), 1)).toEqual(["quarantined"]);
    home.write("spec/customer.yaml", CUSTOMER_SPEC.replace("ID: integer", "ID: text"));
    home.drop("again.txt", "CUSTOMER", "2024-01-01", ["ID|NAME", "A1|Ada"]);
    expect(statusesOf(home.gateway("run"), 0)).toContain("loaded");
    expect(await home.rows("SELECT c.id FROM ods.customer AS c JOIN imp.customer AS i ON i.id = c.id")).toEqual([
      ["A1"],
    ]);
  });

  test.runIf(target.name !== "sqlite")("the schemas may have other names", async () => {
    const home = await homeOn(target);
    home.write("gateway.yaml", home.yaml.replace(" }", ", schemas: { imp: landing, ods: history } }"));
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(2));
    home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(3));
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded", "loaded"]);
    expect(
      home.query("SELECT count(*) AS n FROM landing.customer AS i JOIN history.customer AS c ON c.id = i.id"),
    ).toEqual([{ n: 3 }]);
    expect(
      await home.rows("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA IN ('imp', 'ods')"),
    ).toEqual([]);
  });

  test.runIf(target.name !== "sqlite")("a DBA can run what ddl prints, after which nothing is pending", async () => {
    const home = await homeOn(target);
    for (const [i, spec] of [CUSTOMER_SPEC, `${CUSTOMER_SPEC}  TOWN: { type: text, since: 2030-01-01 }`].entries()) {
      home.write("spec/customer.yaml", spec);
      await runScript(home.config, home.exec(["ddl"]).stdout);
      expect(home.gateway("ddl")).toMatchObject({ status: 0, json: [] });
      home.drop("customer.txt", "CUSTOMER", `2024-01-0${i + 1}`, customers(2));
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
    }
    expect(await home.rows("SELECT id, town FROM ods.customer ORDER BY id")).toEqual([
      ["1", null],
      ["2", null],
    ]);
  });

  test.runIf(target.name === "postgres")(
    "a DBA's tables follow a changed key, by the steps that rebuild gives",
    async () => {
      const home = await homeOn(target);
      const grant = await limitedAccount(home);
      await runScript(home.config, home.exec(["ddl"]).stdout);
      await grant();
      home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(2));
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);

      home.write("spec/customer.yaml", CUSTOMER_SPEC.replace("ID: integer", "ID: text"));
      const refused = home.exec(["rebuild", "CUSTOMER", "--yes"]);
      expect(refused.stdout).toContain("ods.customer_history is dropped, with any column, index or trigger of yours");
      expect(refused.stderr).toMatch(/rewind CUSTOMER .* gateway ddl .* gateway retry/);
      expect(home.gateway("rewind", "CUSTOMER", "2023-12-31", "--yes").status).toBe(0);
      await runScript(home.config, home.exec(["ddl"]).stdout);
      await grant();
      expect(home.gateway("ddl").json).toEqual([]);
      expect(statusesOf(home.gateway("retry", "--all"), 0)).toEqual(["loaded"]);
      expect(home.query("SELECT id FROM ods.customer ORDER BY id")).toEqual([{ id: "1" }, { id: "2" }]);
    },
  );

  test.runIf(target.name === "postgres")("large files load under an account that does not own the tables", async () => {
    const home = await homeOn(target);
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(25_000));
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
    const grant = await limitedAccount(home);
    home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(25_000, "Ben"));
    expect(home.gateway("run").stderr).toMatch(/permission denied .* Give the account the rights/);
    await grant();
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
    expect(home.gateway("rebuild", "CUSTOMER", "--yes").status).toBe(0);
    expect(await home.rows("SELECT name, count(*) FROM imp.customer GROUP BY 1")).toEqual([["Ben", "25000"]]);
  });

  test.runIf(target.name === "citus")("history and import tables are spread over the cluster", async () => {
    const home = await homeOn(target);
    home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(2));
    expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
    const spread = await home.rows(
      "SELECT table_name::text FROM citus_tables WHERE citus_table_type = 'distributed' ORDER BY 1",
    );
    expect(spread).toEqual([["imp.customer"], ["ods.customer_history"]]);
  });

  test.runIf(target.name === "postgres")(
    "an account with a stored password, and only the rights that the docs list, can load",
    async () => {
      const home = await homeOn(target);
      const role = `loader_${randomBytes(4).toString("hex")}`;
      await administer(home.url, `CREATE ROLE ${role} LOGIN PASSWORD 'pass wörd'`);
      home.write("gateway.yaml", `target: { url: "${withUrl(home.url, { username: "" })}", creds: warehouse }`);
      const setPassword = (input: string) =>
        expect(home.exec(["creds", "set", "warehouse", "--user", role], { input }).status).toBe(0);
      const attempt = () => {
        const result = home.gateway("run");
        expect(statusesOf(result, 3)).not.toContain("quarantined");
        return result.stderr;
      };
      home.drop("1.txt", "CUSTOMER", "2024-01-01", customers(25_000));
      home.drop("2.txt", "CUSTOMER", "2024-01-02", customers(25_000, "Ben"));

      setPassword("wrong");
      expect(attempt()).toContain("creds set");
      setPassword("pass wörd");
      expect(attempt()).toContain("gateway ddl");
      await runScript(home.config, home.exec(["ddl"]).stdout);
      await administer(home.url, ...grantsTo(role));
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded", "loaded"]);

      home.write("spec/customer.yaml", `${CUSTOMER_SPEC}  TOWN: text`);
      home.drop("3.txt", "CUSTOMER", "2024-01-03", [
        "ID|NAME|TOWN",
        ...customers(25_000)
          .slice(1)
          .map((line) => `${line}|Leeds`),
      ]);
      expect(attempt()).toContain("gateway ddl");
      await runScript(home.config, home.exec(["ddl"]).stdout);
      expect(statusesOf(home.gateway("run"), 0)).toEqual(["loaded"]);
      expect(home.query("SELECT count(*) AS n FROM ods.customer WHERE town = 'Leeds'")).toEqual([{ n: 25_000 }]);
    },
  );
});
