// A caller of the API. Every answer that it gets is held to schema/openapi.json.
import { expect } from "vitest";
import * as z from "zod";
import description from "../../schema/openapi.json" with { type: "json" };
import type { TestHome } from "../support/home.js";

export const operations = Object.entries(description.paths).flatMap(([path, methods]) =>
  Object.entries<any>(methods).map(([method, { responses }]) => ({ method: method.toUpperCase(), path, responses })),
);

function checkAgainstDescription(method: string, path: string, status: number, body: unknown): void {
  const fits = (template: string) => new RegExp(`^${template.replace(/\{\w+\}/, ".+")}$`).test(path);
  const operation = operations.find((each) => each.method === method && fits(each.path));
  if (!operation) return;
  expect(Object.keys(operation.responses), `${method} ${path}: ${JSON.stringify(body)}`).toContain(`${status}`);
  const schema = { ...operation.responses[status].content["application/json"].schema };
  const text = JSON.stringify({ ...schema, $defs: description.components.schemas });
  z.fromJSONSchema(JSON.parse(text.replaceAll("#/components/schemas/", "#/$defs/"))).parse(body);
}

export function addToken(home: TestHome, name: string, role: string, entities?: string): string {
  const added = home.gateway("tokens", "add", name, "--role", role, ...(entities ? ["--entities", entities] : []));
  expect(added.status, added.stderr).toBe(0);
  return added.json[0].token;
}

export function caller(url: string, token?: string) {
  /** All that it has been told. */
  const heard: string[] = [];

  async function send(method: string, path: string, init: RequestInit = {}) {
    const headers = { ...(token && { authorization: `Bearer ${token}` }), ...init.headers };
    const answer = await fetch(url + path, { ...init, method, headers, redirect: "manual" });
    const text = await answer.text();
    heard.push(text);
    const body = JSON.parse(text);
    checkAgainstDescription(method, path, answer.status, body);
    return { code: answer.status, headers: answer.headers, body };
  }

  return {
    send,
    heard: () => heard.join("\n"),
    forget: () => void heard.splice(0),
    put: (name: string, body: RequestInit["body"]) => send("PUT", `/api/files/${name}`, { body, duplex: "half" }),
    file: (id: number | string) => send("GET", `/api/files/${id}`),
    feeds: () => send("GET", "/api/feeds"),
  };
}
