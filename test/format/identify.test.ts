import { describe, expect, test } from "vitest";
import { sidecarRole } from "../../src/format/identify.js";
import { petSpec, read, sha256, specsOf } from "./reading.js";

const BODY = "ID|NAME\n1|Rex\n";

describe("a manifest line", () => {
  test("gives a source and a range", async () => {
    const { manifest } = await read(`pet@del01|20090601..20090701|1\n${BODY}`, { spec: petSpec("sources: [DEL01]") });
    expect(manifest).toMatchObject({ entity: "PET", source: "DEL01", from: "2009-06-01", date: "2009-07-01" });
  });

  test("may be line 50, but not line 51", async () => {
    expect((await read(`${"title\n".repeat(49)}PET|20090701|1\n${BODY}`)).lines).toEqual([52]);
    expect((await read(`${"title\n".repeat(50)}PET|20090701|1\n${BODY}`)).codes).toEqual(["manifest-missing"]);
  });

  test.each([
    ["PET|20090231|1", "manifest-invalid", 'date is "20090231"'],
    ["PET|01/07/2009|1", "manifest-invalid", "YYYYMMDD"],
    ["PET|20090702..20090701|1", "manifest-invalid", "earlier date first"],
    ["PET|20090701|-1", "manifest-invalid", 'count is "-1"'],
    ["PET|20090701|", "manifest-invalid", "no count"],
    ["PET|20090701|1|d41d8cd98f00b204e9800998ecf8427e", "manifest-invalid", "64 hex digits"],
    ["PET|20090701|1|sha256:0123456789abcdef", "manifest-invalid", "hash is"],
    ["PET|20090701|1||x", "manifest-invalid", "fifth field"],
    ["PETS|20090701|1", "unknown-entity", "Did you mean PET?"],
    ["../../etc|20090701|1", "unknown-entity", "There are PET"],
    ["PET@DEL01|20090701|1", "unknown-source", "has no sources"],
    ["PET|20090701", "manifest-missing", "gateway stamp"],
  ])("%s is %s", async (line, code, words) => {
    const result = await read(`${line}\n${BODY}`);
    expect(result).toMatchObject({ codes: [code], message: expect.stringContaining(words), cutShort: null });
  });

  test("must name a listed source where there are sources", async () => {
    const spec = petSpec("sources: [DEL01]");
    expect((await read(`PET|20090701|1\n${BODY}`, { spec })).message).toContain("PET@SOURCE");
    expect((await read(`PET@DEL10|20090701|1\n${BODY}`, { spec })).message).toContain("Did you mean DEL01?");
  });
});

test.each([
  ["an empty file", "", "manifest-missing", "empty", true],
  ["half a manifest", "PET|2009", "manifest-missing", "manifest", true],
  ["a stranger with rows to come", `CAT|20090701|5\n${BODY}`, "unknown-entity", "CAT", true],
  ["a stranger that matches its hash", `CAT|20090701|0|${sha256("ID")}\nID`, "unknown-entity", "CAT", false],
  ["a web page", "\n<!DOCTYPE html>\n<html>Sign in</html>\n", "manifest-missing", "HTML page", false],
  ["a file with its size but no bytes yet", Buffer.alloc(3_000_000), "encoding", "NUL", true],
  ["UTF-16 without a mark", Buffer.from(`PET|20090701|1\n${BODY}`, "utf16le"), "encoding", "encoding: utf-16le", false],
  ["a file with no line breaks", "x".repeat(5_000_000), "limit", "limits.recordBytes", false],
])("%s is named as such", async (_, content, code, words, mayGrow) => {
  const { codes, message, cutShort } = await read(content);
  expect({ codes, mayGrow: cutShort !== null }).toEqual({ codes: [code], mayGrow });
  expect(message).toContain(words);
});

describe("a name pattern", () => {
  const spec = petSpec('sources: [DEL_01, DEL]\nmanifest: { name: "pets_{source}_*{date:dd.MM.yyyy}.txt" }');

  test.each(["pets_DEL_01_v2-01.07.2009.txt", "PETS_del_01_01.07.2009.TXT.gz"])("reads %s", async (name) => {
    expect(await read(`All pets\n\n${BODY}`, { spec, name })).toMatchObject({
      manifest: { source: "DEL_01", date: "2009-07-01", count: null, line: null },
      lines: [4],
      problems: [],
      cutShort: "its spec gives it no count",
    });
  });

  test.each([
    ["pets_DEL_31.02.2009.txt", "manifest-invalid"],
    ["pets_BOM_01.07.2009.txt", "unknown-source"],
    ["pets_DEL_01.07.2009xtxt", "manifest-missing"],
  ])("finds %s to be %s", async (name, code) => {
    expect((await read(BODY, { spec, name })).codes).toEqual([code]);
  });

  test("takes no row for a manifest, and yields to a true one", async () => {
    const three = petSpec('manifest: { name: "{date}.txt" }', "{ A: text, B: text, C: text }");
    const options = { spec: three, name: "20090701.txt" };
    expect((await read("A|B|C\nPET|20010101|1\n", options)).rows).toEqual([["PET", "20010101", "1"]]);
    expect((await read("PET|20010101|0\nA|B|C\n", options)).manifest).toMatchObject({ date: "2001-01-01" });
  });
});

describe("a control file", () => {
  const spec = petSpec('manifest: { name: "pets*", sidecar: "{name}.ctl" }');

  test("is paired with its data file by name", () => {
    expect(sidecarRole("pets.txt", specsOf(spec))).toEqual({ sidecar: "pets.txt.ctl" });
    expect(sidecarRole("pets.txt.ctl", specsOf(spec))).toEqual({ dataFile: "pets.txt" });
    expect(sidecarRole("cats.txt.ctl", specsOf(spec))).toBeNull();
  });

  test("has a hash that covers the whole data file, with its mark and titles", async () => {
    const data = `\ufeffAll pets\n${BODY}`;
    const sidecar = `PET|20090701|1|${sha256(data)}`;
    expect(await read(data, { spec, sidecar })).toMatchObject({ problems: [], rows: [["1", "Rex"]], cutShort: null });
    expect((await read(data.replace("All", "Any"), { spec, sidecar })).codes).toEqual(["hash-mismatch"]);
  });

  test("is waited for, and waits", async () => {
    expect((await read(BODY, { spec })).cutShort).toBe("pets.txt.ctl has not come");
    expect((await read("PET|20090701|1\n", { spec, name: "pets.txt.ctl" })).cutShort).toBe("pets.txt has not come");
    expect((await read(BODY, { spec, sidecar: "PET|200" })).cutShort).toContain("control file");
  });
});
