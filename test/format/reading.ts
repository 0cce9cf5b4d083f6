// Reads a file as the judge does, and keeps what a test wants to look at.
import { createHash } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import type { Extract, ReadSettings } from "../../src/format/extract.js";
import { identify } from "../../src/format/identify.js";
import { openRecords } from "../../src/format/records.js";
import { fieldText } from "../../src/format/text/fields.js";
import type { Specs } from "../../src/spec/entity-spec.js";
import { DEFAULT_LIMITS, type Limits } from "../../src/spec/limits.js";
import { readSpecFile } from "../../src/spec/read-specs.js";
import type { Problem } from "../../src/values/problem.js";

/** Shared by the test files of one worker, which run one after another. */
export const folder = mkdtempSync(join(inject("scratch"), "format-"));

export const SECRET = "open sesame";
export const settingsWith = (limits: Partial<Limits> = {}): ReadSettings => ({
  limits: { ...DEFAULT_LIMITS, ...limits },
  signingKey: () => SECRET,
});

export function save(name: string, content: string | Uint8Array): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** A spec for the entity PET, with more settings if any. */
export function petSpec(settings = "", columns = "{ ID: text, NAME: text }") {
  const spec = readSpecFile(save("pet.yaml", `entity: PET\nmode: append\ncolumns: ${columns}\n${settings}`));
  return { ...spec, file: "spec/pet.yaml" };
}

export const specsOf = (spec: ReturnType<typeof petSpec>): Specs => ({
  entities: new Map([[spec.entity, spec]]),
  broken: [],
});

export const sha256 = (body: string | Uint8Array): string => createHash("sha256").update(body).digest("hex");

export interface ReadOptions {
  spec?: ReturnType<typeof petSpec>;
  name?: string;
  sidecar?: string;
  limits?: Partial<Limits>;
  /** What the gateway knows of the file and its feed. */
  known?: Partial<Extract>;
}

const plainSpec = petSpec();

/** `rows` are in the spec's column order. `problems` are the file's, and `malformed` its records'. */
export async function read(content: string | Uint8Array, options: ReadOptions = {}) {
  const { spec = plainSpec, name = "pets.txt", sidecar } = options;
  const settings = settingsWith(options.limits);
  const sidecarPath = sidecar === undefined ? undefined : save("control", sidecar);
  const identified = await identify({ path: save("data", content), name, sidecarPath }, specsOf(spec), settings);
  const rows: (string | null)[][] = [];
  const lines: number[] = [];
  const malformed: Problem[] = [];
  const summary = ({ problems, cutShort }: { problems: Problem[]; cutShort: string | null }) => {
    const codes = problems.map(({ code }) => code);
    return { rows, lines, malformed, problems, codes, message: problems[0]?.message, cutShort };
  };
  if (!identified.extract) return { ...summary(identified), manifest: identified.manifest, bodyDigest: null };

  const records = await openRecords({ ...identified.extract, ...options.known }, settings);
  for await (const batch of records.batches) {
    batch.lines.forEach((line, record) => {
      lines.push(line);
      rows.push(records.header!.fieldOf.map((field) => (field < 0 ? null : fieldText(batch, record, field))));
    });
    for (const found of batch.malformed) malformed.push(found);
  }
  const ending = await records.finish();
  return { ...summary(ending), manifest: identified.extract.manifest, bodyDigest: ending.bodyDigest, ending };
}
