import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { specOf } from "../../spec/home.js";
import { book, rendered, textOf, type BookOptions } from "./support.js";

const cellText = async (xml: string, options?: BookOptions) => (await textOf(book([[xml]], options))).slice(0, -1);
const serial = (value: number | string, format: string | number, date1904?: string) =>
  cellText(`<c s="1"><v>${value}</v></c>`, { formats: [format], date1904 });

afterEach(() => vi.unstubAllEnvs());

describe("dates", () => {
  test.each([
    [14, "2009-07-01"],
    [57, "2009-07-01"],
    ["yyyymmdd", "2009-07-01"],
    ["yyyy-mm-ddThh:mm:ssZ", "2009-07-01"],
    ['[$-411]ggge"年"m"月"d"日";@', "2009-07-01"],
    ["[Red]d/m/yy\\ h:mm AM/PM", "2009-07-01"],
    ["h:mm", "2009-07-01"],
    ["General", "39995"],
    ["Standard", "39995"],
    ['0" days"', "39995"],
    ["0.00E+00", "39995"],
    ["[Red]#,##0\\ \\m_);[$SEK]0", "39995"],
    [49, "39995"],
  ])("under the format %s, 39995 is %s", async (format, text) => expect(await serial(39995, format)).toBe(text));

  test.each(["1", "true"])("date1904=%s counts from 1904, and leaves times alone", async (flag) => {
    expect(await serial(38533.5, 22, flag)).toBe("2009-07-01 12:00:00");
    expect(await serial(0, 14, flag)).toBe("1904-01-01");
    expect(await serial(0.25, "h:mm", flag)).toBe("06:00:00");
  });

  test("the days before Excel's 29 February 1900 are as it shows them", async () => {
    expect([await serial(1, 14), await serial(59.5, 22), await serial(61, 14)]).toEqual([
      "1900-01-01",
      "1900-02-28 12:00:00",
      "1900-03-01",
    ]);
  });

  test.each([
    [2.0625, "[h]:mm", "49:30:00"],
    [2.0625, 46, "49:30:00"],
    [2, "[mm]:ss", "48:00:00"],
    [0.3125, "[hh]:mm:ss", "07:30:00"],
    [-0.0625, "[h]:mm;-[h]:mm", "-01:30:00"],
    [1 + 1.5 / 86_400, "[s].0", "24:00:01.500"],
  ])("%s under %s is the duration %s", async (value, format, text) => expect(await serial(value, format)).toBe(text));

  test("every millisecond comes back, saved to 15 digits or to 17", async () => {
    const moments = fc.sample(fc.integer({ min: 0, max: 4e12 }), { seed: 1, numRuns: 2000 });
    moments.push(Date.UTC(2009, 6, 1, 23, 59, 59, 999));
    const expected = moments.map((ms) => new Date(ms).toISOString().replace("T", " "));
    for (const digits of [15, 17]) {
      const rows = moments.map((ms) => [`<c s="1"><v>${(ms / 86_400_000 + 25_569).toPrecision(digits)}</v></c>`]);
      const lines = (await textOf(book(rows, { formats: [22] }))).trimEnd().split("\n");
      expect(lines).toEqual(expected.map((text) => text.replace(/( 00:00:00\.000|\.000)?Z$/, "")));
    }
  });

  test("a second that was saved to few digits is whole", async () => {
    expect(await serial("39995.42444444", 22)).toBe("2009-07-01 10:11:12");
  });

  test.each([
    ["2009-07-01", "2009-07-01"],
    ["2009-07-01T10:11:12.999", "2009-07-01 10:11:12.999"],
    ["2009-07-01T10:11:12+02:00", "2009-07-01 08:11:12"],
    ["1900-01-05T00:00:00Z", "1900-01-05"],
    ["18:05:00", "18:05:00"],
    ["PT49H30M", "49:30:00"],
    ["2009-02-30", "2009-02-30"],
  ])("the ISO cell %s is %s, whatever the machine's zone", async (value, text) => {
    vi.stubEnv("TZ", "Asia/Kolkata");
    expect(await cellText(`<c t="d"><v>${value}</v></c>`)).toBe(text);
  });
});

describe("text", () => {
  test.each([
    ["<t>a<![CDATA[<b>&amp;]]>c</t>", "a<b>&amp;c"],
    ["<t>&#128512;&#x1F415; &lt;&#233;</t>", "😀🐕 <é"],
    ["<t>one</t>\n<r><rPr><b/></rPr><t xml:space='preserve'> two</t></r><rPh><t>guide</t></rPh>", "one two"],
    ["<t>a_x000D_\nb_x005F_x0041_</t>", '"a\r\nb_x0041_"'],
    // Excel saves a line break as CR LF. An XML parser that made LF of it would change stored digests.
    ["<t> a\r\nb </t>", '"a\r\nb"'],
  ])("%j is %j, shared or not", async (xml, text) => {
    expect(await cellText(`<c t="inlineStr"><is>${xml}</is></c>`)).toBe(text);
    expect(await cellText('<c t="s"><v>1</v></c>', { strings: ["", xml] })).toBe(text);
  });

  test.each([
    ['<c t="b"><v>true</v></c>', "TRUE"],
    ['<c t="b"><v>0</v></c>', "FALSE"],
    ['<c s=""><v>7</v></c>', "7"],
    ['<c t="str"><f>""</f><v></v></c>', ""],
    ["<c><f>1.1-1</f><v>0.10000000000000009</v></c>", "0.1"],
    ["<c><f>100.1-100</f><v>9.9999999999994316E-2</v></c>", "0.0999999999999943"],
  ])("%s is %j", async (xml, text) => expect(await cellText(xml)).toBe(text));

  test("a formula without a result is named, however its cell is spelt", async () => {
    const rows = '<x:row><x:c><x:v>1</x:v></x:c></x:row><x:row><x:c/><x:c s="0"><x:f>A1</x:f></x:c></x:row>';
    const { fault } = await rendered(book(rows));
    expect(fault!.problem).toMatchObject({ code: "bad-value", line: 2, message: expect.stringContaining("in B2") });
  });
});

test("a float keeps a cell's every digit, and a time is spelt in its column's format", async () => {
  const spec = specOf(
    'entity: A\nmode: append\ncolumns: { LEVEL: { type: float, decimalMark: "," }, AT: { type: time, format: HHmm } }',
  );
  const rows = [
    ["LEVEL", "AT"],
    [0.1 + 0.2, '<c s="1"><v>0.5625</v></c>'],
  ];
  expect(await textOf(book(rows, { formats: ["h:mm"] }), spec)).toBe('LEVEL,AT\n"0,30000000000000004",1330\n');
});
