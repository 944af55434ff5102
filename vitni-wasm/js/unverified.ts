import { wellFormed } from "./arguments.js";
import { bounded } from "./bytes.js";
import { call } from "./core.js";

/** The parts of a signed receipt. Anyone could have written them. */
export interface Unverified {
  receipt_id: string;
  header: Record<string, unknown>;
  payload: Record<string, unknown>;
}

/** Looks inside a signed receipt without verifying it. */
export function decodeUnverified(signed: string): Unverified {
  bounded("the signed receipt", wellFormed("the signed receipt", signed));
  const [receipt_id, header, payload] = JSON.parse(call((core) => core.decode(signed)));
  return { receipt_id, header, payload };
}
