// What PostgreSQL and MariaDB really write, through the built command.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import pg from "pg";
import { to as copyTo } from "pg-copy-streams";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { makeHome } from "../../support/home.js";
import { hasMariaDb, runMariaDb } from "../../support/mariadb.js";
import { folder } from "../reading.js";

const NOTES = [
  "plain",
  null,
  'Pipe 3" wide',
  '"Quoted" first',
  "C:\\tmp\\new",
  "\\\\server\\share\\",
  "\\N",
  "tab\there",
  "two\nlines",
  "Windows\r\nlines",
  "a\rb",
  "a,b|c;d~|~e~",
  "form\ffeed \b \v",
  "Žluťoučký 😎",
];
const ROWS = NOTES.map((note, at) => ({ id: at + 1, note, tail: at % 2 === 0 ? note : "end" }));
const hexOf = (text: string) => Buffer.from(text).toString("hex");

const specWith = (settings: string) => `entity: T
mode: snapshot
key: [id]
calendar: any
header: false
manifest: { name: "t-{date:yyyyMMdd}.txt" }
columns: { id: integer, note: text, tail: text }
${settings}
`;

function loadedRows(spec: string, content: Buffer | string, table = "select id, note, tail from ods.t order by id") {
  const home = makeHome({ "spec/t.yaml": spec });
  const loaded = home.gateway("load", home.write("t-20260302.txt", content));
  expect(loaded.json[0]).toMatchObject({ status: "loaded", problems: [] });
  return { home, rows: home.query(table) };
}

function expectRoundTrip(dump: Buffer, settings: string): void {
  const { home, rows } = loadedRows(specWith(settings), dump);
  expect(rows).toEqual(ROWS);
  expect(home.gateway("reconcile", "T").status).toBe(0);
  expect(home.gateway("export", "T", "-o", home.path("out.txt")).status).toBe(0);
  expect(loadedRows(specWith(settings), readFileSync(home.path("out.txt"))).rows).toEqual(ROWS);

  const inferred = home.gateway("spec", "infer", home.path("t-20260302.txt")).json[0].spec;
  const columns = "select column_1 as id, column_2 as note, column_3 as tail from ods.t order by 1";
  expect(loadedRows(inferred, dump, columns).rows).toEqual(ROWS);
}

describe.skipIf(!inject("postgresUrl"))("PostgreSQL's COPY", () => {
  async function copy(options: string): Promise<Buffer> {
    const client = new pg.Client(inject("postgresUrl"));
    await client.connect();
    try {
      const literal = (text: string | null) => (text === null ? "null" : client.escapeLiteral(text));
      const values = ROWS.map(({ id, note, tail }) => `(${id}, ${literal(note)}, ${literal(tail)})`);
      return await buffer(client.query(copyTo(`copy (values ${values.join(", ")}) to stdout (${options})`)));
    } finally {
      await client.end();
    }
  }

  test.each([
    ["format text", "escape: '\\'\nquote: none"],
    ["format text, delimiter '|'", "escape: '\\'\nquote: none"],
    ["format csv, escape '\\'", "escape: '\\'\nescapeStyle: csv"],
    ["format csv, escape '\\', force_quote *", "escape: '\\'"],
  ])("%s", async (options, settings) => expectRoundTrip(await copy(options), settings));

  test("CSV whose unquoted backslashes are plain is refused until the spec says so", async () => {
    const home = makeHome({ "spec/t.yaml": specWith("escape: '\\'") });
    const { problems } = home.gateway("check", home.write("t-20260302.txt", await copy("format csv, escape '\\'")))
      .json[0];
    expect(problems[0]).toMatchObject({ code: "row-shape", line: 5 });
    expect(problems[0].message).toContain('"escapeStyle: csv"');
  });
});

describe.skipIf(!hasMariaDb)("MariaDB's INTO OUTFILE", () => {
  const DUMPS = [
    ["", "escape: '\\'\nquote: none"],
    ["fields terminated by ','", "escape: '\\'\nquote: none"],
    [`fields terminated by ',' optionally enclosed by '"'`, "escape: '\\'"],
    [`fields terminated by ';' enclosed by '"' lines terminated by '\\r\\n'`, "escape: '\\'"],
    ["fields terminated by '~|~'", "escape: '\\'\nquote: none\ndelimiter: '~|~'"],
  ] as const;
  const pathOf = (options: string) => join(folder, `dump-${DUMPS.findIndex(([each]) => each === options)}`);

  beforeAll(() => {
    const literal = (text: string | null) => (text === null ? "null" : `x'${hexOf(text)}'`);
    runMariaDb([
      "create table t (id int, note text, tail text)",
      ...ROWS.map(({ id, note, tail }) => `insert into t values (${id}, ${literal(note)}, ${literal(tail)})`),
      ...DUMPS.map(([options]) => `select * from t into outfile '${pathOf(options)}' ${options}`),
    ]);
  });

  test.each(DUMPS)("with [%s]", (options, settings) => expectRoundTrip(readFileSync(pathOf(options)), settings));
});

test("the advice for a backslash before a quote, once followed, keeps every value", () => {
  const content = '1,"Pipe 3\\" wide","ok"\n2,"C:\\\\tmp",\\N\n';
  const home = makeHome({ "spec/t.yaml": specWith("") });
  const [{ message }] = home.gateway("check", home.write("t-20260302.txt", content)).json[0].problems;
  expect(message).not.toContain("quote: none");
  expect(loadedRows(specWith(/escape: '.'/.exec(message)![0]), content).rows).toEqual([
    { id: 1, note: 'Pipe 3" wide', tail: "ok" },
    { id: 2, note: "C:\\tmp", tail: null },
  ]);
});

test.each(["txt", "xlsx"])("rejected rows come out as %s, and load once the spec allows them", (kind) => {
  const settings = "escape: '\\'\nquote: none\ndelimiter: '||'\nmaxRejects: 1";
  const spec = specWith(settings).replace("snapshot", "delta");
  const bad = '2||C:\\\\tmp\\\n"x"||a\\|\\|b';
  const home = makeHome({ "spec/t.yaml": spec.replace("note: text", "note: { type: text, length: 3 }") });
  const [{ id }] = home.gateway("load", home.write("t-20260302.txt", `1||a||b\n${bad}\n`)).json;
  expect(home.query("select record from ods.gateway_rejects")).toEqual([{ record: bad }]);
  home.gateway("rejects", String(id), "-o", home.path(`rejects.${kind}`));
  writeFileSync(home.path("spec/t.yaml"), spec);
  home.gateway("stamp", home.path(`rejects.${kind}`), "--entity", "T", "--date", "20260303", "-o", home.path("again"));
  expect(home.gateway("load", home.path("again")).json[0].status).toBe("loaded");
  expect(home.query("select note, tail from ods.t where id = 2")).toEqual([{ note: 'C:\\tmp\n"x"', tail: "a||b" }]);
});
