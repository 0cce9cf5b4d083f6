import { strToU8, zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { petSpec, read, sha256 } from "./reading.js";

const PETS = "ID,NAME\n1,Rex\n";
const zipped = (files: Record<string, string>) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));
const member = (pattern: string, manifest = 'name: "shop-{date}.zip"') => ({
  name: "shop-20260302.zip",
  spec: petSpec(`member: "${pattern}"\nmanifest: { ${manifest} }`),
});

describe("a member of a zip", () => {
  it.each([
    ["pets.txt", "pets.txt"],
    ["pets.txt", "out/2026/PETS.TXT"],
    ["pets_*.t?t", "pets_01.txt"],
    ["out/*.txt", "top/out/pets.txt"],
    ["zvířata.txt", "zvířata.txt".normalize("NFD")],
  ])("%s is found as %s, and its digest is its own", async (pattern, path) => {
    const zip = zipped({ "carpets.txt": "x", [path]: PETS, "__MACOSX/._pets.txt": "x", "out/more/a.txt": "x" });
    expect(await read(zip, member(pattern))).toMatchObject({ codes: [], lines: [2], bodyDigest: sha256(PETS) });
  });

  it("is named when it is missing or doubled", async () => {
    const missing = await read(zipped({ "toys.txt": PETS }), member("pets.txt"));
    expect(missing).toMatchObject({
      message: expect.stringContaining("no member pets.txt. It holds toys.txt"),
      cutShort: null,
    });
    const twice = zipped({ "pets.txt": PETS, "old/pets.txt": "x" });
    expect((await read(twice, member("pets.txt"))).message).toContain("fit pets.txt: pets.txt, old/pets.txt");
    expect((await read(twice, member("/pets.txt"))).codes).toEqual([]);
  });

  it("may bring the manifest line, the header or the dated name", async () => {
    const beside = (name: string, text: string) => zipped({ "a.txt": "x", [name]: text });
    const found = { codes: [], manifest: { date: "2026-03-09" } };
    expect(await read(beside("pets.txt", `PET|20260309|1|\n${PETS}`), member("pets.txt", ""))).toMatchObject(found);
    expect(await read(beside("pets.txt", `H20260309\n${PETS}`), member("pets.txt", 'header: "H{date}"'))).toMatchObject(
      found,
    );
    expect(await read(beside("p20260309", PETS), member("p*", 'name: "p{date}"'))).toMatchObject(found);
  });

  it("is not asked of an export", async () => {
    expect((await read(`PET|20260309|1|\n${PETS}`, member("pets.txt"))).codes).toEqual([]);
  });
});
