/** One run of the work to time. A promise that it returns is awaited inside the timing. */
export type Task = () => unknown

/** How long to spend on each task. */
export interface MeasureOptions {
  /** Samples taken of each task. */
  rounds?: number
  /** CPU time that a sample should last. A short task is repeated to fill it. */
  sampleMs?: number
  /** CPU time spent on each task before any is sampled, so that the compiler has settled. */
  warmUpMs?: number
}

/** Nanoseconds of CPU that this process has used, its garbage collector's threads included. */
export function cpuTime(): number {
  const { user, system } = process.cpuUsage()
  return (user + system) * 1000
}

/**
 * The CPU nanoseconds that one run of each task takes, at best. The tasks take turns,
 * so that a noisy moment falls on all alike and their ratios hold on a busy machine.
 */
export async function measure<Name extends string>(
  tasks: Record<Name, Task>,
  { rounds = 7, sampleMs = 20, warmUpMs = 100 }: MeasureOptions = {},
): Promise<Record<Name, number>> {
  const timed = []
  for (const [name, task] of Object.entries<Task>(tasks)) {
    const runs = Math.ceil((sampleMs * 1e6) / (await warmUp(task, warmUpMs)))
    timed.push({ name, task, runs, best: Number.POSITIVE_INFINITY })
  }
  for (let round = 0; round < rounds; round++) {
    for (const entry of timed) entry.best = Math.min(entry.best, (await sample(entry.task, entry.runs)) / entry.runs)
  }
  return Object.fromEntries(timed.map(({ name, best }) => [name, best])) as Record<Name, number>
}

/** Runs the task in ever larger batches, and returns what one run cost in the last. */
async function warmUp(task: Task, warmUpMs: number): Promise<number> {
  for (let runs = 1, spent = 0; ; runs *= 2) {
    const time = await sample(task, runs)
    spent += time
    if (time > 0 && spent >= warmUpMs * 1e6) return time / runs
  }
}

async function sample(task: Task, runs: number): Promise<number> {
  const start = cpuTime()
  for (let run = 0; run < runs; run++) {
    const result = task()
    if (result instanceof Promise) await result
  }
  return cpuTime() - start
}
