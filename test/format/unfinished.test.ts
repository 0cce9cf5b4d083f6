// A document or a workbook that is larger than its head is not parsed to learn whether it is complete.
import { expect, test } from "vitest";
import { identify } from "../../src/format/identify.js";
import { survey, whyUnfinished } from "../../src/format/records.js";
import { petSpec, save, settingsWith, specsOf } from "./reading.js";
import { book } from "./workbook/support.js";

const RECORDS = 12_000;
const NAME = "x".repeat(100);
const LINES = `{"ID":{"a":1},"NAME":"${NAME}"}\n`.repeat(RECORDS);
const PETS = `<a:pets xmlns:a="a">${`<pet NAME="${NAME}"></pet>`.repeat(RECORDS)}</a:pets>\n`;
const XML = "format: xml\nrecords: { path: pets/pet }";

test.each([
  ["lines that reach their count", "format: json", LINES, RECORDS, null],
  ["lines short of it", "format: json", LINES, RECORDS + 1, "it has fewer records than its count"],
  ["lines and an empty one", "format: json", `${LINES}\r\n`, RECORDS + 1, "it has fewer records than its count"],
  ["lines cut after an inner object", "format: json", `${LINES}{"ID":{"a":1}`, RECORDS + 1, "its JSON is not closed"],
  ["a closed root", XML, PETS, RECORDS, null],
  ["an open root", XML, PETS.slice(0, -"</a:pets>\n".length), RECORDS, "its XML is not closed"],
])("%s", async (_, settings, body, count, why) => {
  const file = { path: save("large", `PET|20261201|${count}\n${body}`), name: "large" };
  const { extract } = await identify(file, specsOf(petSpec(settings)), settingsWith());
  expect(await whyUnfinished(extract!, settingsWith())).toBe(why);
  expect((await survey(extract!, settingsWith())).cutShort).toBe(why);
});

const ROWS = [["ID", "NAME"], ...Array.from({ length: RECORDS }, (_, id) => [id, NAME])];
const STORED = book(ROWS, { level: 0 });
const HOLE = STORED.indexOf('<row r="11990"');

async function sheetExtract(bytes: Buffer, control: string) {
  const file = { path: save("large", bytes), name: "large", sidecarPath: save("control", control) };
  const spec = petSpec('manifest: { name: "large*", sidecar: "{name}.ctl" }');
  return (await identify(file, specsOf(spec), settingsWith())).extract!;
}

test("a workbook whose checksums hold is complete, though reading it will find it short", async () => {
  const extract = await sheetExtract(STORED, `PET|20261201|${RECORDS + 1}`);
  expect(await whyUnfinished(extract, settingsWith())).toBeNull();
  expect((await survey(extract, settingsWith())).problems).toMatchObject([{ code: "count-mismatch" }]);
});

test("a workbook with a stretch not yet copied is unfinished", async () => {
  const extract = await sheetExtract(Buffer.from(STORED).fill(0, HOLE, HOLE + 100), `PET|20261201|${RECORDS}`);
  expect(await whyUnfinished(extract, settingsWith())).toEqual(expect.any(String));
});

test("a workbook with no count may yet be saved again", async () => {
  const file = { path: save("large", STORED), name: "pets-20261201.xlsx" };
  const { extract } = await identify(file, specsOf(petSpec('manifest: { name: "pets-{date}.xlsx" }')), settingsWith());
  expect(await whyUnfinished(extract!, settingsWith())).toBe("its spec gives it no count");
});
