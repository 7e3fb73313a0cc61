/** `code` is one of the protocol's, or "unavailable" when no answer came. */
export class InkbusError extends Error {
  name = "InkbusError";

  constructor({ code, message, field }) {
    super(message);
    Object.assign(this, { code, field });
  }
}

export const UNANSWERED = { code: "unavailable", message: "the daemon did not answer in time" };
