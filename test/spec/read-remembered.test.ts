import { existsSync, readFileSync, statSync, truncateSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { readSpecsRemembering } from "../../src/spec/read-remembered.js";
import { readSpecs } from "../../src/spec/read-specs.js";
import { readSettings } from "../../src/spec/settings.js";
import { makeHome } from "../support/home.js";

const specOf = (entity: string, more = "") =>
  `entity: ${entity}\nmode: delta\nkey: [ID]\n${more}columns:\n  ID: { type: integer, references: E0 }\n`;

test("remembered specs follow every change to a spec, a sites file, the settings and the environment", () => {
  const home = makeHome({
    ...Object.fromEntries(Array.from({ length: 25 }, (_, i) => [`spec/${i}.yaml`, specOf(`E${i}`)])),
    "spec/sited.yaml": specOf("SITED", "sources: sites.csv\ncalendar: bank\n"),
    "spec/sites.csv": "source,url,creds\nA,sqlite:a.db,\n",
    "spec/due.yaml": specOf("DUE", 'due: "${SPEC_DUE}"\n'),
    "gateway.yaml": "calendars: { bank: { days: workdays } }\n",
    "data/other": "",
  });
  const cache = home.path("data/specs.cache");
  function read() {
    const settings = readSettings(home.dir);
    const specs = readSpecsRemembering(home.dir, settings);
    expect(specs).toEqual(readSpecs(home.dir, settings));
    return specs;
  }
  vi.stubEnv("SPEC_DUE", "06:00");
  expect(read().broken).toEqual([]);
  const written = statSync(cache).mtimeMs;
  read();
  expect(statSync(cache).mtimeMs).toBe(written);

  vi.stubEnv("SPEC_DUE", "07:00");
  expect(read().entities.get("DUE")!.due).toBe("07:00");
  home.write("spec/sites.csv", "source,url,creds\nB,sqlite:b.db,\n");
  expect(read().entities.get("SITED")!.sources).toEqual(["B"]);
  home.write("gateway.yaml", "");
  expect(read().broken[0]!.message).toMatch(/^spec\/sited.yaml line 5: there is no calendar named bank/);
  home.write("spec/0.yaml", "entity: E0\n");
  expect(read().entities.size).toBe(0);

  const { length } = readFileSync(cache);
  truncateSync(cache, length >> 1);
  read();
  expect(existsSync(cache) && statSync(cache).size).toBeGreaterThan(length >> 1);
  vi.unstubAllEnvs();
});
