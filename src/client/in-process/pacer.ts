/** A model that computes on this thread would otherwise keep timers, and so timeouts and aborts, from ever firing. */
const LONGEST_TASK_MS = 50

/** Reads the clock once for each piece, and tells when the event loop is due a turn. */
export class Pacer {
  /** When the latest piece came. */
  now = Date.now()
  #breakAt = this.now + LONGEST_TASK_MS
  /** It sets no timer, since a hidden tab makes each wait for a second. */
  #channel: MessageChannel | undefined

  tick(): void {
    this.now = Date.now()
  }

  get isBreakDue(): boolean {
    return this.now >= this.#breakAt
  }

  async takeBreak(): Promise<void> {
    this.#channel ??= new MessageChannel()
    const { port1, port2 } = this.#channel
    await new Promise((resolve) => {
      port1.onmessage = resolve
      port2.postMessage(null)
    })
    // A port that listens keeps a process alive.
    port1.onmessage = null
    this.#breakAt = Date.now() + LONGEST_TASK_MS
  }

  close(): void {
    this.#channel?.port1.close()
    this.#channel = undefined
  }
}
