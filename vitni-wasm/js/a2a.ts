// Verifies what an A2A agent answers, against the messages that were sent to it.

import { eventOnTheWire, partsOnTheWire } from "./a2a-sdk.js";
import { invalid, kindOf, requireOptions, wellFormed, withNulls } from "./arguments.js";
import { json } from "./bytes.js";
import { Held, hold } from "./core.js";
import { RejectedError } from "./error.js";
import type * as glue from "./glue/vitni.js";
import type { CheckingOptions } from "./mcp.js";
import type { WithParts } from "./types.js";
import type { Rejection, Verified } from "./verdict.js";
import { type Answer, type Verifier, handleOf, verdictOf } from "./verifier.js";

export interface A2ACheckerOptions extends Omit<CheckingOptions, "onReceipt"> {
  /** Lets the agent replace an artifact's chunks before the last. No receipt covers such a draft. */
  allowDrafts?: boolean;
}

/** An artifact or message whose receipt verified. */
export interface A2AAnswer {
  verdict: Verified;
  /** What the receipt covers of each part, as A2A 1.0 sends it, such as `{text: "hi"}`. */
  parts: Record<string, unknown>[];
  /** No receipt covers this id. It is null for a message. */
  artifactId: string | null;
  /** What to journal: the started receipt, if that came along, and then the receipt. */
  journalLines: string[];
}

type Accepted = [Answer, A2AAnswer["parts"], artifactId: string | null, journalLines: string[]];

/** Verifies the answers of one agent, and remembers their receipts so as to catch a replay. */
export class A2AChecker {
  readonly #checker: Held<glue.A2aChecker>;

  constructor(verifier: Verifier, options: A2ACheckerOptions) {
    requireOptions("the options", options);
    const bytes = json(withNulls(options)).slice();
    this.#checker = hold((core) => new core.A2aChecker(handleOf(verifier), bytes, Date.now()));
  }

  /**
   * Gives each artifact or message in the stream that answers `message`, once it is whole and its
   * receipt verifies. It throws a `RejectedError` at a bad receipt, or at the end if one is missing.
   */
  async *stream(
    skill: string,
    message: WithParts,
    events: AsyncIterable<unknown> | Iterable<unknown>,
  ): AsyncGenerator<A2AAnswer, void, undefined> {
    if (!(Symbol.asyncIterator in Object(events) || Symbol.iterator in Object(events))) {
      throw invalid("events is not iterable; give a reply that is not streamed to reply()");
    }
    const [name, bytes] = [wellFormed("the skill", skill), json(partsOnTheWire(message))];
    const sent = new Held(this.#checker.use((it) => it.sent(name, bytes, Date.now())));
    let isOver = false;
    try {
      for await (const event of events) yield* this.#take(sent, event);
      isOver = true;
    } finally {
      // At the stream's end, `finish` frees the wasm half.
      if (!isOver) sent.free();
    }
    const rejection = sent.use((it) => it.finish());
    if (rejection) throw new RejectedError(JSON.parse(rejection));
  }

  /** The same for a reply that is not streamed, or the promise of one: a task or a message. */
  async reply(skill: string, message: WithParts, reply: unknown): Promise<A2AAnswer[]> {
    const answers: A2AAnswer[] = [];
    for await (const answer of this.stream(skill, message, [reply])) answers.push(answer);
    return answers;
  }

  /**
   * Notes a message of a task that another checker sent, such as before a restart. Artifacts that
   * answer it are then verified but not given, since they may have been journalled already.
   */
  sentEarlier(taskId: string, skill: string, message: WithParts, sentAt: Date): void {
    if (kindOf(sentAt) !== "Date" || Number.isNaN(+sentAt)) throw invalid("sentAt is not a Date");
    const [task, name] = [wellFormed("the task's id", taskId), wellFormed("the skill", skill)];
    const [bytes, time] = [json(partsOnTheWire(message)), sentAt.getTime()];
    this.#checker.use((it) => it.sent_earlier(task, name, bytes, time));
  }

  #take(sent: Held<glue.Sent>, event: unknown): A2AAnswer[] {
    const bytes = json(eventOnTheWire(event));
    const text = sent.use((turn) => this.#checker.use((it) => it.event(turn, bytes, Date.now())));
    const outcome: Accepted[] | Rejection = JSON.parse(text);
    if (!Array.isArray(outcome)) throw new RejectedError(outcome);
    return outcome.map(([answer, parts, artifactId, journalLines]) => {
      return { verdict: verdictOf(answer) as Verified, parts, artifactId, journalLines };
    });
  }
}
