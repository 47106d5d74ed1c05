// Calls the service, and puts whatever goes wrong into words.

import { askForKey, savedKey } from "./key.js";

export class Problem extends Error {
  constructor(message, { status = 0, errors = [] } = {}) {
    super(message);
    Object.assign(this, { status, errors });
  }
}

/** Returns the reply. Lists in `query` are joined by commas, and what is undefined is left out. */
export async function call(path, { query = {}, body, signal } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const url = given.length ? `${path}?${new URLSearchParams(given)}` : path;
  for (;;) {
    const key = savedKey();
    const headers = key ? { Authorization: `Bearer ${key}` } : {};
    // A day may have been made again, and its parts must not come from two revisions.
    const request = { method: body ? "POST" : "GET", headers, body, signal, cache: "no-cache" };
    const reply = await fetch(url, request).catch(() => {
      throw new Problem("The service did not answer. Check that it is running, and try again.");
    });
    if (reply.ok) return reply;
    if (reply.status !== 401) throw await problemOf(reply);
    if (key === savedKey() && !(await askForKey())) {
      throw new Problem("This service needs an API key. Try again to enter one.");
    }
  }
}

async function problemOf(reply) {
  // A proxy's error page is no problem document.
  const { detail, errors } = await reply.json().catch(() => ({}));
  const message = detail ?? `The service answered with status ${reply.status}. Try again soon.`;
  return new Problem(message, { status: reply.status, errors });
}

/** Work of which only the newest counts, so that a slow answer never overwrites a later one. */
export class Newest {
  #controller = new AbortController();

  /** `onBusy` hears whether work is under way. */
  constructor(onBusy) {
    this.onBusy = onBusy;
  }

  async run(work, onAnswer, onError) {
    this.#controller.abort();
    const { signal } = (this.#controller = new AbortController());
    this.onBusy(true);
    try {
      const answer = await work(signal);
      if (!signal.aborted) onAnswer(answer);
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
    if (!signal.aborted) this.onBusy(false);
  }

  cancel() {
    this.#controller.abort();
    this.onBusy(false);
  }
}
