import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { serve } from '@hono/node-server'
import { Hono } from 'hono'
import { modelsOf } from '../catalog/index.ts'
import { createFakeEngine, type FakeEngineName, type FakeStartup } from '../fake-engine/index.ts'
import { noCaseIn } from '../replay/replay.ts'
import { BrowserGuard } from '../server/browser-guard.ts'
import { openAiError, type StreamError } from '../stream/errors.ts'
import type { Case } from '../transcripts/case.ts'
import { readCases } from '../transcripts/read.ts'
import type { ReadOptions } from '../transcripts/read-options.ts'
import { cannotListen, type DoorFlags } from './flags.ts'
import { print } from './terminal.ts'

/** The flags of `unbraid replay --serve`. */
export interface ServeFlags extends DoorFlags, FakeStartup {
  engine: FakeEngineName
  pace: number
  host: string
  port: number
}

/** Plays the cases in turn over HTTP. A request whose `model` is a case's id gets that case. */
export async function serveCases(paths: string[], selected: ReadOptions, flags: ServeFlags): Promise<void> {
  const cases: Case[] = []
  for await (const turn of readCases(paths, selected)) cases.push(turn)
  const [first] = cases
  if (!first) throw noCaseIn(paths)
  const byId = new Map<unknown, Case>(cases.map((turn) => [turn.id, turn]))
  const playing = new WeakMap<object, Case>()
  let played = 0
  const upcoming = (model: unknown) => byId.get(model) ?? cases[played % cases.length] ?? first
  const { fetch } = createFakeEngine({
    engine: flags.engine,
    pace: flags.pace,
    toolParser: flags.toolParser,
    reasoningParser: flags.reasoningParser,
    excludeTools: flags.excludeTools,
    rustFrontEnd: flags.rustFrontEnd,
    model: modelOf(first),
    keepRequests: 0,
    turns(body) {
      const turn = upcoming(body.model)
      if (!byId.has(body.model)) played++
      playing.set(body, turn)
      return turn
    },
    prompt: (body) => promptOf(playing.get(body) ?? upcoming(body.model)),
  })
  const guard = new BrowserGuard({ cors: flags.cors, allowedHosts: flags.allowedHost })
  const refuse = (error: StreamError) => Response.json(openAiError(error), { status: error.status })
  const app = new Hono().all('*', (c) => guard.handle(c, () => fetch(c.req.raw), refuse))
  const server = serve({ fetch: app.fetch, hostname: flags.host, port: flags.port })
  await once(server, 'listening').catch((error) => Promise.reject(cannotListen(flags.host, flags.port, error)))
  const { address, family, port } = server.address() as AddressInfo
  const url = `http://${family === 'IPv6' ? `[${address}]` : address}:${port}/v1`
  await print(`Playing ${cases.length} ${cases.length === 1 ? 'case' : 'cases'} as ${flags.engine} at ${url}\n`)
}

/** A name from which a client can detect the format. */
function modelOf({ options }: Case): string {
  return options.model ?? modelsOf(options.format)[0]?.name ?? options.format.id
}

/** The end of a prompt that starts a client's parser as the case's started. Empty, if that was a guess. */
function promptOf({ options: { prompt = '', startsIn, format } }: Case): string {
  if (startsIn === undefined) return prompt
  const [header = ''] = [format.turn].flat()
  return startsIn === 'reasoning' ? header + (format.reasoning?.open ?? '') : header
}
