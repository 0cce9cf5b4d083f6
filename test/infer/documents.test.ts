import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { makeHome } from "../support/home.js";

/** Infers a spec from the files, and loads them under it. */
function inferAndLoad(texts: (string | Uint8Array)[], ...options: string[]) {
  const home = makeHome({});
  const paths = texts.map((text, day) => home.write(`data-2026120${day + 1}.txt`, text));
  const inferred = home.gateway("spec", "infer", ...paths, ...options);
  expect(inferred.stderr).toBe("");
  const { spec } = inferred.json[0];
  home.write("spec/data.yaml", spec);
  expect(home.gateway("load", ...paths).json).toMatchObject(texts.map(() => ({ status: "loaded" })));
  const rows = home.query("select * from imp.data order by _line");
  return { spec, rows: rows.map((row) => Object.fromEntries(Object.entries(row).filter(([name]) => name[0] !== "_"))) };
}

test("JSON Lines, with nested values, lists and keys that come late or look alike", () => {
  const { spec, rows } = inferAndLoad([
    gzipSync('{"id":1,"_id":"a","at":{"city":"York"},"tags":[{"t":1},{"t":2}]}\n{"id":2,"_id":"b","a.b":true}\n'),
    '{"id":1,"_id":"a","at":{"city":"Bath","zip.code":"01"},"new":"x"}\n{"id":2,"_id":"b","at":null,"a.b":false}\n',
  ]);
  expect(spec).toMatch(/not loaded: tags\n[^]*format: json\nextraColumns: ignore[^]*waits for `stall`/);
  expect(rows).toMatchObject([
    { id_2: "a", at_city: "Bath", at_zip_code: "01", new: "x" },
    { id_2: "b", at_city: null, new: null },
  ]);
});

test.each([
  [
    '{"meta":{"n":2},"data":{"items":[{"id":1,"x":"a"},{"id":2,"x":"b"}]},"errors":[]}',
    "records: { path: data.items }",
  ],
  ['[{"page":1,"of":1},[{"id":1,"x":"a"},{"id":2,"x":"b"}]]', 'records: { path: "1" }'],
  ['[{"id":1,"x":"a","parts":[{"p":1,"q":1},{"p":2,"q":2}]},{"id":2,"x":"b","parts":[{"p":3,"q":3}]}]', "json\nextra"],
  ['<r><head><n>2</n></head><row id="1"><x>a</x></row><row id="2"><x>b</x></row></r>', "records: { path: r/row }"],
])("the records of %s are found", (text, line) => {
  const { spec, rows } = inferAndLoad([text]);
  expect(spec).toContain(line);
  expect(spec).not.toContain("stall");
  expect(rows.map(({ id, x }) => `${id}${x}`)).toEqual(["1a", "2b"]);
});

test("XML records take their parent's values, and their own text", () => {
  const day = (time: string) => `<Cube time="${time}"><Rate ccy="USD">1.25</Rate><Rate ccy="JPY">160.5</Rate></Cube>`;
  const text = `<?xml version="1.0" encoding="latin1"?><g:E><g:by>Zo\xeb</g:by>${day("2026-11-30")}${day("2026-12-01")}</g:E>`;
  const { spec, rows } = inferAndLoad([Buffer.from(text, "latin1")]);
  expect(spec).toContain("around the records: ../../by");
  expect(spec).toContain('time: { type: date, path: "../@time" }');
  expect(rows.map(({ time, ccy, rate }) => [time, ccy, Number(rate)]).at(-1)).toEqual(["2026-12-01", "JPY", 160.5]);
});

test("the other places are offered, and --records takes one", () => {
  const text = '<S><Bal><Amt>1</Amt></Bal><Bal><Amt>2</Amt></Bal><Ntry><Amt Ccy="EUR">3</Amt></Ntry></S>';
  expect(inferAndLoad([text]).spec).toContain("add --records with one of: S/Ntry");
  expect(inferAndLoad([text], "--records", "S/Ntry").rows).toMatchObject([{ amt_ccy: "EUR" }]);
});

test.each([
  ['[{"id":1},', [], "cut short"],
  ["[]", [], "no records"],
  ['[{"id":"caf\xe9"}]', [], "--encoding windows-1252"],
  ['{"a":[{"id":1}]}', ["--records", "b"], "Give --records one of: a."],
  ["id,x\n1,a\n", ["--records", "b"], "only for JSON and XML"],
])("%s is refused", (text, options, words) => {
  const home = makeHome({});
  const { status, stderr } = home.gateway("spec", "infer", home.write("a", Buffer.from(text, "latin1")), ...options);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(words) });
});
