/**
 * visit.mjs SETUP OUT [FLAG...]: runs `unbraid doctor` on a setup's network. The model reads no prompt, so a relay
 * stands before the engine, and gives the model its script when a question goes by. It changes no request or reply.
 */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { openSync } from 'node:fs'
import { createServer, request as forward } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { AWKWARD, DEGREES, QUESTIONS } from '../../../dist/src/doctor/questions.js'
import { say } from '../exchange.mjs'
import { BIN, ENGINE } from '../paths.mjs'
import { scriptFor } from '../script.mjs'
import { doctorSetups } from './setups.mjs'

const [name, out, ...flags] = process.argv.slice(2)
const { family, habits = {}, doctor = [] } = doctorSetups[name]

const call = (name, city) => ({ name, args: { city } })
const answer = { right: { text: 'That is an easy one' } }
const weather = { calls: [call('get_weather', 'Oslo')] }
const cases = {
  answer,
  thinking: answer,
  notThinking: answer,
  call: { right: weather },
  parallel: { right: { calls: [...weather.calls, call('get_time', 'Bergen')] } },
  values: { right: { calls: [{ name: 'save_code', args: AWKWARD }] } },
  forced: { choice: 'required', wrong: { text: 'Hello to you' }, right: weather },
  schema: { schema: true, wrong: { text: 'It is Oslo' }, right: { text: '{"city": "Oslo"}' } },
  result: { right: { text: `It is ${DEGREES} degrees` } },
}

let current
/** A prompt of token ids shows no question, but the request that rendered it came just before. */
async function follow(body) {
  const asked = Object.keys(cases).find((it) => body.includes(QUESTIONS[it].messages[0].content.slice(0, 30)))
  if (!asked || asked === current) return
  current = asked
  const thinking = QUESTIONS[asked].thinking === false ? 'off' : 'on'
  await say(scriptFor({ ...cases[asked], ...(habits[asked] && { right: habits[asked] }), thinking }, family))
}

const relay = createServer(async (request, response) => {
  const body = await buffer(request)
  await follow(body)
  const { method, headers } = request
  const onward = forward(ENGINE + request.url, { method, headers, agent: false }, (reply) =>
    reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
  )
  onward.on('error', () => response.destroy()).end(body)
})
await once(relay.listen(0, '127.0.0.1'), 'listening')

const args = [BIN, 'doctor', '--upstream', `http://127.0.0.1:${relay.address().port}`, ...doctor, ...flags]

const [status] = await once(spawn(process.execPath, args, { stdio: ['ignore', openSync(out, 'w'), 'inherit'] }), 'exit')
process.exit(status)
