// Holds docs/reference equal to the commands and settings that the gateway accepts.
import { expect, test } from "vitest";
import * as z from "zod";
import { createProgram } from "../../src/cli/program.js";
import { entitySchema } from "../../src/spec/entity/schema.js";
import { jobSchema } from "../../src/spec/jobs/schema.js";
import { settingsSchema } from "../../src/spec/settings-schema.js";
import { commandReference, settingReference } from "./reference.js";

const REMAKE = "npx vitest run test/docs/reference -u";
const VALUES = `[How values are read](../settings.md#how-values-are-read) says how to write a duration, a size or a list.
A nested setting that is marked as required is needed only if you give the setting that holds it.`;

test.each([
  {
    page: "commands",
    opening: `# Command reference

This page lists every command, as \`--help\` does. [Commands](../commands.md) explains which to use, the exit status and
the JSON output. These options may come before or after any command:`,
    body: () => commandReference(createProgram()),
  },
  {
    page: "spec",
    opening: `# Spec reference

This page lists every setting of a spec. [Specs](../specs.md) explains how to write one.
${VALUES}`,
    body: () => settingReference(entitySchema.shape),
  },
  {
    page: "job",
    opening: `# Job reference

This page lists every setting of a file in \`spec/jobs/\`. [Jobs](../jobs.md) explains how to write one.
${VALUES}`,
    body: () => settingReference(jobSchema.shape),
  },
  {
    page: "settings",
    opening: `# Settings reference

This page lists every setting of \`gateway.yaml\`. [Settings](../settings.md) has examples.
${VALUES}`,
    body: () => settingReference(settingsSchema.shape),
  },
])("docs/reference/$page.md is current", async ({ page, opening, body }) => {
  const text = [`<!-- Generated from src/. Do not edit; run: ${REMAKE} -->`, opening, ...body()].join("\n\n");
  await expect(`${text}\n`).toMatchFileSnapshot(`../../docs/reference/${page}.md`, `To remake the page: ${REMAKE}`);
});

test("a setting without a description is refused", () => {
  expect(() => settingReference({ web: z.object({ port: z.int() }).describe("The page.") })).toThrow(/web\.port/);
});
