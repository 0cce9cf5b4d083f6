import type { Command } from "commander";
import { visible } from "../../values/visible.js";
import { homeOf, wantsJson } from "../context.js";
import { EXIT, raiseExit } from "../exit-status.js";
import { paint, print, printJson } from "../output.js";

const COLOURS = { ok: "green", warning: "yellow", failed: "red" } as const;

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("check the whole set-up, and say how to fix each problem")
    .option("--send-test", "also send a test alert by each channel")
    .action(async (options: { sendTest?: boolean }, command: Command) => {
      const { doctor } = await import("../../operations/doctor/doctor.js");
      for (const finding of await doctor(await homeOf(command), options)) {
        const { status, check, kind, message } = finding;
        if (status === "failed") raiseExit(kind === "usage" ? EXIT.usage : EXIT.fault);
        const lines = `${check}: ${message}`.split("\n").map(visible);
        if (wantsJson(command)) printJson(finding);
        else print(`${paint(COLOURS[status], status.padEnd(7))}  ${lines.join("\n         ")}`);
      }
    });
}
