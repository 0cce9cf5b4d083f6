import { expect, test } from "vitest";
import { fileFindings } from "../../src/judge/findings.js";
import { groupsOf } from "../../src/values/problem-groups.js";
import { problem } from "../../src/values/problem.js";

test("like faults of a whole file are counted together", () => {
  const extras = ["A", "B", "C"].map((value) =>
    problem("columns-mismatch", "Extra.", { value, cause: "extra column" }),
  );
  expect(groupsOf(fileFindings(extras))).toMatchObject([{ count: 3, listed: extras }]);
});
