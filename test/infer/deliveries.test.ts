// Each spec that is proposed from the samples' names must load those samples from an inbox.
import { createHash } from "node:crypto";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { matchName, sequenceInName } from "../../src/format/names.js";
import { infer } from "../../src/operations/infer.js";
import { homeWith, specOf } from "../spec/home.js";
import { rows } from "../support/delivery-specs.js";
import { makeHome, stamped } from "../support/home.js";

type Files = Record<string, string>;

/** Each file has two rows with keys of their own. */
const data = (...names: string[]): Files =>
  Object.fromEntries(names.map((name, at) => [name, rows(`${2 * at},a`, `${2 * at + 1},b`)]));

const summed = (files: Files, nameOf: (name: string) => string, kind = "md5"): Files => ({
  ...files,
  ...Object.fromEntries(
    Object.entries(files).map(([name, body]) => [
      nameOf(name),
      `${createHash(kind).update(body).digest("hex")}  ${name}\n`,
    ]),
  ),
});

async function proposed(files: Files, given = Object.keys(files)) {
  const folder = join(
    homeWith(Object.fromEntries(Object.entries(files).map(([name, body]) => [`sales/${name}`, body]))),
    "sales",
  );
  const { spec: text } = await infer(
    given.map((name) => join(folder, name)),
    {},
  );
  return { ...specOf(text), text };
}

/** The status of each delivery. The inbox must end up empty. */
function fatesUnder(spec: string, files: Files): string[] {
  const home = makeHome({ "gateway.yaml": "settle: 0s\nstall: 0s\n", "spec/s.yaml": spec });
  for (const [name, body] of Object.entries(files)) home.write(`inbox/${name}`, body);
  home.gateway("run");
  expect(home.list("inbox")).toEqual([]);
  return home.gateway("files").json.map(({ status, problems }) => problems[0]?.message ?? status);
}

const RUN = "5c1f0a52-9d3e-4b7a-8c21-0f6e2d9b7a11";
const spark = (day: number, run: string): Files => ({
  ...data(...[0, 1, 3].map((part) => `dt=2026-12-0${day}/part-0000${part}-${run}-c000.csv`)),
  [`dt=2026-12-0${day}/_SUCCESS`]: "",
});
const D = "{date:yyyyMMdd}";

const CASES: [title: string, Files, deliveries: number, name: string | undefined, more: object, given?: string[]][] = [
  [
    "daily numbers",
    data("ev-20261201-1.csv", "ev-20261201-2.csv", "ev-20261202-1.csv"),
    3,
    `ev-${D}-{seq}.csv`,
    { sequence: "daily", entity: "EV" },
  ],
  [
    "padded numbers",
    data("ev_v2_20261201_0002.csv", "ev_v2_20261201_0001.csv"),
    2,
    `ev_v2_${D}_{seq}.csv`,
    { sequence: "daily" },
  ],
  [
    "numbers against the date",
    data("EV20261201001.csv", "EV20261201002.csv"),
    2,
    `EV${D}{seq}.csv`,
    { sequence: "daily" },
  ],
  [
    "running numbers",
    data("0099-ev-20261201.csv", "0100-ev-20261201.csv", "0101-ev-20261202.csv"),
    3,
    `{seq}-ev-${D}.csv`,
    { sequence: "running" },
  ],
  [
    "one running number a date",
    data("ev-20261201-14.csv", "ev-20261202-15.csv"),
    2,
    `ev-${D}-{seq}.csv`,
    { sequence: "running" },
  ],
  ["numbers with gaps", data("ev-20261201-7.csv", "ev-20261201-112.csv"), 2, `ev-${D}-{seq}.csv`, { sequence: "any" }],
  ["times", data("ev-202612010930.csv", "ev-202612011400.csv"), 2, "ev-{date:yyyyMMddHHmm}.csv", { sequence: "any" }],
  ["hours", data("ev-2026120100.csv", "ev-2026120101.csv"), 2, "ev-{date:yyyyMMddHH}.csv", { sequence: "any" }],
  [
    "ISO times",
    data("ev_2026-12-01T09-30-00.csv", "ev_2026-12-01T09-30-01.csv"),
    2,
    "ev_{date:yyyy-MM-dd'T'HH-mm-ss}.csv",
    { sequence: "any" },
  ],
  [
    "one time a date",
    data("ev-202612010930.csv", "ev-202612020931.csv"),
    2,
    `ev-${D}*.csv`,
    { text: expect.stringContaining("{date:yyyyMMddHHmm}, and add sequence: any") },
  ],
  [
    "several a date, with no number",
    data("ev-20261201-east.csv", "ev-20261201-north.csv"),
    2,
    `ev-${D}-*.csv`,
    { sequence: "any" },
  ],
  [
    "numbers in manifest lines",
    { a: stamped("EV", "20261201#1", ["ID|V", "1|a"]), b: stamped("EV", "20261201#2", ["ID|V", "2|a"]) },
    2,
    undefined,
    { sequence: "daily" },
  ],
  [
    "counted parts",
    data("item-20261201-1of2.csv", "item-20261201-2of2.csv"),
    1,
    `item-${D}-{part}of{parts}.csv`,
    { entity: "ITEM", mode: "snapshot" },
  ],
  [
    "parts of numbered files",
    data("i-20261201-1-1of2.csv", "i-20261201-1-2of2.csv", "i-20261201-2-1of1.csv"),
    2,
    `i-${D}-{seq}-{part}of{parts}.csv`,
    { sequence: "daily" },
  ],
  [
    "parts with a marker",
    { ...data("item_20261201_part1.csv", "item_20261201_part2.csv"), "item_20261201.done": "" },
    1,
    `item_${D}_part{part}.csv`,
    { entity: "ITEM", manifest: { done: `item_${D}.done` } },
  ],
  [
    "a folder of parts",
    spark(1, RUN),
    1,
    "dt={date:yyyy-MM-dd}/part-{part}*.csv",
    { entity: "SALES", manifest: { done: "_SUCCESS" } },
    ["dt=2026-12-01"],
  ],
  [
    "a folder of such folders",
    { ...spark(1, RUN), ...spark(2, RUN.replace("5c", "e7")) },
    2,
    "dt={date:yyyy-MM-dd}/part-{part}*.csv",
    { mode: "snapshot" },
    ["."],
  ],
  [
    "a folder's files, by a wildcard",
    spark(1, RUN),
    1,
    "dt={date:yyyy-MM-dd}/part-{part}*.csv",
    { manifest: { done: "_SUCCESS" } },
  ],
  [
    "folders by year, month and day",
    data("2026/12/01/0.csv", "2026/12/01/1.csv"),
    1,
    "{date:yyyy/MM/dd}/{part}.csv",
    { entity: "SALES" },
    ["."],
  ],
  [
    "one name in dated folders",
    data("20261201/stock.csv", "20261202/stock.csv"),
    2,
    `${D}/stock.csv`,
    { entity: "STOCK" },
  ],
  [
    "checksums",
    summed(data("r-20261201.csv", "r-20261202.csv"), (name) => `${name}.md5`),
    2,
    `r-${D}.csv`,
    { manifest: { checksum: "{name}.md5" } },
  ],
  [
    "checksums in place of the ending",
    summed(data("r-20261201-1.csv", "r-20261201-2.csv"), (name) => name.replace("csv", "sha256"), "sha256"),
    2,
    `r-${D}-{seq}.csv`,
    { sequence: "daily", manifest: { checksum: `r-${D}-{seq}.sha256` } },
  ],
  [
    "a marker that was not named",
    { ...data("r-20261201.csv"), "r-20261201.csv.ok": "" },
    1,
    `r-${D}.csv`,
    { manifest: { done: "{name}.ok" } },
    ["r-20261201.csv"],
  ],
];

test.each(CASES)("%s", async (_, files, deliveries, name, more, given) => {
  const spec = await proposed(files, given);
  expect([spec.manifest?.name, spec.sequence]).toEqual([name, (more as { sequence?: string }).sequence]);
  expect(spec).toMatchObject(more);
  expect(fatesUnder(spec.text, files)).toEqual(Array(deliveries).fill("loaded"));
});

test("a key must hold across a date's parts", async () => {
  const files = {
    "l-20261201-1of2.csv": "line,order_no\n1,A\n2,B\n",
    "l-20261201-2of2.csv": "line,order_no\n1,C\n2,D\n",
  };
  const spec = await proposed(files);
  expect(spec.key).toEqual(["order_no"]);
  expect(fatesUnder(spec.text, files)).toEqual(["loaded"]);
});

test.each([
  [data("stock.csv"), undefined],
  [{ ...data("out/part-0.csv", "out/part-1.csv"), "out/_SUCCESS": "" }, ["out"]],
])("names with no date get a comment, whose line loads them: %#", async (files, given) => {
  const { text, manifest } = await proposed(files, given);
  expect(manifest?.name).toBeUndefined();
  const [line] = /manifest: .*date: arrival }/.exec(text)!;
  expect(fatesUnder(`${text}${line}\n`, files)).toEqual(["loaded"]);
});

test("another feed's marker, a CRC, and a checksum beside only some samples are not proposed", async () => {
  const names = ["r-20261201.csv", "r-20261202.csv"];
  const others = { "x-20261201.done": "", "x-20261202.done": "", _SUCCESS: "", [`${names[0]}.md5`]: "0".repeat(32) };
  const crcs = Object.fromEntries(names.map((name) => [`${name}.sum`, `4038471504 12 ${name}`]));
  const { manifest } = await proposed({ ...data(...names), ...others, ...crcs }, names);
  expect([manifest!.checksum, manifest!.done]).toEqual([undefined, undefined]);
});

test("samples that will not load as they are get a comment", async () => {
  const files = { ...data("i-20261201-1of3.csv"), "i-20261201-1of3.csv.md5": "0".repeat(32) };
  expect((await proposed(files)).text).toMatch(/is one of 3 parts[^]*does not match i-20261201-1of3.csv.md5/);
  await expect(proposed({ "out/_SUCCESS": "" }, ["out"])).rejects.toThrow("holds no data files");
});

test("the pattern gives each of a date's files a place of its own", async () => {
  const word = fc.constantFrom("", "ev", "v2-", "feed_77_", "p-", "x.");
  const numbers = fc.uniqueArray(fc.integer({ min: 0, max: 3000 }), { minLength: 2, maxLength: 4 });
  const shape = fc.tuple(word, fc.constantFrom("-", "_", "_part", "-n", "."), fc.nat(5), fc.boolean());
  await fc.assert(
    fc.asyncProperty(shape, numbers, async ([start, between, width, isFirst], all) => {
      const names = all
        .map((number) => String(number).padStart(width, "0"))
        .map((digits) => (isFirst ? `${start}n${digits}-20261201.csv` : `${start}20261201${between}${digits}.csv`));
      const spec = await proposed(data(...names));
      const places = names.map((name) => matchName(name, spec)).map((match) => match!.part ?? sequenceInName(match!));
      expect(places).toEqual(all);
    }),
    { seed: 19, numRuns: 40 },
  );
});
