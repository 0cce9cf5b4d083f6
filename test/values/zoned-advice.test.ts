import { expect, it } from "vitest";
import { makeHome, stamped } from "../support/home.js";

const specWith = (settings: string) => `entity: FEE\nmode: append\ndue: never\ncolumns: { V: { ${settings} } }\n`;

function loaded(settings: string, ...values: string[]) {
  const home = makeHome({ "spec/fee.yaml": specWith(settings) });
  const [file] = home.gateway("load", home.write("fee.txt", stamped("FEE", "20090701", ["V", ...values]))).json;
  return { home, messages: file.problems.map(({ message }: { message: string }) => message) as string[] };
}

it.each([
  ["type: decimal, scale: 2", ["000103E", "000103N", "103}", "1234567r"], [10.35, -10.35, -10.3, -123456.72]],
  ["type: decimal, scale: 2, impliedDecimals: false", ["000103E"], [1035]],
  ["type: integer", ["000103E", "{0103"], [1035, 103]],
])("suggests zoned for an overpunched number, with the value that then loads (%s)", (settings, texts, values) => {
  const { home, messages } = loaded(settings, ...texts);
  const promised = messages.map((message) => Number(/If this is (\S+), add `stored: zoned`/.exec(message)?.[1]));
  expect(promised).toEqual(values);

  home.write("spec/fee.yaml", specWith(`${settings}, stored: zoned`));
  expect(home.gateway("retry", "1").status).toBe(0);
  expect(home.query("select v from ods.fee order by _line").map(({ v }) => Number(v))).toEqual(values);
});

it("does not suggest it for a unit or a code, nor where the column cannot take it", () => {
  const messages = [
    ...loaded("type: integer", "12K", "250M", "A12345", "000103Z", "0103€").messages,
    ...loaded("type: float", "000103E").messages,
  ];
  expect(messages).toHaveLength(6);
  expect(messages.join()).not.toContain("zoned");
});
