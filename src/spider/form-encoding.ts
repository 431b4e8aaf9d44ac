// https://html.spec.whatwg.org/#form-submission-algorithm
import { createHash } from 'node:crypto';
import type { Field } from './form-fields.ts';
import { percentEncode } from './links.ts';

const RESERVED_IN_FORMS = ' !"#$%&\'()+,/:;<=>?@[\\]^`{|}~';

export interface EncodedForm {
  readonly contentType: string;
  readonly body: string | Uint8Array;
}

export function urlEncode(fields: readonly Field[], encoding: string): string {
  const encode = (text: string) => percentEncode(withCrlf(text), encoding, RESERVED_IN_FORMS, true);
  return fields.map(({ name, value }) => `${encode(name)}=${encode(value)}`).join('&');
}

export function encodeForm(fields: readonly Field[], enctype: string | undefined, encoding: string): EncodedForm {
  if (enctype === 'text/plain') {
    const text = fields.map(({ name, value }) => `${name}=${value}\n`).join('');
    return { contentType: enctype, body: toBytes(text, encoding) };
  }
  if (enctype !== 'multipart/form-data') {
    return { contentType: 'application/x-www-form-urlencoded', body: urlEncode(fields, encoding) };
  }

  // From the content, so that equal submissions are equal requests and no value can hold the boundary.
  const boundary = createHash('sha256').update(JSON.stringify(fields)).digest('hex').slice(0, 40);
  const parts = fields.map(({ name, value, isFile }) => {
    const quoted = withCrlf(name).replace(/["\r\n]/g, encodeURIComponent);
    const file = isFile ? '; filename=""\nContent-Type: application/octet-stream' : '';
    return `--${boundary}\nContent-Disposition: form-data; name="${quoted}"${file}\n\n${withCrlf(value)}\n`;
  });
  return {
    contentType: `${enctype}; boundary=${boundary}`,
    body: toBytes(`${parts.join('')}--${boundary}--\n`, encoding),
  };
}

function withCrlf(text: string): string {
  return text.replace(/\r\n?|\n/g, '\r\n');
}

/** By way of percent-encoding, which writes a character that the encoding lacks as browsers do. */
function toBytes(text: string, encoding: string): Buffer {
  const escaped = percentEncode(withCrlf(text), encoding, '%');
  return Buffer.from(
    escaped.replace(/%(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}
