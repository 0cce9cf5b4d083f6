import type { Home } from "../home/home.js";
import { postJson } from "../http/hook.js";
import type { Message } from "./message.js";

export function sendWebhook(home: Home, { text, alerts }: Message): Promise<void> {
  // Chat services take angle brackets for links and mentions, and a file's name is a sender's text.
  return postJson(home, home.settings.alerts.webhook!, {
    text: text.replaceAll("<", "‹").replaceAll(">", "›"),
    alerts,
  });
}
