import { expect, test } from "vitest";
import { closest } from "../../src/values/spelling.js";

test.each([
  ["last name", "LAST_NAME"],
  ["FRIST_NAME", "FIRST_NAME"],
  ["DBO", "DOB"],
  ["SALARY", undefined],
])("%s is taken for %s", (name, meant) => expect(closest(name, ["LAST_NAME", "FIRST_NAME", "DOB"])).toBe(meant));
