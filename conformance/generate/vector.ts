// The vector file format.

/** An object is written as `input`, a string as `input_raw`, a Buffer as `input_raw_b64`. */
export type Stdin = object | string | Buffer;

export interface Vector {
  name: string;
  command: string;
  profiles: string[];
  input?: object;
  input_raw?: string;
  input_raw_b64?: string;
  anchor: object;
}

export const INVALID_INPUT = { error: "invalid_input" };

/** Gives the function that makes one command's vectors. */
export function vectorsFor(command: string, profiles: string[]) {
  return (scenario: string, stdin: Stdin, anchor: object): Vector => ({
    name: `${command}/${scenario}`,
    command,
    profiles,
    ...stdinMember(stdin),
    anchor,
  });
}

function stdinMember(stdin: Stdin) {
  if (typeof stdin === "string") return { input_raw: stdin };
  if (Buffer.isBuffer(stdin)) return { input_raw_b64: stdin.toString("base64") };
  return { input: stdin };
}
