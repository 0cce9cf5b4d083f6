import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { describe, expect, test, vi } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { entitySchema } from "../../src/spec/entity/schema.js";
import { jobSchema } from "../../src/spec/jobs/schema.js";
import { settingsSchema } from "../../src/spec/settings-schema.js";
import { readYamlText } from "../../src/spec/yaml/file.js";
import { ROOT } from "../package/support.js";
import { blocksOf, PAGES, proseOf, textOf } from "./markdown.js";

const program = createProgram();

/** What follows `gateway` wherever the page's code calls it, up to a pipe, a redirection or a comment. */
function callsIn(page: string): string[] {
  const spans = [...proseOf(page).matchAll(/`([^`]+)`/g)].map(([, span]) => span!.replaceAll("\n", " "));
  return [...spans, ...blocksOf(page).flatMap(({ text }) => text.split("\n"))]
    .map((code) => code.replace(/"[^"]*"/g, "TEXT"))
    .flatMap((code) => /(?:^\s*|[$|:&] |-u gateway )gateway ([a-z-].*?)(?: [|<>#&]|$)/.exec(code)?.[1] ?? []);
}

function mistakesIn(call: string): string[] {
  const words = call.replace(/[[\]]/g, "").split(/\s+/);
  const named = (parent: Command, word?: string) => parent.commands.find((each) => each.name() === word);
  let command = program;
  while (named(command, words[0])) command = named(command, words.shift())!;
  if (command.commands.length > 0 && /^[a-z]/.test(words[0] ?? "")) return [`${call}: no command ${words[0]}`];
  // A group's options are those of its default command.
  const options = [program, command, named(command, "list")].flatMap((each) => each?.options ?? []);
  const flags = ["--help", ...options.flatMap(({ short, long }) => [short, long])];
  return words.filter((word) => /^--?[a-z]/.test(word) && !flags.includes(word)).map((flag) => `${call}: no ${flag}`);
}

/** A block may be a part of a spec, a job or the settings, or a job's steps. Its first setting says which. */
function checkYaml(text: string, label: string): void {
  const whole = text.startsWith("- ") ? `steps:\n${text}` : text;
  const [first] = /^\w+(?=:)/m.exec(whole)!;
  const schema = [entitySchema, jobSchema, settingsSchema].find(({ shape }) => first in shape) ?? entitySchema;
  for (const [, name] of whole.matchAll(/\$\{(\w+)\}/g)) vi.stubEnv(name!, "https://example.com/");
  readYamlText(whole, label, (schema as typeof entitySchema).partial());
}

function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title!
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function resolves(page: string, link: string): boolean {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

describe.each(PAGES)("%s", (page) => {
  test("names real commands and options", () => expect(callsIn(page).flatMap(mistakesIn)).toEqual([]));

  test("has YAML that fits its schema", () => {
    for (const { language, text } of blocksOf(page))
      if (language === "yaml") expect(() => checkYaml(text, page)).not.toThrow();
  });

  test("has links that resolve", () => {
    const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link!);
    expect(links.filter((link) => !resolves(page, link))).toEqual([]);
  });
});

test("those checks catch mistakes", () => {
  expect(["lod x", "jobs runn", "load x --force", "jobs run J [--init]"].flatMap(mistakesIn)).toHaveLength(3);
  expect(() => checkYaml("web: { prot: 1 }\n", "block")).toThrow(/prot/);
  expect(() => checkYaml("- download: { link: x }\n", "block")).toThrow(/link/);
  expect(["#limits", "#limit", "docs/none.md"].filter((link) => resolves("README.md", link))).toEqual(["#limits"]);
});

test("the README lists every page of the docs", () => {
  expect(PAGES.filter((page) => page.startsWith("docs/") && !textOf("README.md").includes(`](${page})`))).toEqual([]);
});

test("docs/architecture.md names every folder of src/, and only files that are there", () => {
  const text = textOf("docs/architecture.md");
  const folders = readdirSync(join(ROOT, "src"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).filter((name) => !text.includes(`\`${name}\``))).toEqual([]);
  const paths = [...text.matchAll(/`([\w/-]+\/[\w-]+\.ts)`/g)].map(([, path]) => path!);
  expect(paths.filter((path) => !existsSync(join(ROOT, "src", path)))).toEqual([]);
});
