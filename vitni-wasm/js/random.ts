// Randomness, which the core does not have.

export function randomKey(): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(32));
}

let nonces = new Uint8Array();

/** Nonces are drawn 128 at a time, since each request for randomness takes microseconds. */
export function randomNonce(): Uint8Array {
  if (nonces.length === 0) nonces = crypto.getRandomValues(new Uint8Array(128 * 32));
  const nonce = nonces.subarray(0, 32);
  nonces = nonces.subarray(32);
  return nonce;
}
