import { entities } from "../scenarios.js";
import type { Setup } from "./model.js";
import type { Dice } from "./sender.js";

const SEQUENCES = ["none", "daily", "running", "any", "arrival"] as const;
const PACKINGS = ["single", "counted", "folder"] as const;
const BUNDLES = ["none", "zip", "lines"] as const;

/** Any 45 setups in a row have every sequence with every packing and every kind of bundle. */
export function setupAt(index: number, dice: Dice): Setup {
  const lenient = entities.map((entity) => ({ ...entity, sources: null, maxRejects: entity.maxRejects && 9 }));
  return {
    sequence: SEQUENCES[index % 5],
    bundle: BUNDLES[index % 3],
    packing: PACKINGS[(index + Math.floor(index / 3)) % 3],
    hasChecksum: dice.oneIn(3),
    parent: dice.draw(lenient),
    // A keyed append would refuse a row because its parent has changed.
    child: dice.draw(lenient.filter(({ mode, keyed }) => mode !== "append" || !keyed)),
  };
}
