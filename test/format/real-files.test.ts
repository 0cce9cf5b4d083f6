// Public files that nobody here wrote, loaded from their original bytes through the built command.
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type TestHome, makeHome } from "../support/home.js";

const REAL = join(import.meta.dirname, "../../../shared/real");
const filesOf = (set: string) =>
  readdirSync(join(REAL, set))
    .sort()
    .map((name) => join(REAL, set, name));
const homeWith = (spec: string) => makeHome({ "spec/feed.yaml": `calendar: any\ndue: never\n${spec}` });
const codesOf = (file: { problems: { code: string }[] }) => file.problems.map(({ code }) => code);

/** A copy of a file under its own name, changed as text. */
function edited(home: TestHome, path: string, edit: (text: string) => string): string {
  return home.write(
    join("edited", path.split(/[\\/]/).at(-1)!),
    Buffer.from(edit(readFileSync(path, "latin1")), "latin1"),
  );
}
const withoutThirdLine = (text: string) => text.split("\n").toSpliced(2, 1).join("\n");

describe.skipIf(!existsSync(REAL))("real files", () => {
  test("FINRA: the last line is the count", () => {
    const home = homeWith(`
entity: SHORT_VOLUME
mode: append
key: [Date, Symbol]
manifest: { name: "CNMSshvol{date:yyyyMMdd}.txt", trailer: "{count}" }
columns: { Date: date, Symbol: text, ShortVolume: integer, ShortExemptVolume: integer, TotalVolume: integer, Market: text }`);
    const files = filesOf("finra");
    expect(codesOf(home.gateway("check", edited(home, files[0]!, withoutThirdLine)).json[0])).toEqual([
      "count-mismatch",
    ]);
    const stated = files.map((path) => Number(readFileSync(path, "utf8").trim().split("\n").at(-1)));
    expect(home.gateway("load", ...files).json.map(({ counts }) => counts.inserted)).toEqual(stated);
    expect(
      home.query("select shortvolume, market, _line from ods.short_volume where symbol = 'AA' and date = '2020-12-01'"),
    ).toEqual([{ shortvolume: 886367, market: "B,Q,N", _line: 3 }]);
  });

  test("SEC: two trailers give a count and a control total", () => {
    const home = homeWith(`
entity: FAILS
mode: append
nulls: ["."]
manifest:
  name: "cnsfails{date:yyyyMM}a.txt"
  trailer: ["Trailer record count {count}", "Trailer total quantity of shares {sum:QUANTITY (FAILS)}"]
columns:
  { SETTLEMENT DATE: date, CUSIP: text, SYMBOL: text, QUANTITY (FAILS): integer, DESCRIPTION: text, PRICE: { type: decimal, scale: 2 } }`);
    const [file] = filesOf("sec") as [string];
    expect(codesOf(home.gateway("check", edited(home, file, withoutThirdLine)).json[0])).toContain("count-mismatch");
    const changed = edited(home, file, (text) => text.replace("|19305|", "|19306|"));
    expect(codesOf(home.gateway("check", changed).json[0])).toEqual(["hash-mismatch"]);
    expect(home.gateway("load", file).json).toMatchObject([{ status: "loaded", date: "2021-01-31" }]);
    expect(home.query("select count(*) as n, sum(quantity_fails) as total from ods.fails")).toEqual([
      { n: 48215, total: 1988791343 },
    ]);
  });

  test("Czech National Bank: a title line, decimal commas, and an error page that deletes nothing", () => {
    const home = homeWith(`
entity: FX_RATE
mode: snapshot
key: [kód]
decimalMark: ","
manifest: { name: "denni_kurz_{date:yyyy-MM-dd}.txt" }
columns: { země: text, měna: text, množství: integer, kód: text, kurz: { type: decimal, scale: 3 } }`);
    const { json } = home.gateway("load", ...filesOf("cnb-fx"));
    expect(json).toHaveLength(30);
    expect(json.filter(({ status }) => status !== "loaded")).toMatchObject([
      { date: "2025-05-06", status: "quarantined", problems: [{ message: expect.stringContaining("HTML page") }] },
    ]);
    expect(home.query("select sum(deleted) as deleted from ods.gateway_loads")).toEqual([{ deleted: 0 }]);
    expect(
      home.query("select země, kurz from ods.fx_rate_history where kód = 'GBP' and _valid_from = '2025-04-16'"),
    ).toEqual([{ země: "Velká Británie", kurz: 29.284 }]);
  });

  test("Nasdaq: two new columns need only an edit of the spec", () => {
    const spec = `calendar: any
due: never
entity: LISTED
mode: snapshot
key: [Symbol]
maxDeleted: 50%
manifest: { name: "nasdaqlisted_{date:yyyy-MM-dd}.txt", trailer: "File Creation Time: *" }
columns:
  Symbol: text
  Security Name: text
  Market Category: text
  Test Issue: boolean
  Financial Status: text
  Round Lot Size: integer
`;
    const home = makeHome({ "spec/listed.yaml": spec });
    const { json } = home.gateway("load", ...filesOf("nasdaq"));
    expect(json.map(({ status }) => status)).toEqual(["loaded", "loaded", "quarantined"]);
    expect(json[2].problems.map(({ value }: { value: string }) => value)).toEqual(["ETF", "NextShares"]);
    home.write("spec/listed.yaml", `${spec}  ETF: boolean\n  NextShares: boolean\n`);
    expect(home.gateway("load", filesOf("nasdaq")[2]!).json.at(-1)).toMatchObject({ status: "loaded" });
    expect(home.query("select symbol, etf from ods.listed where symbol = 'TRUE'")).toEqual([
      { symbol: "TRUE", etf: 0 },
    ]);
  });

  test("S&P 500: a column that has another name for a day", () => {
    const home = homeWith(`
entity: SP500
mode: snapshot
key: [Symbol]
manifest: { name: "constituents_{date:yyyy-MM-dd}.csv" }
columns:
  Symbol: text
  Security: { type: text, aliases: [Company] }
  GICS Sector: text
  GICS Sub-Industry: text
  Headquarters Location: text
  Date added: text
  CIK: text
  Founded: text`);
    const { json } = home.gateway("load", ...filesOf("sp500"));
    expect(json.map(({ status }) => status)).toEqual(Array(60).fill("loaded"));
    expect(home.query("select headquarters_location from ods.sp500 where symbol = 'MMM'")).toEqual([
      { headquarters_location: "Saint Paul, Minnesota" },
    ]);
  });

  describe("CMS", () => {
    function loaded(name: string, columns: string) {
      const home = homeWith(`entity: CLAIM\nmode: append\nextraColumns: ignore\ncolumns: ${columns}`);
      home.exec(["stamp", join(REAL, "cms", name), "--entity", "CLAIM", "--date", "2020-01-01", "-o", "claim.txt"]);
      return { home, file: home.gateway("load", "claim.txt").json[0] };
    }

    test.each([
      "sample-a-beneficiaries.txt",
      "sample-a-beneficiaries-with-backslash.txt",
      "sample-u-beneficiaries.txt",
    ])("%s loads", (name) => {
      const { home } = loaded(name, "{ BENE_ID: text, BENE_BIRTH_DT: date }");
      expect(home.query("select bene_id, bene_birth_dt from ods.claim")).toEqual([
        { bene_id: "567834", bene_birth_dt: "1981-03-17" },
      ]);
    });

    test("the row that ends in a separator loads, with each value in its column", () => {
      const { home } = loaded("sample-a-pde.txt", "{ PDE_ID: integer, SUBMSN_CLR_CD: text }");
      expect(home.query("select pde_id, submsn_clr_cd from ods.claim")).toEqual([{ pde_id: 89, submsn_clr_cd: "08" }]);
    });
  });

  describe("CSV test cases", () => {
    /** Loads each case as an entity of its own, in one command. */
    function loadCases(cases: { name: string; path: string; columns: string[] }[]) {
      const home = makeHome({});
      const paths = cases.map(({ name, path, columns }, at) => {
        const types = columns.map((column) => `${column}: text`).join(", ");
        const manifest = `manifest: { name: "${name}.{date}" }`;
        home.write(`spec/${name}.yaml`, `entity: CASE${at}\nmode: append\n${manifest}\ncolumns: { ${types} }`);
        return home.write(`${name}.20200101`, readFileSync(path));
      });
      const { json } = home.gateway("load", ...paths);
      const loaded = cases.flatMap(({ columns }, at) => {
        const isLoaded = json.some(({ entity, status }) => entity === `CASE${at}` && status === "loaded");
        const row = `json_array(${columns.map((column) => `"${column}"`).join(", ")})`;
        return isLoaded ? [`select ${at} as n, _line, ${row} as cells from ods.case${at}`] : [];
      });
      const rows = home.query(`${loaded.join(" union all ")} order by 1, 2`);
      return Object.fromEntries(
        cases.map(({ name }, at) => {
          const file = json.find(({ entity }) => entity === `CASE${at}`);
          return [
            name,
            file.status === "loaded"
              ? rows.filter(({ n }) => n === at).map(({ cells }) => JSON.parse(cells))
              : codesOf(file),
          ];
        }),
      );
    }
    const casesOf = (set: string, folder: string) =>
      readdirSync(join(REAL, set, folder)).map((file) => {
        const name = file.replace(".csv", "");
        const json = join(REAL, set, "json", `${name}.json`);
        const listed: object[] = existsSync(json) ? JSON.parse(readFileSync(json, "utf8")) : [];
        const [first] = listed;
        const columns = !first ? ["foo", "bar", "baz"] : Array.isArray(first) ? first : Object.keys(first);
        const rows = listed
          .slice(Array.isArray(first) ? 1 : 0)
          .map((row) => Object.values(row).map((value) => value || null));
        return { name, path: join(REAL, set, folder, file), columns, rows };
      });
    const expectedOf = (cases: ReturnType<typeof casesOf>) =>
      Object.fromEntries(cases.map(({ name, rows }) => [name, rows]));

    test("csv-spectrum", () => {
      const cases = casesOf("csv-spectrum", "csvs");
      expect(loadCases(cases)).toEqual(expectedOf(cases));
    });

    test("csv-test-data", () => {
      const cases = casesOf("csv-test-data", "csv").map((each) =>
        each.name === "all-empty" ? { ...each, columns: ["foo"] } : each,
      );
      expect(loadCases(cases)).toEqual({
        ...expectedOf(cases),
        "bad-header-less-fields": ["row-shape"],
        "bad-header-more-fields": ["row-shape"],
        "bad-header-no-header": ["columns-mismatch"],
        "bad-header-wrong-header": ["columns-mismatch"],
        "bad-missing-quote": ["row-shape"],
        "bad-quotes-with-unescaped-quote": ["row-shape"],
        // These differ on purpose: blank lines are no records, outer spaces go, and a quote within a field is ordinary.
        "all-empty": ["columns-mismatch"],
        "empty-one-column": [],
        "leading-space": [["1", "leading space", "3"]],
        "trailing-space": [["1", "trailing space", "3"]],
        "bad-unescaped-quote": [["1", 'This "quotes" must be escaped', "3"]],
      });
    });
  });
});
