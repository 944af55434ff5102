// Receipts that the signer or `onReceipt` failed on, kept until that works again.

type Write = () => unknown;
export type Fail = (error: unknown) => void;

export class Backlog {
  #waiting: Write[] = [];
  #retrying: Promise<void> | undefined;

  get isEmpty(): boolean {
    return this.#waiting.length === 0 && !this.#retrying;
  }

  /** Says whether it worked, and never rejects. */
  async write(write: Write, fail: Fail): Promise<boolean> {
    try {
      await write();
      return true;
    } catch (error) {
      this.#waiting.push(write);
      fail(error);
      return false;
    }
  }

  /** Tries again until one fails. Callers that come meanwhile wait for the same try. */
  retry(fail: Fail): Promise<void> {
    return this.#retrying ?? this.#tryEach(fail, true);
  }

  /** The last chance: one that fails does not keep the rest from being tried. */
  async retryAll(fail: Fail): Promise<void> {
    while (this.#retrying) await this.#retrying;
    await this.#tryEach(fail, false);
  }

  #tryEach(fail: Fail, stopsAtFailure: boolean): Promise<void> {
    const tryEach = async () => {
      for (let left = this.#waiting.length; left > 0; left--) {
        if (!(await this.write(this.#waiting.shift()!, fail)) && stopsAtFailure) return;
      }
    };
    return (this.#retrying = tryEach().finally(() => (this.#retrying = undefined)));
  }
}
