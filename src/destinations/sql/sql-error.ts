import { DestinationError } from '../../delivery/destination.ts';
import { messageOf, UsageError } from '../../errors.ts';
import type { SqlDialect } from './dialect.ts';

const SOCKET_FAULTS = ['ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EHOSTUNREACH', 'ENETUNREACH', 'EAI_AGAIN'];

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code ?? '');
}

/** A driver's message without secrets. */
export function reasonOf(error: unknown, dialect: SqlDialect): string {
  // A refused connection to a host with several addresses has a code and no message.
  let reason = messageOf(error) || codeOf(error);
  for (const secret of dialect.secrets) {
    if (secret !== '') reason = reason.replaceAll(secret, '***');
  }
  return reason;
}

/** Decides whether delivery tries again. The driver's error is not passed on, as it can hold the password. */
export function toDestinationError(error: unknown, dialect: SqlDialect, frame = (reason: string) => reason): Error {
  if (error instanceof DestinationError || error instanceof UsageError) return error;
  const fault = dialect.classify(error);
  const transient = SOCKET_FAULTS.includes(codeOf(error)) || fault === 'transient';
  const blamesRows = fault === 'row';
  return new DestinationError(frame(reasonOf(error, dialect).replace(/\.?$/, '.')), { transient, blamesRows });
}
