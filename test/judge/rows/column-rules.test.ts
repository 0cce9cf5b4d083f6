import { expect, test } from "vitest";
import { columnRules } from "../../../src/judge/rows/column-rules.js";
import { specOf } from "../../spec/home.js";

test("a required value that the spec itself turns into NULL is not called empty", () => {
  const spec = specOf("entity: A\nmode: append\nnulls: [NA]\ncolumns: { V: { type: text, required: true } }");
  const rules = columnRules(spec, spec.columns[0], "2009-07-01");
  expect(rules("")).toMatchObject({ message: "It is empty, and this column needs a value." });
  expect(rules("NA")).toMatchObject({ message: 'The spec reads "NA" as no value, and this column needs a value.' });
});
