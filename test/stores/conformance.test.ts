// Every kind of store is held to the same promises.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { openHome } from "../../src/home/home.js";
import { withStore } from "../../src/stores/open.js";
import { PathRefused, type Store } from "../../src/stores/store.js";
import { makeHome } from "../support/home.js";
import { propertyRuns } from "../support/property.js";
import { connect, onEachStore, useServers, type Far } from "../support/stores.js";

const NAMES = ["a b.txt", "1+1=2&3.txt", "100%25.txt", "żółć #1?.txt", `it's "(x)"*!.txt`, "<a>;$HOME~.txt"];

onEachStore(useServers(), (makeFar, kind) => {
  function opened(use: (store: Store, far: Far, local: ReturnType<typeof makeHome>) => Promise<void>) {
    const [far, local] = [makeFar(), makeHome()];
    connect(local, far.connection());
    far.giveLogin(local);
    vi.stubEnv("GATEWAY_KEY_FILE", local.env.GATEWAY_KEY_FILE);
    const home = openHome(local.dir);
    return withStore(home, home.settings.stores.get("far")!, (store) => use(store, far, local));
  }
  const listed = async (store: Store, name: string, folder = "out") => (await store.list(folder)).files.get(name)!;

  test("a listing has the files and folders that lie directly in a folder", () =>
    opened(async (store, far) => {
      for (const path of ["out/a.txt", "out/_SUCCESS", "out/dt=1/b.txt", "outside/c.txt"])
        await far.write(path, path.includes("_") ? "" : "12345");
      const { files, folders } = await store.list("out");
      expect([...files.keys()].sort()).toEqual(["_SUCCESS", "a.txt"]);
      expect(folders).toEqual(["dt=1"]);
      expect(files.get("a.txt")).toMatchObject({ path: "out/a.txt", size: 5 });
      expect(files.get("_SUCCESS")).toMatchObject({ size: 0 });
      expect((await store.list(".")).folders.sort()).toEqual(["out", "outside"]);
    }));

  test("a listing of 2,500 files misses none", () =>
    opened(async (store, far) => {
      const names = Array.from({ length: 2500 }, (_, at) => `${at}.txt`);
      for (let at = 0; at < names.length; at += 25)
        await Promise.all(names.slice(at, at + 25).map((name) => far.write(`out/${name}`, "")));
      expect([...(await store.list("out")).files.keys()].sort()).toEqual(names.sort());
    }));

  test.each([0, 1, 258_048, 258_049, 17_000_000])("%i bytes are put and fetched unchanged", (size) =>
    opened(async (store, far, local) => {
      const bytes = randomBytes(size);
      await store.put(local.write("up", bytes), "new/deep/file");
      expect(await far.paths()).toEqual(["new/deep/file"]);
      expect((await far.read("new/deep/file")).equals(bytes)).toBe(true);
      const file = await listed(store, "file", "new/deep");
      expect(await store.fetch(file, local.path("down"))).toBe(true);
      expect(readFileSync(local.path("down")).equals(bytes)).toBe(true);
      expect(await store.move(file, "done/file")).toBe(true);
      expect((await far.read("done/file")).equals(bytes)).toBe(true);
    }),
  );

  test("a file that has changed or gone since its listing is neither fetched, moved nor removed", () =>
    opened(async (store, far, local) => {
      await Promise.all([far.write("out/changed", "old"), far.write("out/gone", "old")]);
      const before = [...(await store.list("out")).files.values()];
      await Promise.all([far.write("out/changed", "newer"), far.remove("out/gone")]);
      for (const file of before) {
        expect(await store.fetch(file, local.path("down"))).toBe(false);
        expect(await store.move(file, "done/file")).toBe(false);
        expect(await store.remove(file)).toBe(false);
      }
      expect(await far.paths()).toEqual(["out/changed"]);
      expect(String(await far.read("out/changed"))).toBe("newer");
    }));

  test.skipIf(kind === "s3")("a refused path leaves the store usable, and nothing behind", () =>
    opened(async (store, far, local) => {
      await far.write("out/folder/a", "a");
      await expect(store.list("nowhere")).rejects.toMatchObject({ isMissing: true });
      await expect(store.put(local.write("up", "b"), "out/folder")).rejects.toThrow(PathRefused);
      await store.removeEmptyFolder("out/folder");
      expect(await far.paths()).toEqual(["out/folder/a"]);
    }),
  );

  test("any run of puts, moves and removals, under awkward names, leaves what a plain map would hold", () =>
    opened(async (store, far, local) => {
      const model = new Map<string, string>();
      const name = fc.constantFrom(...NAMES);
      const step = fc.record({ verb: fc.constantFrom("put", "move", "remove"), name, to: name, text: fc.string() });
      const property = fc.asyncProperty(step, async ({ verb, name, to, text }) => {
        if (verb === "put" || !model.has(name)) {
          await store.put(local.write("up", text), `out/${name}`);
          model.set(name, text);
        } else if (verb === "remove" || to === name) {
          expect(await store.remove(await listed(store, name))).toBe(true);
          model.delete(name);
        } else {
          expect(await store.move(await listed(store, name), `out/${to}`)).toBe(true);
          model.set(to, model.get(name)!).delete(name);
        }
        const held = new Map<string, string>();
        for (const [each, file] of (await store.list("out")).files) {
          expect(await store.fetch(file, local.path("down"))).toBe(true);
          held.set(each, readFileSync(local.path("down"), "utf8"));
        }
        expect(held).toEqual(model);
        expect(await far.paths()).toEqual([...model.keys()].map((each) => `out/${each}`).sort());
      });
      await fc.assert(property, propertyRuns(40));
    }));
});
