/** An error as BigQuery reports it: over HTTP, or as the `errorResult` of a job. */
export class Refusal extends Error {
  constructor(status, reason, message, details = []) {
    super(message);
    Object.assign(this, { status, reason, details });
  }

  get proto() {
    return { reason: this.reason, message: this.message };
  }

  get body() {
    return { error: { code: this.status, message: this.message, errors: [{ domain: 'global', ...this.proto }] } };
  }
}

export const invalid = (message, details) => new Refusal(400, 'invalid', message, details);
export const invalidQuery = (message) => new Refusal(400, 'invalidQuery', message);
export const notFound = (what) => new Refusal(404, 'notFound', `Not found: ${what}`);
export const duplicate = (what) => new Refusal(409, 'duplicate', `Already Exists: ${what}`);
