import { expect, test } from "vitest";
import { petSpec, read } from "../reading.js";

const NAMED = 'manifest: { name: "pets-{date:yyyyMMdd}.txt" }';
const ESCAPE = "escape: '\\'";
const readWith = (settings: string, content: string) =>
  read(content, {
    spec: petSpec(settings.includes("manifest") ? settings : `${NAMED}\n${settings}`),
    name: "pets-20260302.txt",
  });

test.each([
  ['delimiter: "||"', "ID||NAME\n1||Nut|washer\n||\n2||\n", ["Nut|washer", ""]],
  ['delimiter: "~|~"', 'ID~|~NAME\r\n1~|~"a~|~b"\r\nID~|~NAME\r\n2~|~ c \r\n', ["a~|~b", "c"]],
  ['delimiter: "~|~"', "ID~|~NAME\n1~|~a~|~\n2~|~b~|~\n", ["a", "b"]],
  ['delimiter: "¦"', "ID¦NAME\n1¦§\n", ["§"]],
  [ESCAPE, "ID|NAME\n1|a\\|b\n2|\\N\n3|\\\\N\n4|\\ta\\\r\nb\\ \n", ["a|b", "", "\\N", "\ta\r\nb "]],
  [ESCAPE, 'ID,NAME\n1,"a\\"b""c\\n"\n', ['a"b"c\n']],
  [`${ESCAPE}\nescapeStyle: csv`, 'ID,NAME\n1,C:\\tmp\\\n2,"\\t\\\\"\n', ["C:\\tmp\\", "\\t\\"]],
  ['escape: "?"', "ID|NAME\n1|a?|b??\\\n", ["a|b?\\"]],
])("with %s, %j is read", async (settings, content, names) => {
  const { rows, problems, malformed } = await readWith(settings, content);
  expect([...problems, ...malformed]).toEqual([]);
  expect(rows.map(([, name]) => name)).toEqual(names);
});

test.each([
  [ESCAPE, "ID|NAME\n1|C:\\Users\n", /\\U, which is no escape/],
  [ESCAPE, "ID|NAME\n1|a\\Nb\n", /\\N, which is no escape/],
  [ESCAPE, "ID|NAME\n1|a\\", /ends in \\, so it may be cut short/],
  [ESCAPE, "ID|NAME\n1|a\\0b\n", /NUL/],
  [ESCAPE, 'ID,NAME\n1,C:\\tmp\n2,"a,b"\n', /"escapeStyle: csv".*"escapeStyle: text"/],
  [ESCAPE, "ID,NAME\nC:\\,a\n", /"escapeStyle: csv"/],
  ["", "ID|NAME\n1|a\\|b\n", /put escape: '\\' in the spec/],
  ["", 'ID|NAME\n1|"3\\""\n2|b\n', /put escape: '\\' in the spec/],
  ["", "ID~|~NAME\n1~|~a\n", /Put delimiter: "~\|~"/],
  ["", "ID||NAME\n1||a\n", /Put delimiter: "\|\|"/],
  ['delimiter: ","', "ID~|~NAME\n1~|~a\n", /Put delimiter: "~\|~"/],
])("with %s, %j is explained", async (settings, content, message) => {
  const { problems, malformed } = await readWith(settings, content);
  expect([...problems, ...malformed][0]!.message).toMatch(message);
});

test("a trailer is matched as the file has it, and lines are an editor's", async () => {
  const manifest = 'manifest: { name: "pets-{date:yyyyMMdd}.txt", trailer: "TRL~|~{count}~|~{sum:ID}" }';
  const spec = petSpec(`${manifest}\n${ESCAPE}\ndelimiter: "~|~"`, "{ ID: integer, NAME: text }");
  const content = "ID~|~NAME\n1~|~a\\\nb\n2~|~c\nTRL~|~2~|~3\n";
  expect(await read(content, { spec, name: "pets-20260302.txt" })).toMatchObject({ lines: [2, 4], problems: [] });
});

test.each([
  ['delimiter: "123456789"', /one to eight characters/],
  [`delimiter: '","'`, /quote must be/],
  ["escape: ab", /one sign/],
  [`escape: '"'`, /needs no escape/],
  ["escapeStyle: csv", /needs an escape/],
  [`${ESCAPE}\nescapeStyle: csv\nquote: none`, /within quotes/],
])("a spec with %s is refused", (settings, message) => expect(() => petSpec(settings)).toThrow(message));
