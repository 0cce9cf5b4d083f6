import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { readSites } from "../../src/spec/sites.js";
import { homeWith } from "./home.js";

const CLEAN = "source,url,creds,operator\ndel01,postgres://a/db,one,Zoë\n007,postgres://b/db,,\n";
const read = (content: string | Uint8Array) => readSites(join(homeWith({ "sites.csv": content }), "sites.csv"));

afterEach(() => vi.unstubAllEnvs());

test.each(
  Object.entries({
    clean: CLEAN,
    "byte-order mark and CRLF": `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`,
    "CR and Ctrl-Z": `${CLEAN.replaceAll("\n", "\r")}\x1a`,
    "semicolons, with Excel's hint": `sep=;\n${CLEAN.replaceAll(",", ";")}`,
    "Unicode text": Buffer.from(`\uFEFF${CLEAN.replaceAll(",", "\t").replaceAll("\n", "\r\n")}`, "utf16le"),
    "all quoted": CLEAN.replace(/[^,\n]+/g, '"$&"'),
    "spaces and capitals": CLEAN.replaceAll(",", " , ").replace("source", "Source"),
    "title, empty rows and empty columns": `Our sites,,,,\n\n${CLEAN.replaceAll("\n", ",,\n")},,,,\n`,
    "short rows": CLEAN.replace(",,\n", ""),
  }),
)("%s", (_, content) => {
  expect(read(content).map(({ source, url, creds, fields }) => [source, url, creds, fields.get("operator")])).toEqual([
    ["DEL01", "postgres://a/db", "one", "Zoë"],
    ["007", "postgres://b/db", undefined, ""],
  ]);
});

test("a cell may hold a variable", () => {
  vi.stubEnv("HOST", "a,b");
  expect(read("source,url\nA,postgres://${HOST}/db")[0]?.url).toBe("postgres://a,b/db");
});

test.each([
  ["site,url\nA,u", "line 1: no column is named source"],
  ["source,url\n", "no site is listed"],
  ["source,url\nA,u\na,v", "line 3: A is on line 2 too"],
  ["source,url\n../A,u", "line 2: the source must be"],
  ["source,url\nA,", "line 2: A has no url"],
  ["source,url\nA,u,v", "line 2: a value has no column name"],
  ['source,url\nA,u\nB,"v\nC,w', "line 3: a quote opens here"],
  [Buffer.from(CLEAN, "latin1"), "line 2: this is not UTF-8"],
])("refuses %j", (content, message) => expect(() => read(content)).toThrow(message));
