// A sender with three days of deliveries. Their files come in any order, with resends and corrections among them.
import fc from "fast-check";
import { rowsOf } from "../scenarios.js";
import { RUN } from "./commands.js";
import { type Delivery, loadedIn, type Part, pass, type Role, ROLES, type Setup, sharesOf, slotOf } from "./model.js";
import { type Files, filesOf, filesOfPart, hasTwinParts, markerOf, takesFullFiles } from "./spelling.js";
import type { World } from "./world.js";

export type Dice = ReturnType<typeof makeDice>;

export function makeDice(seed: number) {
  const draw = <T>(from: fc.Arbitrary<T>) =>
    fc.sample(fc.noBias(from), { seed: (seed = (seed * 48_271 + 1) % (2 ** 31 - 1)), numRuns: 1 })[0];
  const below = (count: number) => draw(fc.nat(count * 1000)) % count;
  return {
    draw,
    below,
    oneIn: (odds: number) => below(odds) === 0,
    oneOf: <T>(from: readonly T[]) => from[below(from.length || 1)],
  };
}

const DAYS = 3;

type Place = Omit<Delivery, "parts">;

function placesOf(setup: Setup, dice: Dice): Place[] {
  const { sequence } = setup;
  const places: Place[] = [];
  for (let day = 1, number = 10; day <= DAYS; day++) {
    const isFull = takesFullFiles(setup) && dice.oneIn(2);
    if (isFull) places.push({ feed: "parent", day, number: sequence === "none" ? null : 0, isFull });
    const count = sequence === "none" ? +!isFull : 1 + dice.below(3);
    for (let at = 1; at <= count; at++) {
      const numbers = { none: null, arrival: null, daily: at, running: ++number, any: at * 3 };
      places.push({ feed: "parent", day, number: numbers[sequence] });
    }
    if (setup.bundle === "none") places.push({ feed: "child", day, number: null });
  }
  return places;
}

export function makeSender(world: World, dice: Dice) {
  const { model } = world;
  const { setup } = model;
  const isInParts = ({ feed }: Place) => feed === "parent" && setup.packing !== "single";
  // A checksum may come apart from its file only where a long stall keeps either from being taken alone.
  const waitsForChecksums = setup.hasChecksum && setup.packing !== "folder" && dice.oneIn(2);
  let stamps = 0;

  function rowsFor({ feed, isFull }: Place, role: Role): Part["rows"][Role] {
    if (!sharesOf(setup, feed).includes(role)) return [];
    const rows = dice.draw(rowsOf(isFull ? { ...setup[role], mode: "snapshot" } : setup[role]));
    const named = role === "child" && setup.parent.keyed ? rows.map((row) => ({ ...row, name: null })) : rows;
    return setup[role].keyed ? named : named.map((row) => ({ ...row, stamp: ++stamps }));
  }

  function deliveryFor(place: Place): Delivery {
    const count = !isInParts(place) ? 1 : setup.packing === "folder" ? 2 + dice.below(2) : 1 + dice.below(3);
    const maySpoil = !waitsForChecksums && (setup.hasChecksum || setup.bundle === "zip");
    const parts: Part[] = Array.from({ length: count }, (_, at) => ({
      number: setup.packing === "folder" ? at * 2 : at + 1,
      rows: { parent: [], child: [] },
      isSpoilt: maySpoil && dice.oneIn(12 * count),
    }));
    for (const role of ROLES) for (const row of rowsFor(place, role)) dice.oneOf(parts).rows[role].push(row);
    return hasTwinParts(setup, { ...place, parts }) ? deliveryFor(place) : { ...place, parts };
  }

  /** The files that may come in different passes. A marker comes after all the others. */
  function piecesOf(delivery: Delivery): Files[] {
    const parts = delivery.parts.map((part) => filesOfPart(setup, delivery, part));
    const pieces = waitsForChecksums
      ? parts.flatMap(Object.entries).map(([name, content]) => ({ [name]: content }))
      : parts;
    const marker = markerOf(setup, delivery);
    return [
      ...dice.draw(fc.shuffledSubarray(pieces, { minLength: pieces.length })),
      ...(Object.keys(marker).length ? [marker] : []),
    ];
  }

  const unsent = placesOf(setup, dice)
    .map((place, at) => ({ delivery: deliveryFor(place), due: at + (dice.oneIn(3) ? dice.below(5) : 0) }))
    .sort((a, b) => a.due - b.due)
    .map(({ delivery }) => ({ delivery, pieces: piecesOf(delivery), come: {} as Files }));
  const sent: Delivery[] = [];
  const isNamesake = (a: Place, b: Place) => a.feed === b.feed && slotOf(a) === slotOf(b);
  const isAwaited = (place: Place) => loadedIn(model, place.feed).every((other) => slotOf(other) < slotOf(place));
  const begun = () => unsent.filter(({ come }) => Object.keys(come).length > 0);

  async function deliver(files: Files, whole: Delivery[], stall = waitsForChecksums ? "1h" : "0s"): Promise<void> {
    // A checksum alone says nothing of a delivery.
    const hasData = ({ come }: (typeof unsent)[0]) => Object.keys(come).some((name) => !name.endsWith(".md5"));
    model.incomplete = begun()
      .filter(hasData)
      .map(({ delivery }) => delivery);
    world.setStall(stall);
    world.drop(files, Object.assign({}, ...begun().map(({ come }) => come)));
    sent.push(...whole);
    pass(model, whole);
    await world.give(RUN);
  }

  return {
    isDone: () => unsent.length === 0,

    /** Some files of the next few deliveries, and a pass. */
    async sendMore(): Promise<void> {
      const [files, whole, touched]: [Files, Delivery[], Delivery[]] = [{}, [], []];
      for (const next of unsent.slice(0, 1 + dice.below(4))) {
        if (touched.some((other) => isNamesake(other, next.delivery))) continue;
        touched.push(next.delivery);
        const pieces = next.pieces.splice(0, dice.oneIn(3) ? 1 + dice.below(next.pieces.length) : Infinity);
        for (const to of [files, next.come]) Object.assign(to, ...pieces);
        if (next.pieces.length === 0) whole.push(unsent.splice(unsent.indexOf(next), 1)[0].delivery);
      }
      await deliver(files, whole);
    },

    /** The same delivery again, another for its place, or one with a single share changed. False if it cannot. */
    async resend(): Promise<boolean> {
      const stuck = model.arrivals.find(({ status }, at) => status === "quarantined" && isAwaited(sent[at]));
      const old = stuck ? sent[model.arrivals.indexOf(stuck)] : dice.oneIn(2) ? sent.at(-1) : dice.oneOf(sent);
      if (!old || begun().some(({ delivery }) => isNamesake(delivery, old))) return false;
      const sameParents = old.parts.map((part) => ({ ...part, rows: { ...part.rows, child: rowsFor(old, "child") } }));
      const delivery = dice.oneOf([old, deliveryFor(old), deliveryFor(old), { ...old, parts: sameParents }]);
      if (hasTwinParts(setup, delivery)) return false;
      await deliver(filesOf(setup, delivery), [delivery]);
      return true;
    },

    /** One part alone, corrected or late, which joins the others of the last delivery for its place. */
    async sendPart(): Promise<boolean> {
      const standing = model.arrivals.filter(({ status }) => ["loaded", "quarantined", "held"].includes(status));
      const place = dice.oneOf(standing.filter(isInParts));
      if (!place || setup.sequence === "arrival" || (waitsForChecksums && begun().length > 0)) return false;
      const { feed, day, number, parts } = standing.findLast((other) => isNamesake(other, place))!;
      const at = setup.packing === "folder" ? dice.below(4) : dice.oneOf(parts).number;
      const part = {
        number: at,
        rows: { parent: rowsFor(place, "parent").slice(0, 2), child: rowsFor(place, "child").slice(0, 2) },
      };
      const joined = [...parts.filter((other) => other.number !== at), part].sort((a, b) => a.number - b.number);
      const delivery = { feed, day, number, parts: joined };
      if (hasTwinParts(setup, delivery)) return false;
      await deliver(filesOfPart(setup, delivery, part), [delivery], "0s");
      return true;
    },
  };
}
