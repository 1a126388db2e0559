/** What runs on a setup's network needs: the model's script, what reached the model, and a proxy with no flags. */
import { startNode } from '../server/processes.mjs'
import { BIN, ENGINE, HOST } from './paths.mjs'

async function askHost(init) {
  const response = await fetch(HOST, init)
  if (!response.ok) throw new Error(await response.text())
  return response.json()
}

export const say = (script) => askHost({ method: 'POST', body: JSON.stringify(script) })
export const seen = () => askHost()

/** Its `warnings()` gives the codes since the last look. The log has each only once, so they come from the metrics. */
export async function startProxy(flags = []) {
  const proxy = await startNode([BIN, 'serve', '--upstream', ENGINE, ...flags])
  let before = []
  proxy.warnings = async () => {
    const metrics = await (await fetch(`${proxy.url}/metrics`)).text()
    const lines = metrics.match(/^unbraid_warnings_total\{.*/gm) ?? []
    const changed = lines.filter((line) => !before.includes(line))
    before = lines
    return changed.map((line) => /code="([^"]*)"/.exec(line)[1])
  }
  return proxy
}
