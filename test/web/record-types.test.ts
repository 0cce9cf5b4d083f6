import { expect, test } from "vitest";
import { makeHome } from "../support/home.js";
import { SETTINGS, addUser, servePage, signedIn, wordsOf } from "./support.js";

const SPEC = `entity: ITEM
mode: append
calendar: any
header: false
manifest: { header: "H|{date}" }
records: { take: "L|*", groups: { order: "O|*" } }
columns:
  ORDER_NO: { type: integer, group: order, field: 2 }
  WHAT: { type: text, field: 2 }
`;

test("a file's page shows a bad row with its group's values, and a line that no spec takes", async () => {
  const home = makeHome({ "gateway.yaml": SETTINGS, "spec/item.yaml": SPEC });
  home.gateway("load", home.write("sent/a.txt", "H|20260302\nO|seven\nL|Bolt\n"));
  home.gateway("load", home.write("sent/b.txt", "H|20260302\nO|7\nL|Bolt\nX|stray\n"));
  addUser(home, "admin");
  const admin = await signedIn((await servePage(home)).url, "admin");
  const [badValue, strayLine] = [await admin.get("/files/1"), await admin.get("/files/2")];
  expect(wordsOf(badValue.text)).toMatch(/WHAT ORDER_NO 3 L Bolt seven/);
  expect(wordsOf(badValue.text)).not.toContain("not in the spec");
  expect(wordsOf(strayLine.text)).toMatch(/No spec takes or skips this line.*X\|stray/);
});
