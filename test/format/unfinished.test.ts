// A document that is larger than its head is not parsed to learn whether it is complete.
import { expect, test } from "vitest";
import { identify } from "../../src/format/identify.js";
import { survey, whyUnfinished } from "../../src/format/records.js";
import { petSpec, save, settingsWith, specsOf } from "./reading.js";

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
