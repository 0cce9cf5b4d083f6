// Holds schema/ equal to what the gateway accepts. `npx vitest run test/spec/json-schema -u` writes it anew.
import { expect, test } from "vitest";
import * as z from "zod";
import { entitySchema } from "../../src/spec/entity/schema.js";
import { jobSchema } from "../../src/spec/jobs/schema.js";
import { settingsSchema } from "../../src/spec/settings-schema.js";

const VARIABLE = { type: "string", pattern: "\\$\\{" };

/** An editor sees YAML's own types, so this allows each spelling that the reader takes. */
function forEditors(schema: z.core.$ZodType): Record<string, any> {
  const json = z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const json: Record<string, any> = jsonSchema;
      const { def } = zodSchema._zod;
      if (json.maximum === Number.MAX_SAFE_INTEGER) delete json.maximum;
      if (def.type === "map") Object.assign(json, { type: "object", additionalProperties: forEditors(def.valueType) });
    },
  });
  delete json.$schema;
  return json;
}

function loosened(_key: string, json: any): unknown {
  if (typeof json?.type !== "string" || json.enum || json.pattern) return json;
  const { description, default: fallback, ...rest } = json;
  const either = (other: unknown) => ({ description, default: fallback, anyOf: [rest, other] });
  if (json.type === "string") return { ...json, type: ["string", "number", "boolean", "null"] };
  if (json.type === "array") return either(json.items);
  return json.type === "integer" || json.type === "boolean" ? either(VARIABLE) : json;
}

test.each([
  ["entity", "A gateway spec", entitySchema],
  ["job", "A gateway job", jobSchema],
  ["settings", "gateway.yaml", settingsSchema],
])("schema/%s.schema.json is current", async (name, title, schema) => {
  const json = JSON.parse(JSON.stringify(forEditors(schema)), loosened);
  const text = JSON.stringify({ $schema: "http://json-schema.org/draft-07/schema#", title, ...json }, null, 2);
  await expect(`${text}\n`).toMatchFileSnapshot(`../../schema/${name}.schema.json`);
});
