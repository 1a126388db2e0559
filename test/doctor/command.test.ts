import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { saved, scratch, start, unbraid } from '../cli/run.ts'
import { engineWith } from './engine.ts'

async function doctor(...args: string[]) {
  const child = start(['doctor', ...args])
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')])
  return { stdout, stderr, status }
}

test('shows both sides within 80 columns, and keeps what the model wrote from acting on the terminal', async () => {
  const says = { call: `\u001b[2J\u202e${'x'.repeat(300)}\nNothing is broken.` }
  const upstream = await engineWith({ says, toolParser: undefined, model: 'Qwen3-8B\u001b]0;title\u0007\nFormat' })
  const { stdout, stderr, status } = await doctor('--upstream', upstream)
  expect([status, stderr]).toEqual([1, ''])
  expect(stdout).toMatch(/^parallel calls +✗ no call +✓$/m)
  expect(stdout).toContain('--tool-call-parser qwen')
  expect(stdout.split('\n').filter((line) => line.length > 80 || /\p{C}|^Nothing|^Format$/u.test(line))).toEqual([])
})

test('takes a key and a config, and gives JSON and transcripts with no key in them', async () => {
  const key = 'sk-a-very-secret-key'
  const upstream = await engineWith({
    says: { answer: `It is ${key}` },
    before: (_path, _body, headers) =>
      headers.get('authorization') === `Bearer ${key}` ? undefined : new Response('No', { status: 401 }),
  })
  const folder = scratch()
  const config = saved('config.json', JSON.stringify({ upstream, port: 1, format: 'hermes', upstreamKey: key }))
  const [{ stdout, status }, locked] = await Promise.all([
    doctor('--config', config, '--json', '--record', folder),
    doctor('--upstream', upstream),
  ])
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { passed: true, facts: { reason: 'your settings name it' } }])
  expect(stdout).not.toContain(key)
  expect(unbraid(['replay', folder]).status).toBe(0)
  expect(locked).toMatchObject({ status: 2, stderr: expect.stringContaining('--upstream-key') })
})

test('exits with 2 if the engine is not there, or has several models', async () => {
  const models = () => Response.json({ data: [{ id: 'one' }, { id: 'two' }] })
  const gone = createServer().listen(0, '127.0.0.1')
  await once(gone, 'listening')
  gone.on('connection', (socket) => socket.destroy())
  onTestFinished(() => void gone.close())
  const [lost, several, loading] = await Promise.all([
    doctor('-u', `http://127.0.0.1:${(gone.address() as AddressInfo).port}`),
    doctor('-u', await engineWith({ before: models })),
    doctor('-u', await engineWith({ before: () => new Response('Loading model', { status: 503 }) })),
  ])
  expect(lost).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('cannot be reached') })
  expect(several).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('--model: one, two') })
  expect(loading).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('not ready') })
})

test.each([200, 405, 501])('exits with 2 at a web site that answers %i, and says so in JSON too', async (status) => {
  const site = await engineWith({ before: () => new Response('<html>Welcome</html>', { status }) })
  const { stdout, ...rest } = await doctor('-u', site, '--model', 'Qwen3-8B', '--json')
  const error = expect.stringContaining('does not answer as an engine')
  expect([rest, JSON.parse(stdout)]).toEqual([
    { status: 2, stderr: error },
    { passed: false, error },
  ])
})
