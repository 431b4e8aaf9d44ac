import { createPublicKey, generateKeyPairSync, verify } from 'node:crypto';
import { Refusal } from './refusals.ts';

/** A fresh service account's key file, as an object. */
export function serviceAccount(project = 'test-project') {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return {
    type: 'service_account',
    project_id: project,
    private_key_id: 'key-1',
    private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    client_email: `crawler@${project}.iam.gserviceaccount.com`,
  };
}

/** Accepts a live token for BigQuery that the account signed itself. */
export function checkToken(account, authorization = '') {
  const [header, payload, signature = ''] = authorization.replace(/^Bearer /, '').split('.');
  const signed = Buffer.from(`${header}.${payload}`);
  if (verify('sha256', signed, createPublicKey(account.private_key), Buffer.from(signature, 'base64url'))) {
    const { iss, exp, scope } = JSON.parse(Buffer.from(payload, 'base64url'));
    if (iss === account.client_email && exp * 1000 > Date.now() && /auth\/bigquery/.test(scope)) return;
  }
  throw new Refusal(401, 'authError', 'Request had invalid authentication credentials.');
}
