import fc from "fast-check";
import { expect, test } from "vitest";
import { fieldText } from "../../../src/format/text/fields.js";
import { Cells } from "../../../src/judge/rows/cells.js";
import { columnRules, doubtChecks } from "../../../src/judge/rows/column-rules.js";
import { columnsReader } from "../../../src/judge/rows/read-columns.js";
import { Refusal } from "../../../src/values/problem.js";
import { propertyRuns } from "../../support/property.js";
import { batchOf } from "../support.js";

const maybe = (...values: unknown[]) => fc.constantFrom(undefined, ...values);
const matching = (pattern: RegExp) => fc.stringMatching(pattern);
const numbers = fc.oneof(
  matching(/^-?[0-9]{0,4}[.,]?[0-9]{0,4}$/),
  matching(/^-?[09]{10,20}[.,]?[05]{0,18}$/),
  matching(/^[-+0-9., ]{0,6}$/),
  matching(/^[-J]?0{0,12}[09]{0,7}[{}EIRpy]$/),
);
const days = matching(/^(0000|0001|1900|2000|2023|2024)-(00|01|02|12|13)-(00|01|28|29|30|31|3x)$/);
const KINDS = {
  integer: [
    fc.record({ min: maybe("-5"), max: maybe("500", "9007199254740993"), decimalMark: maybe(".", ",") }),
    numbers,
  ],
  decimal: [
    fc.record({
      scale: fc.constantFrom(0, 1, 2, 3, 5),
      precision: fc.constantFrom(5, 15, 20, 38),
      min: maybe("0"),
      impliedDecimals: maybe(true, false),
      extraDigits: maybe("round"),
      stored: maybe("zoned"),
      position: maybe({ start: 1, width: 40 }),
      decimalMark: maybe(".", ","),
    }),
    numbers,
  ],
  float: [
    fc.record({ min: maybe("-5", "-1e+300"), max: maybe("0.1", "1e+300"), decimalMark: maybe(".", ",") }),
    fc.oneof(
      numbers,
      matching(/^-?1e-?(3|300|400)$/),
      matching(/^-?[0-9]{1,8}\.[0-9]{6,20}$/),
      matching(/^-?0{0,2}\.0{15}\.?[01]$/),
    ),
  ],
  time: [
    fc.record({ format: maybe("HH:ss:mm"), min: maybe("02:00:00") }),
    matching(/^(00|02|2|23|24):(00|59|60)(:00|:59|:60)?(\.000000|\.000010|\.5|Z)?$/),
  ],
  text: [fc.record({ length: maybe(3), min: maybe("a") }), matching(/^[ aé"\tNA]{0,5}$/)],
  date: [
    fc.record({ format: maybe("dd/MM/yyyy", "yyyyMMdd", "d.M.yyyy"), min: maybe("1950-01-01", "-75y") }),
    fc.oneof(
      days,
      days.map((day) => day.replaceAll("-", "")),
      days.map((day) => day.split("-").reverse().join("/")),
    ),
  ],
  timestamp: [
    fc.record({ zone: maybe("Europe/Warsaw"), max: maybe("0d") }),
    fc
      .tuple(days, matching(/^[ Tx](00|02|23|24):(00|59|60):(00|59|60)(\.000000|\.000010|\.5|Z)?$/))
      .map((parts) => parts.join("")),
  ],
  boolean: [fc.constant({}), matching(/^(0|1|Y|n|T|F|x|true|No)$/)],
};

test.each(Object.entries(KINDS))(
  "reading %s fields from bytes agrees with the column's rules",
  (type, [settings, texts]: any) => {
    const spelt = fc
      .tuple(fc.oneof({ weight: 9, arbitrary: texts }, fc.constantFrom("", "NA", "0")), fc.boolean(), maybe(" ", "\t"))
      .map(
        ([text, isQuoted, pad = ""]: any) =>
          pad + (isQuoted || text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text) + pad,
      );
    fc.assert(
      fc.property(
        settings,
        fc.boolean(),
        fc.boolean(),
        fc.subarray(["NA", "0"]),
        fc.array(spelt, { size: "medium" }),
        (more: any, required, isKey, nulls, fields) => {
          const column = { name: "A", sqlName: "a", type, aliases: [], required, ...more };
          const spec = { key: isKey ? ["a"] : [], nulls, columns: [column] } as any;
          const [batch, cells] = [batchOf(fields), new Cells([column])];
          const refused = new Set<number>();
          columnsReader(spec, [0], "2024-01-01", cells)(batch, (row) => refused.add(row));
          const [rules, read] = [
            columnRules(spec, column, "2024-01-01", doubtChecks(column, "2024-01-01")),
            cells.reader(cells.vectors[0]),
          ];
          fields.forEach((field, row) => {
            const expected = rules(fieldText(batch, row, 0));
            expect(refused.has(row) ? "refused" : read(row), field).toBe(
              expected instanceof Refusal ? "refused" : expected,
            );
          });
        },
      ),
      propertyRuns(300),
    );
  },
);
