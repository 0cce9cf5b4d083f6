import type { Command } from "commander";
import { visible } from "../../values/visible.js";
import { plural } from "../../values/words.js";
import { wholeNumber } from "../arguments.js";
import { examples, homeOf, wantsJson, whoIsAsking } from "../context.js";
import { paint, print, printJson } from "../output.js";

const operations = () => import("../../operations/alerts/alerts.js");

export function addAlertsCommands(program: Command): void {
  const alerts = program.command("alerts").description("list alerts, and acknowledge them");

  alerts
    .command("list", { isDefault: true })
    .description("list the alerts that nobody has acknowledged")
    .addHelpText("after", "\nAn alert whose cause has ended is marked as over.")
    .option("--all", "include acknowledged alerts")
    .option("--last <count>", "how many alerts to list", wholeNumber, 100)
    .action(async (options: { all?: boolean; last: number }, command: Command) => {
      const found = (await operations()).listAlerts(await homeOf(command), options).reverse();
      if (wantsJson(command)) return found.forEach(printJson);
      if (found.length === 0) print("No alerts.");
      for (const { id, kind, raisedAt, text, acknowledgedBy, over } of found) {
        const about = [
          `alert ${id}`,
          raisedAt,
          over && "now over",
          acknowledgedBy && `acknowledged by ${visible(acknowledgedBy)}`,
        ];
        print(`${paint("bold", kind)}  ${paint("dim", `(${about.filter(Boolean).join(", ")})`)}`);
        for (const line of text.split("\n")) print(`  ${visible(line)}`);
      }
    });

  alerts
    .command("ack")
    .description("acknowledge an alert")
    .argument("<id>", "the alert's id, or all", (id) => (id === "all" ? id : wholeNumber(id)))
    .addHelpText("after", examples("gateway alerts ack 12", "gateway alerts ack all"))
    .action(async (id: number | "all", _, command: Command) => {
      const acknowledged = (await operations()).acknowledge(await homeOf(command), id, whoIsAsking());
      if (wantsJson(command)) printJson({ acknowledged });
      else print(`${plural(acknowledged, "alert")} acknowledged.`);
    });
}
