import { execFile, execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { host, model, setUp } from '../server/helpers.ts'
import { scratch } from './run.ts'

/** The server is in this process, so the command must not block it. */
function connect(args: string[], env = {}): Promise<{ status: unknown; stdout: string; stderr: string }> {
  return new Promise((resolve) =>
    execFile(process.execPath, ['dist/src/cli/unbraid.cjs', 'connect', ...args], { env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  )
}

/** The variables and files that a shell is left with. */
function evaluated(commands: string, env = {}) {
  const HOME = scratch()
  const script = `${commands}\n"${process.execPath}" -p 'JSON.stringify(process.env)'`
  const options = { cwd: HOME, env: { PATH: process.env.PATH, HOME, ...env }, encoding: 'utf8' } as const
  const variables = JSON.parse(execFileSync('sh', ['-ec', script], options))
  return { variables, written: readdirSync(HOME), read: (name) => readFileSync(join(HOME, '.codex', name), 'utf8') }
}

const listing = (...data) =>
  host((request) => (request.url.endsWith('/v1/models') ? Response.json({ data }) : Response.json({}, { status: 404 })))

describe.skipIf(process.platform === 'win32')('unbraid connect', () => {
  test('gives Claude Code the address, the model and its context, and takes no key of its own along', async () => {
    const { url } = await setUp({}, { contextLength: 65_536 })
    const { stdout, stderr } = await connect(['claude', `${url}/v1/`])
    const { variables } = evaluated(stdout, { ANTHROPIC_API_KEY: 'for-anthropic' })
    expect(variables).toMatchObject({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_MODEL: model,
      ANTHROPIC_DEFAULT_HAIKU_MODEL: model,
      CLAUDE_CODE_MAX_CONTEXT_TOKENS: '65536',
    })
    expect([variables.ANTHROPIC_API_KEY, stderr]).toEqual([undefined, ''])
  })

  test("gives Codex a catalog, with the engine's context, and writes nothing itself", async () => {
    const { url } = await setUp()
    const HOME = scratch()
    const { read } = evaluated((await connect(['codex', '--url', url], { HOME })).stdout)
    expect(readdirSync(HOME)).toEqual([])
    expect(read('unbraid.config.toml')).toContain(`base_url = "${url}/v1"`)
    expect(JSON.parse(read('unbraid.models.json')).models).toMatchObject([
      { slug: model, context_window: 131_072, apply_patch_tool_type: 'freeform' },
    ])
  })

  test('takes a name that the server maps', async () => {
    const { url } = await setUp({}, { models: { fast: model, [model]: { contextLength: 40_000 } } })
    const { env } = JSON.parse((await connect(['opencode', url, '--model', 'fast', '--json'])).stdout)
    expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT).provider.unbraid.models.fast.limit.context).toBe(40_000)
  })

  test('never prints the key', async () => {
    const { url } = await setUp({}, { apiKey: 'sesame' })
    expect(await connect(['claude', url])).toMatchObject({ status: 2, stderr: expect.stringContaining('--api-key') })
    const env = { UNBRAID_API_KEY: 'sesame' }
    const all = await Promise.all(['claude', 'codex', 'opencode'].map((agent) => connect([agent, url], env)))
    for (const { stdout } of all) expect(stdout).toSatisfy((it) => /UNBRAID_API_KEY/.test(it) && !/sesame/.test(it))
    expect(evaluated(all[0].stdout, env).variables.ANTHROPIC_AUTH_TOKEN).toBe('sesame')
  })

  test("a model's name stays text", async () => {
    const id = `a'; touch one; '"$(touch two)" \`touch three\` \\ {env:HOME} é END`
    const { url } = await listing({ id, max_model_len: 50_000 })
    const [claude, codex, opencode] = await Promise.all(
      ['claude', 'codex', 'opencode'].map(async (agent) => evaluated((await connect([agent, url])).stdout)),
    )
    expect([claude.written, codex.written, opencode.written]).toEqual([[], ['.codex'], []])
    expect(claude.variables.ANTHROPIC_MODEL).toBe(id)
    expect(JSON.parse(/^model = (.*)/.exec(codex.read('unbraid.config.toml'))[1])).toBe(id)
    expect(JSON.parse(opencode.variables.OPENCODE_CONFIG_CONTENT).model).toBe(`unbraid/${id}`)
    expect(opencode.variables.OPENCODE_CONFIG_CONTENT).not.toContain('{env:')
  })

  test.each([
    [[{ id: 'a\nEND\ntouch one' }], [], /control characters/],
    [[{ id: '\x1b[2J' }], [], /control characters/],
    [[{ id: 'a' }, { id: 'b' }], [], /several models \(a, b\).*--model/],
    [[{ id: 'a' }], ['--model', 'b'], /no model called b, only a/],
    [[], [], /no model/],
  ])('%j with %j is an error', async (cards, flags, why) => {
    const { url } = await listing(...cards)
    expect(await connect(['codex', url, ...flags])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(why),
    })
  })

  test('says when the context is unknown or small, or the server is down', async () => {
    const { url, close } = await listing({ id: 'a', max_model_len: '1; touch one' })
    expect((await connect(['claude', url])).stderr).toMatch(/assumed.*--context-length/)
    expect((await connect(['claude', url, '--context-length', '4096'])).stderr).toMatch(/little room/)
    close()
    expect(await connect(['claude', url])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('unbraid serve'),
    })
  })
})
