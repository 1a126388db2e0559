import { Counter, Gauge, Histogram, Registry } from 'prom-client'

/** One app's metrics. No label comes from a client, so their number is bounded. */
export class Metrics {
  readonly registry = new Registry()
  readonly requests = this.#counter('requests', 'Requests answered, by route and HTTP status.', 'route', 'status')
  readonly streamErrors = this.#counter('stream_errors', 'Streams that ended in an error event, by code.', 'code')
  readonly diagnostics = this.#counter('diagnostics', 'Things repaired or dropped in model output, by code.', 'code')
  readonly warnings = this.#counter('warnings', 'Things that requests asked for and did not get, by code.', 'code')
  readonly openStreams = new Gauge({
    name: 'unbraid_open_streams',
    help: 'Streams being relayed now.',
    registers: [this.registry],
  })
  readonly addedLatency = new Histogram({
    name: 'unbraid_added_latency_seconds',
    help: "Time from a request's body to the start of its response, less the wait for the engine to generate.",
    labelNames: ['route'],
    buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1],
    registers: [this.registry],
  })

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `unbraid_${name}_total`, help, labelNames, registers: [this.registry] })
  }
}
