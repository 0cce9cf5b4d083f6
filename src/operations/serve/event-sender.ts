// Sends events as files are decided, by `serve` or by any other command.
import { faultOf } from "../../intake/fault.js";
import { sendEvents } from "../events.js";
import { repeat } from "./repeat.js";
import { noteFaults, type Service } from "./service.js";

const LOOK_EVERY_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

export const eventSender: Service = async (serving) => {
  const stopping = new AbortController();
  let pause = LOOK_EVERY_MS;
  const sending = repeat(async () => {
    const { home, specs } = serving.current();
    const faults = await sendEvents(home, specs, stopping.signal).catch((error) => [
      faultOf(error, "Events could not be read"),
    ]);
    noteFaults(serving, "events", faults);
    // The longer the hook has been down, the less often it is tried.
    return (pause = faults.length > 0 ? Math.min(pause * 1.5, LONGEST_PAUSE_MS) : LOOK_EVERY_MS);
  });
  return () => {
    stopping.abort();
    return sending.stop();
  };
};
