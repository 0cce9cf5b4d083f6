import { expect, test } from "vitest";
import { makeHome } from "../support/home.js";
import { SETTINGS, addUser, servePage, signedIn, wordsOf } from "./support.js";

const SPEC = `entity: PET
mode: append
calendar: any
format: json
records: { path: pets }
manifest: { name: "{date:yyyyMMdd}.json" }
columns: { ID: integer, WEIGHT: { type: integer, path: size.kg } }
`;

test("a document's page shows a bad record under its columns, and a key that the spec lacks", async () => {
  const home = makeHome({ "gateway.yaml": SETTINGS, "spec/pet.yaml": SPEC });
  home.gateway("load", home.write("sent/20260302.json", '{"pets":[{"id":7},{"id":8,"size":{"kg":"<b>"}}]}'));
  home.gateway("load", home.write("sent/20260301.json", '{"pets":[{"id":7,"colour":"red"}]}'));
  addUser(home, "admin");
  const admin = await signedIn((await servePage(home)).url, "admin");
  const [badValue, extraKey] = [await admin.get("/files/1"), await admin.get("/files/2")];
  expect(wordsOf(badValue.text)).toMatch(/Record 2 of pets, on line 1: .*ID WEIGHT 2 8 /);
  expect(badValue.text).not.toContain("<b>");
  expect(wordsOf(extraKey.text)).toMatch(/colour.{0,20}not in the spec/);
});
