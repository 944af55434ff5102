// Receipts that the signer or `onReceipt` failed on, kept until that works again.

type Write = () => unknown;
export type Fail = (error: unknown) => void;

export class Backlog {
  #waiting: Write[] = [];
  #retrying: Promise<void> | undefined;

  get isEmpty(): boolean {
    return this.#waiting.length === 0 && !this.#retrying;
  }

  /** Never rejects. */
  async write(write: Write, fail: Fail): Promise<void> {
    try {
      await write();
    } catch (error) {
      this.#waiting.push(write);
      fail(error);
    }
  }

  /** Tries each once more. Callers that come meanwhile wait for the same try. */
  retry(fail: Fail): Promise<void> {
    const tryEach = async () => {
      for (const write of this.#waiting.splice(0)) await this.write(write, fail);
    };
    return (this.#retrying ??= tryEach().finally(() => (this.#retrying = undefined)));
  }
}
