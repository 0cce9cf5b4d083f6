// Makes each form act once. A second submit, by a double click or a resend, is led to the first one's result.
import { createHash } from "node:crypto";
import type { Request, RequestHandler, Response } from "express";

const MOST_REMEMBERED = 1000;

/** Does what a form asks, and returns the path of the page that shows the result. */
export type Action = (request: Request, response: Response) => string | Promise<string>;

export type Forms = ReturnType<typeof trackForms>;

export function trackForms() {
  const results = new Map<string, Promise<string>>();
  let acted = 0;

  return {
    /**
     * Goes into every form's token. It moves on with each action, so the same request from a page that was drawn afterwards
     * is a new one. It is not random, because a live page would then differ at every refresh.
     */
    serial: () => acted,

    once(action: Action): RequestHandler {
      return async (request, response) => {
        const key = keyOf(request, response);
        if (!results.has(key)) {
          acted++;
          const result = (async () => action(request, response))();
          results.set(key, result);
          // A form that was refused has done nothing, and may be sent again.
          result.catch(() => results.delete(key));
          if (results.size > MOST_REMEMBERED) results.delete(results.keys().next().value!);
        }
        response.redirect(303, await results.get(key)!);
      };
    },
  };
}

/** The fields include the token. */
function keyOf({ path, body }: Request, response: Response): string {
  return createHash("sha256")
    .update(JSON.stringify([path, body, response.locals.uploadDigests]))
    .digest("hex");
}
