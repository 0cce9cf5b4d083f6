// One small table, saved in the ways that people and their programs save it, and loaded through the built command.
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { CHUNK_BYTES } from "../../src/format/bytes/content.js";
import { makeHome } from "../support/home.js";

const spec = (mode: string) => `entity: PET
mode: ${mode}
calendar: any
due: never
manifest: { name: "pets{date}.*" }
columns: { ID: text, NAME: text }
`;
const ROWS = [
  ["1", "é€"],
  ["007", "a,\nb"],
  ["7", 'Ċ "x"'],
];
const CSV = 'ID,NAME\n1,é€\n007,"a,\nb"\n7,"Ċ ""x"""\n';
const nameFor = (day: number) => `pets200907${String(day + 1).padStart(2, "0")}.dat`;

test("every form gives the same rows, or a message that names the cause and the setting", async () => {
  const forms = [
    CSV,
    '\ufeffsep=;\r\nID;NAME\r\n1;é€\r\n007;"a,\nb"\r\n7;"Ċ ""x"""\r\n;\r\n\x1a',
    Buffer.from('\ufeffID\tNAME\r\n1\té€\r\n007\t"a,\nb"\r\n7\tĊ "x"\r\n', "utf16le"),
    'All pets,,\r,,\r"Name","Id",\r"é€","1",\r"a,\nb","007",\r"Ċ ""x""","7",',
    ' ID | NAME \n 1 | é€ \n\n 007 | "a,\nb" \n 7 | Ċ "x"\n',
    gzipSync(CSV),
    zipSync({ "pets.csv": Buffer.from(CSV) }),
    await writeExcelFile([["All pets"], ["ID", "NAME"], ...ROWS]).toBuffer(),
  ];
  const refused = [iconv.encode(CSV, "windows-1252"), Buffer.from(CSV, "utf16le")];
  const home = makeHome({ "spec/pet.yaml": `${spec("snapshot")}key: [ID]` });
  const { json } = home.gateway("load", ...[...forms, ...refused].map((form, day) => home.write(nameFor(day), form)));

  expect(json.slice(1, forms.length).map(({ counts }) => counts.unchanged)).toEqual(forms.slice(1).map(() => 3));
  expect(home.query("select id, name from ods.pet_history order by _line").map(Object.values)).toEqual(ROWS);
  expect(json.slice(forms.length).map(({ problems }) => problems[0].message)).toEqual([
    expect.stringContaining("encoding: windows-1252"),
    expect.stringContaining("encoding: utf-16le"),
  ]);
});

test.each([
  ["utf8", 1],
  ["utf16le", 2],
] as const)("%s rows are right where a read chunk ends within them", (encoding, unit) => {
  const tail = '1|é€\r\n2|Ċ\r\n007|"a\r\nb"\r\n7|x\x1ay\r\n';
  const size = (text: string) => Buffer.byteLength(text, encoding);
  const copies = size(tail) / unit;
  // Each copy of the rows lies one place further across the end of a chunk.
  const parts = ["\ufeffID|NAME\r\n"];
  for (let copy = 0, written = size(parts[0]!); copy < copies; copy++) {
    const start = (copy + 1) * CHUNK_BYTES - copy * unit;
    parts.push(`${" ".repeat((start - written) / unit - 2)}\r\n`, tail);
    written = start + size(tail);
  }
  const home = makeHome({ "spec/pet.yaml": spec("append") });
  home.gateway("load", home.write(nameFor(0), Buffer.from(parts.join(""), encoding)));
  expect(
    home.query("select id, name, _line % 6 as line, count(*) as n from ods.pet group by 1, 2, 3 order by 1"),
  ).toEqual([
    { id: "007", name: "a\r\nb", line: 5, n: copies },
    { id: "1", name: "é€", line: 3, n: copies },
    { id: "2", name: "Ċ", line: 4, n: copies },
    { id: "7", name: "x\x1ay", line: 1, n: copies },
  ]);
});
