/** matrix.mjs SETUP OPTIONS: on a setup's network, sends each case to the engine and through unbraid, and prints a table. */
import { writeFileSync } from 'node:fs'
import { forms } from './apis.mjs'
import { cases } from './cases.mjs'
import { say, seen, startProxy } from './exchange.mjs'
import { judge, verdict } from './judge.mjs'
import { ENGINE } from './paths.mjs'
import { scriptFor } from './script.mjs'
import { setups } from './setups.mjs'
import { printCase, printHeading } from './table.mjs'

const setup = setups[process.argv[2]]
const options = JSON.parse(process.argv[3])
const { family, model } = setup

const suitsFamily = ({ right, byTemplate }) =>
  !(right.calls?.length > 1 && family.oneCallATurn) && !(byTemplate && family.alwaysThinks)

async function attempt(it, { api, stream }, proxy) {
  const request = { model, temperature: 0, ...api.body(it, setup) }
  const outcome = await api.send(proxy?.url ?? ENGINE, request, stream).then(
    (reply) => ({ reply }),
    (error) => ({ error: error.message }),
  )
  const exchange = { request, ...outcome, seen: await seen(), warnings: await proxy?.warnings() }
  return { ...exchange, faults: judge(it, family, exchange) }
}

async function attemptFresh(it, form) {
  const proxy = await startProxy(options.flags)
  const result = await attempt(it, form, proxy)
  await proxy.stop()
  return result
}

async function runCase(name, proxy) {
  const it = cases[name]
  const script = scriptFor(it, family)
  await say(script)
  const results = []
  for (const form of forms.filter(({ name, api }) => options.forms.includes(name) && api.canSay(it))) {
    const through = await (it.fresh ? attemptFresh(it, form) : attempt(it, form, proxy))
    const direct = await attempt(it, form)
    results.push({ name, form: form.name, script, direct, through, ...verdict(name, setup, direct, through) })
  }
  return results
}

const proxy = await startProxy(options.flags)
const results = []
printHeading()
for (const name of options.cases) {
  if (!suitsFamily(cases[name])) continue
  const ofCase = await runCase(name, proxy)
  printCase(name, ofCase, options)
  results.push(...ofCase)
}
await proxy.stop()
writeFileSync(options.out, JSON.stringify(results, null, 1))
