import { mostOpenedBytes } from "../../format/opening/opening.js";
import type { Home } from "../../home/home.js";
import type { PgpForm } from "../../pgp/framing.js";
import { isWhole } from "../../pgp/is-whole.js";
import type { Specs } from "../../spec/entity-spec.js";
import { sidecarOf } from "../sidecars.js";
import { isMarkedDone, type Arrival } from "./find.js";

/** Why a PGP file may still be arriving, or null. It is not opened before it is taken, so only its outline can tell. */
export async function whyPgpWaits(home: Home, specs: Specs, arrival: Arrival, form: PgpForm): Promise<string | null> {
  const { limits } = home.settings;
  const { name, file, sidecar, companions: { checksum } = {} } = arrival;
  if (file.size > limits.fileBytes) return null;
  const awaited = (!sidecar && sidecarOf(name, specs)) || (checksum && !checksum.file && checksum.name);
  if (awaited) return `${awaited} has not come`;
  if (isMarkedDone(arrival)) return null;
  return (await isWhole(file.path, form, mostOpenedBytes(file.size, limits))) ? null : "its PGP data has no end";
}
