/** The baseline of bench/proxy.mjs: a Node proxy that only pipes bytes. */
import { Agent, createServer, request } from 'node:http'
import { parseArgs } from 'node:util'

const { upstream, port } = parseArgs({ options: { upstream: { type: 'string' }, port: { type: 'string' } } }).values
const agent = new Agent({ keepAlive: true })

createServer((incoming, outgoing) => {
  const { method, headers, url } = incoming
  const sent = request(upstream + url, { method, headers, agent }, (answer) => {
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers))
  })
  incoming.pipe(sent).on('error', () => outgoing.destroy())
  outgoing.on('close', () => outgoing.writableFinished || sent.destroy())
}).listen({ host: '127.0.0.1', port: Number(port), backlog: 4096 })
