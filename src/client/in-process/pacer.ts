/** A model that computes on this thread would otherwise keep timers, and so timeouts and aborts, from ever firing. */
const LONGEST_TASK_MS = 50

/** Reads the clock once for each piece, and tells when the event loop is due to run. */
export class Pacer {
  /** When the latest piece came. */
  now = Date.now()
  #breakAt = this.now + LONGEST_TASK_MS

  tick(): void {
    this.now = Date.now()
  }

  get isBreakDue(): boolean {
    return this.now >= this.#breakAt
  }

  /** It sets no timer, since a hidden tab makes each wait for a second. On a port that is used again, Node would not yield. */
  async takeBreak(): Promise<void> {
    const { port1, port2 } = new MessageChannel()
    await new Promise((resolve) => {
      port1.onmessage = resolve
      port2.postMessage(null)
    })
    port1.close()
    this.#breakAt = Date.now() + LONGEST_TASK_MS
  }
}
