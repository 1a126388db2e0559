/** send.mjs SETUP OPTIONS: on a setup's network, sends one request, and prints the reply and what reached the model. */
import { say, seen, startProxy } from './exchange.mjs'
import { ENGINE } from './paths.mjs'
import { setups } from './setups.mjs'

const { model } = setups[process.argv[2]]
const { route, body, script, direct, flags } = JSON.parse(process.argv[3])

await (script ? say(script) : seen())
const proxy = direct ? undefined : await startProxy(flags)
const post = body && {
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: body.includes('"model"') ? body : body.replace('{', `{"model": "${model}", `),
}
const response = await fetch((proxy?.url ?? ENGINE) + route, post)
console.log(response.status, await response.text())
for (const turn of await seen()) console.log('The model got', JSON.stringify(turn))
await proxy?.stop()
if (proxy) console.log(`The proxy's log:\n${proxy.log}`)
