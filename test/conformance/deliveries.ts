// What the tests of numbered files, parts and bundles have in common.
import { zipSync, strToU8 } from "fflate";
import { expect } from "vitest";
import type { Target } from "../support/targets.js";
import { homeOn } from "./support.js";

export const text = (...lines: string[]) => lines.map((line) => `${line}\n`).join("");

export const zipOf = (members: Record<string, string>) =>
  zipSync(Object.fromEntries(Object.entries(members).map(([name, content]) => [name, strToU8(content)])), {
    mtime: "2024-03-01",
  });

/** A home that takes files at once, unless `stall` says otherwise. */
export async function deliveryHome(target: Target, specs: Record<string, string>, stall = "0s") {
  const files = Object.fromEntries(Object.entries(specs).map(([name, spec]) => [`spec/${name}.yaml`, spec]));
  const home = await homeOn(target, files);
  const setStall = (wait: string) => home.write("gateway.yaml", `${home.yaml}\nsettle: 0s\nstall: ${wait}\n`);
  setStall(stall);

  /** A command that must not end in a fault. */
  function ok(...words: string[]) {
    const result = home.gateway(...words);
    expect(result.status, `${words.join(" ")}: ${result.stderr}`).toBeLessThan(2);
    return result.json;
  }

  return {
    ...home,
    ok,
    setStall,
    /** Drops files in the inbox, and makes a pass. */
    send(dropped: Record<string, string | Uint8Array> = {}) {
      for (const [name, content] of Object.entries(dropped)) home.write(`inbox/${name}`, content);
      return ok("run");
    },
    /** Each row as its cells with a space between. */
    cells: async (statement: string) =>
      (await home.rows(statement)).map((row) => row.map((cell) => cell ?? "-").join(" ")),
    /** The tables agree with the archive, and a rebuild changes no version. */
    async expectSound(entity: string, versions: string) {
      expect(ok("reconcile", entity)).toMatchObject([{ status: "agrees", unchecked: [] }]);
      const before = await home.rows(versions);
      ok("rebuild", entity, "--yes");
      expect(await home.rows(versions)).toEqual(before);
    },
  };
}

/** `loaded`, or `held date-gap`, for each file. */
export const fates = (files: any[]) =>
  files.map(({ status, problems }) => [status, problems[0]?.code].filter(Boolean).join(" "));
