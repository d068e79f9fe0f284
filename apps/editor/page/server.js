// Requests. The page's own address holds the token, so theirs are relative.

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 when there was no answer
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const NOT_FOUND = 404;
export const CONFLICT = 409;
const NO_ANSWER =
  "cornu edit does not answer. To get unsaved edits back, " +
  `repeat its command with --port ${location.port} and open the new address.`;

/**
 * @param {string} route
 * @param {object} request
 */
export async function send(route, request) {
  const response = await fetch(route, { method: "POST", body: JSON.stringify(request) }).catch(
    () => Promise.reject(new Refusal(NO_ANSWER, 0)),
  );
  if (!response.ok) throw new Refusal((await response.json()).error, response.status);
  return response;
}

/**
 * @param {string} route
 * @param {object} request
 */
export async function ask(route, request = {}) {
  return (await send(route, request)).json();
}

/** A number that no other tab has. */
export function freshNumber() {
  return 1 + Math.floor(Math.random() * 2 ** 48);
}

/**
 * @param {unknown} failure
 * @param {number} status
 */
export function hasStatus(failure, status) {
  return failure instanceof Refusal && failure.status === status;
}

/** @param {unknown} failure */
export function messageOf(failure) {
  return failure instanceof Error ? failure.message : String(failure);
}
