import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeHome } from "./support/home.js";

const ROOT = join(import.meta.dirname, "..");

/** Runs a module in a sender's project that has the package installed. */
function runAsSender(csv: string, code: string): string {
  const project = makeHome({
    "customer.yaml": "entity: CUSTOMER\nmode: append\ncolumns: { ID: integer }\n",
    "customers.csv": csv,
    "send.mjs": code,
  });
  mkdirSync(project.path("node_modules"));
  symlinkSync(ROOT, project.path("node_modules/gateway"), "junction");
  return execFileSync(process.execPath, ["send.mjs"], { cwd: project.dir, encoding: "utf8" });
}

test("the example of the docs stamps and checks a file", () => {
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/senders.md"), "utf8"))!;
  expect(runAsSender("ID\n1\n2\n", example!)).toBe("2 records are ready.\n");
  expect(runAsSender("ID\n1\ntwo\n", example!)).toMatch(/line 4.*"two"/is);
});

test("a bad file is a result, and wrong usage is an error", () => {
  const output = runAsSender(
    "ID\n1\n",
    `import { check, stamp } from "gateway";
    const { status, problems } = await check("customers.csv", { spec: "customer.yaml" });
    console.log(status, problems[0].code);
    await check("absent.csv", { home: "." }).catch(({ message }) => console.log(message));
    await stamp("customers.csv", "out", { entity: "CUSTOMER", date: "20090231" }).catch(({ message }) => console.log(message));`,
  );
  expect(output).toMatch(/^invalid manifest-missing\nThere is no file absent.csv.\n"20090231" is not a date/);
});
