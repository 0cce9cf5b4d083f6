// Servers and drivers echo what they were sent. Their words pass through here before they are shown or stored.
import { messageOf } from "../values/errors.js";

const hidden = new Set<string>();

/** From now on, this process hides the secret in every form in which it may have been sent. */
export function hideSecret(secret: string, user = ""): void {
  const base64 = (text: string) => Buffer.from(text).toString("base64").replace(/=+$/, "");
  const formEncoded = new URLSearchParams({ s: secret }).toString().slice(2);
  const forms = [secret, encodeURIComponent(secret), formEncoded, JSON.stringify(secret).slice(1, -1)];
  const logins = [`${user}:${secret}`, `\0${user}\0${secret}`];
  if (secret) for (const form of [...forms, ...[secret, ...logins].map(base64)]) hidden.add(form);
}

export function withoutSecrets(text: string): string {
  const longestFirst = [...hidden].sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, form) => rest.replaceAll(form, "***"), text);
}

export function safeMessage(error: unknown): string {
  return withoutSecrets(messageOf(error));
}
