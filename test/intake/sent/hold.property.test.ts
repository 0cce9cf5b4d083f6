// Whatever the order in which a delivery's files are sent, nothing is decided before the last, and then all of it loads.
import { createHash, randomUUID } from "node:crypto";
import fc from "fast-check";
import { expect, it } from "vitest";
import { deliveryByKey } from "../../../src/control/joined-files.js";
import { openHome } from "../../../src/home/home.js";
import { loadSent } from "../../../src/operations/api/load-sent.js";
import { rows } from "../../support/delivery-specs.js";
import { makeHome } from "../../support/home.js";
import { propertyRuns } from "../../support/property.js";

const digest = (kind: string, text: string) => createHash(kind).update(text).digest("hex");

const shapes = fc.record({
  parts: fc.integer({ min: 0, max: 3 }),
  sidecar: fc.boolean(),
  checksum: fc.boolean(),
  done: fc.boolean(),
});

function deliveryOf({ parts, sidecar, checksum, done }: typeof shapes extends fc.Arbitrary<infer T> ? T : never) {
  const manifest = [
    `name: "item-{date}${parts ? "-{part}of{parts}" : ""}.csv"`,
    sidecar && 'sidecar: "{name}.ctl"',
    checksum && 'checksum: "{name}.md5"',
    done && 'done: "item-{date}.done"',
  ];
  const files: [name: string, content: string][] = done ? [["item-20261201.done", ""]] : [];
  for (let part = 1; part <= Math.max(parts, 1); part++) {
    const [name, data] = [`item-20261201${parts ? `-${part}of${parts}` : ""}.csv`, rows(`${part},a`)];
    files.push([name, data]);
    if (sidecar) files.push([`${name}.ctl`, `ITEM|20261201|1|${digest("sha256", data)}\n`]);
    if (checksum) files.push([`${name}.md5`, digest("md5", data)]);
  }
  const spec = `entity: ITEM\nmode: snapshot\nkey: [ID]\ncolumns: { ID: integer, V: text }\nmanifest: { ${manifest.filter(Boolean).join(", ")} }`;
  return { spec, files, count: Math.max(parts, 1) };
}

it("loads a delivery once, whole, with its last file", { timeout: 180_000 }, async () => {
  const sendings = shapes.map(deliveryOf).chain(({ files, ...rest }) => {
    const shuffled = fc.shuffledSubarray(files, { minLength: files.length });
    return shuffled.map((inOrder) => ({ ...rest, files: inOrder }));
  });
  const property = fc.asyncProperty(sendings, async ({ spec, files, count }) => {
    const made = makeHome({ "spec/item.yaml": spec });
    const home = openHome(made.dir);
    const keys: string[] = [];
    const records = () => keys.map((key) => deliveryByKey(home, key));
    for (const [name, content] of files) {
      expect(records().map((record) => record?.status)).toEqual(keys.map(() => "held"));
      keys.push(randomUUID());
      const token = { name: "ours", entities: ["ITEM"] };
      const sent = { name, path: made.write("upload", content), key: keys.at(-1)!, token };
      expect(await loadSent(home, sent, { onFile() {} })).toEqual([]);
    }
    const [{ id }] = records() as [{ id: number }];
    expect(records()).toMatchObject(keys.map(() => ({ id, status: "loaded", counts: { inserted: count } })));
    expect(made.list("data/held")).toEqual([]);
  });
  await fc.assert(property, propertyRuns(25));
});
