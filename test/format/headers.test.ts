import { describe, expect, it } from "vitest";
import { petSpec, read } from "./reading.js";

const under = (manifest: string, settings = "", columns?: string) => ({
  name: "pets-20260302.txt",
  spec: petSpec(`${settings}\nmanifest: { ${manifest} }`, columns),
});
const DATED = 'name: "pets-{date}.txt"';
const UNDATED = 'name: "pets-*.txt"';
const BODY = "ID|NAME\n1|Rex\n2|Tom\n";

describe("a header", () => {
  it("is no row, with or without a row of names", async () => {
    const header = `${DATED}, header: ["HDR|*|{date}", "V{any:2}"]`;
    const top = "HDR|x|20260302\n\nV01\n";
    expect(await read(top + BODY, under(header))).toMatchObject({ codes: [], lines: [5, 6] });
    expect(await read(`${top}1|Rex\n`, under(header, "header: false"))).toMatchObject({ codes: [], lines: [4] });
  });

  it("may have spaces around its date, and is waited for", async () => {
    const options = under(`${DATED}, header: ["HDR|{date}", "V*"]`);
    expect((await read(`HDR| 20260302 \nV1\n${BODY}`, options)).codes).toEqual([]);
    expect((await read("HDR|20260302\n", options)).cutShort).toBe("it has no header yet");
  });

  it("refuses a stale date, an unreal one, and a file that has none", async () => {
    const options = under(`${DATED}, header: "HDR|{date}"`);
    const stale = await read(`HDR|20260301\n${BODY}`, options);
    expect(stale.problems).toMatchObject([{ code: "manifest-invalid", line: 1 }]);
    expect(stale.message).toContain("The header gives the date 2026-03-01, but the file's name gives 2026-03-02.");
    expect((await read(`HDR|20260230\n${BODY}`, options)).message).toContain("not a real date");
    expect((await read(BODY, options)).message).toContain(
      'should start with the header "HDR|{date}", but has "ID|NAME"',
    );
  });

  it("picks a spec that has no name, and gives date, number, source and count", async () => {
    const options = under('header: "PET|{date}|{seq}|{source}|{count+1}"', "sources: [A_1, B]\nsequence: daily");
    const found = await read(`PET|20260305|007|a_1|3\n${BODY}`, options);
    expect(found).toMatchObject({ codes: [], manifest: { date: "2026-03-05", sequence: 7, source: "A_1" } });
    expect((await read(`PET|20260305|7|C|3\n${BODY}`, options)).codes).toEqual(["unknown-source"]);
    expect((await read(`PET|20260305|7|B|4\n${BODY}`, options)).cutShort).toContain("fewer records");
    expect((await read(BODY, options)).codes).toEqual(["manifest-missing"]);
  });

  it.each(["header", "trailer"])("orders a date's files by a time, in the %s", async (place) => {
    const options = under(`${DATED}, ${place}: "X|{date:yyyyMMdd HH:mm}"`, "sequence: any");
    const line = "X|20260302 09:30\n";
    const found = await read(place === "header" ? line + BODY : BODY + line, options);
    expect(found).toMatchObject({ codes: [], manifest: { date: "2026-03-02", sequence: 930 } });
  });

  it("is held to a manifest line and a control file, and an export needs none", async () => {
    const options = under(`${DATED}, header: "H*|{date}", trailer: "T|{count}"`);
    expect((await read(`PET|20260302|2|\n${BODY}`, options)).codes).toEqual([]);
    expect((await read(`PET|20260302|2|\nH|20260302\n${BODY}T|2\n`, options)).codes).toEqual([]);
    expect((await read(`PET|20260302|2|\nH|20260301\n${BODY}T|2\n`, options)).message).toContain("the manifest gives");
    const paired = { ...under(`${UNDATED}, sidecar: "{name}.ctl", header: "H|{date}"`), sidecar: "PET|20260302|2|\n" };
    expect((await read(`H|20260301\n${BODY}`, paired)).message).toContain("the control file gives");
  });

  it("must agree with the trailer", async () => {
    const lines = `${UNDATED}, header: "H|{date}|{count}|{sum:ID}", trailer: "T|{date}|{count}|{sum:ID}"`;
    const options = under(lines, "", "{ ID: integer, NAME: text }");
    const causes = async (trailer: string) =>
      (await read(`H|20260302|2|3\n${BODY}T|${trailer}\n`, options)).problems
        .filter(({ code }) => code === "manifest-invalid")
        .map(({ cause }) => cause);
    expect(await causes("20260302|2|003")).toEqual([]);
    expect(await causes("20260303|2|3")).toEqual(["dates disagree"]);
    expect(await causes("20260302|3|3")).toEqual(["counts disagree"]);
    expect(await causes("20260302|2|4")).toEqual(["totals disagree"]);
  });
});

describe("a trailer", () => {
  it("may be all that gives the date, and until it comes the file is arriving", async () => {
    const options = under(`${UNDATED}, trailer: "T|{date:dd.MM.yyyy}|{count+2}"`);
    expect(await read(`${BODY}T|05.03.2026|4\n`, options)).toMatchObject({
      codes: [],
      manifest: { date: "2026-03-05" },
    });
    expect(await read(BODY, options)).toMatchObject({ codes: ["count-mismatch"], cutShort: "it has no trailer yet" });
    expect((await read(`${BODY}T|05.03.2026|5\n`, options)).message).toContain("3 records besides 2 other lines");
  });

  it("has totals of a width, spelt as their columns are, derived ones too", async () => {
    const options = under(
      `${DATED}, trailer: "9{count:2}{any:2}{sum:AMOUNT:6}{sum:DEBIT:6}{any:4}"`,
      "header: false\nderive: { DEBIT: { type: decimal, scale: 2, from: \"case when SIDE = 'D' then AMOUNT else 0 end\" } }",
      "{ SIDE: { type: text, width: 1 }, AMOUNT: { type: decimal, scale: 2, impliedDecimals: true, width: 5 } }",
    );
    expect((await read("D01050\nC00200\n902xx001250001050\n", options)).codes).toEqual([]);
    const { codes, message } = await read("C01050\nC00200\n902xx001250001050\n", options);
    expect(codes).toEqual(["hash-mismatch"]);
    expect(message).toContain("gives DEBIT a total of 10.50, but its values add up to 0.00");
  });

  it("cannot have a total that needs a lookup", () => {
    const settings = "lookups: { fx: { entity: FX, on: { ID: ID } } }\nderive: { V: { type: integer, from: fx.RATE } }";
    expect(() => under('trailer: "T{sum:V}"', settings)).toThrow("needs a lookup");
  });
});

describe("a date from a column", () => {
  const columns = "{ ID: text, AT: timestamp }";
  const options = under(`${UNDATED}, date: { column: AT }`, "", columns);
  const body = "ID,AT\n1,2026-03-04 23:00\n2,2026-03-05 01:00\n3,\n4,never\n5,2026-03-01 00:00\n";

  it("is the greatest valid value", async () => {
    expect(await read(body, options)).toMatchObject({ codes: [], manifest: { date: "2026-03-05" } });
  });

  it.each([
    ["ID,AT\n", "it has no rows"],
    ["ID,AT\n1,\n", "it is empty in every row"],
    ["ID,AT\n1,never\n", "no row has a valid one"],
    ["ID,WHEN\n1,2026-03-04\n", "no AT"],
  ])("says why %j has none", async (file, why) => {
    expect(await read(file, options)).toMatchObject({
      message: expect.stringContaining(why),
      cutShort: expect.any(String),
    });
  });

  it("must agree with the name, but not with an export's manifest", async () => {
    const dated = under(`${DATED}, date: { column: AT }`, "", columns);
    expect((await read(body, dated)).problems).toMatchObject([{ code: "manifest-invalid", line: 3 }]);
    expect((await read(`PET|20260309|5|\n${body}`, options)).codes).toEqual([]);
  });
});
