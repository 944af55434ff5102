import { wellFormed } from "./bytes.js";
import { call } from "./core.js";

/** The parts of a signed receipt. Anyone could have written them. */
export interface Unverified {
  receipt_id: string;
  header: Record<string, unknown>;
  payload: Record<string, unknown>;
}

/** Looks inside a signed receipt without verifying it. */
export function decodeUnverified(signed: string): Unverified {
  const parts = call((core) => core.decode(wellFormed("the signed receipt", signed)));
  const [receipt_id, header, payload] = JSON.parse(parts);
  return { receipt_id, header, payload };
}
