import { describe, expect, test } from 'vitest'
import { countTokensApi, messagesApi, responsesApi } from '../../src/apis/index.ts'

const user = { role: 'user', content: 'Hi' }
const schema = { type: 'object', properties: { port: { type: 'string' } } }
const PDF = 'JVBERi0xLjQK'

const namesIn = ({ request }) => (request.tools ?? []).map((tool) => tool.function.name)
const codesIn = ({ warnings }) => warnings.map(({ code }) => code)
/** Each message as one line. */
const linesOf = ({ request }) =>
  request.messages.map(({ role, content, tool_calls: calls = [] }) =>
    [`${role}:`, content, ...calls.map(({ function: { name, arguments: text } }) => name + text)]
      .filter(Boolean)
      .join(' '),
  )

describe('Responses', () => {
  const translate = (input, fields = {}) => responsesApi.translate({ input: [user, ...input], ...fields })
  const fn = (name, more = {}) => ({ type: 'function', name, parameters: schema, ...more })
  const sea = { type: 'namespace', name: 'sea', description: 'Tides.', tools: [fn('tide'), fn('wave')] }
  const search = { type: 'tool_search', execution: 'client' }

  test.each([
    [
      [
        { type: 'apply_patch_call', call_id: 'a', operation: { type: 'create_file', path: 'a', diff: '+x' } },
        { type: 'apply_patch_call_output', call_id: 'a', status: 'failed', output: 'It exists.' },
      ],
      ['assistant: apply_patch{"type":"create_file","path":"a","diff":"+x"}', 'tool: failed: It exists.'],
    ],
    [
      [
        { type: 'shell_call', call_id: 'a', action: { commands: ['ls', 'top'], timeout_ms: null } },
        {
          type: 'shell_call_output',
          call_id: 'a',
          output: [
            { stdout: 'a.txt', stderr: '', outcome: { type: 'exit', exit_code: 0 } },
            { stdout: '', stderr: 'No tty', outcome: { type: 'timeout' } },
          ],
        },
      ],
      ['assistant: shell{"commands":["ls","top"]}', 'tool: Exit code: 0\na.txt\n\nTimed out\nStandard error:\nNo tty'],
    ],
    [
      [
        { type: 'local_shell_call', id: 'i', call_id: 'a', action: { type: 'exec', command: ['ls'], env: {} } },
        { type: 'local_shell_call_output', id: 'a', output: 'a.txt' },
      ],
      ['assistant: local_shell{"command":["ls"]}', 'tool: a.txt'],
    ],
    [
      [{ type: 'web_search_call', id: 'w', status: 'completed', action: { type: 'search', query: 'tides' } }],
      ['assistant: web_search{"type":"search","query":"tides"}', 'tool: The result was not kept.'],
    ],
    [
      [{ type: 'mcp_call', id: 'm', server_label: 's', name: 'roll', arguments: '{"n":2}', output: '7' }],
      ['assistant: roll{"n":2}', 'tool: 7'],
    ],
    [
      [
        {
          type: 'agent_message',
          author: '/root/scout',
          recipient: '/root',
          content: [{ type: 'encrypted_content', encrypted_content: 'High tide is at six.' }],
        },
      ],
      ['user: From the agent /root/scout:\n\nHigh tide is at six.'],
    ],
    [[{ type: 'function_call_output', name: 'watch', output: 'Changed.' }], ['user: From the tool watch:\n\nChanged.']],
  ])('%j reaches the model', (items, lines) => {
    const translated = translate(items)
    expect(linesOf(translated).slice(1)).toEqual(lines)
    expect(translated.warnings).toEqual([])
  })

  test('an unknown item or part is left out, with one warning for each type', () => {
    const said = { role: 'assistant', content: [{ type: 'hologram' }, { type: 'output_text', text: 'So.' }] }
    const translated = translate([{ type: 'compaction', encrypted_content: 'x' }, { type: 'compaction' }, said])
    expect(linesOf(translated)).toEqual(['user: Hi', 'assistant: So.'])
    expect(translated.warnings).toEqual(
      ['compaction', 'hologram'].map((type) => ({ code: 'item-dropped', message: expect.stringContaining(type) })),
    )
  })

  test('warnings are bounded, whatever the history holds', () => {
    const { warnings } = translate(Array.from({ length: 500 }, (_, at) => ({ type: `${at}`.padEnd(5000, 'x') })))
    expect(JSON.stringify(warnings).length).toBeLessThan(10_000)
  })

  test('a text file is its text, and a PDF in a result is a note', () => {
    const file = (filename, file_data) => ({ type: 'input_file', filename, file_data })
    const output = [file('a.txt', 'data:text/plain;base64,w6k='), file('b.pdf', `data:application/pdf;base64,${PDF}`)]
    const translated = translate([{ type: 'function_call_output', call_id: 'a', output }])
    expect(linesOf(translated).at(-1)).toMatch(/^tool: é\n\n\[The file "b.pdf" is left out/)
    expect(codesIn(translated)).toEqual(['item-dropped'])
  })

  test('the tools that a client runs are offered, and those of a server are not', () => {
    const own = [{ type: 'apply_patch' }, { type: 'shell' }, { type: 'local_shell' }, search]
    expect(translate([], { tools: own })).toMatchObject({ warnings: [] })
    expect(namesIn(translate([], { tools: own }))).toEqual(['apply_patch', 'shell', 'local_shell', 'tool_search'])
    const hosted = [{ type: 'shell', environment: { type: 'container_auto' } }, { type: 'tool_search' }]
    expect(namesIn(translate([], { tools: hosted }))).toEqual([])
    expect(codesIn(translate([], { tools: hosted }))).toEqual(['tool-dropped', 'tool-dropped'])
  })

  test('a history brings tools of its own', () => {
    const added = { type: 'additional_tools', tools: [{ type: 'namespace', name: 'functions', tools: [fn('run')] }] }
    const asked = { type: 'tool_search_call', call_id: 'a', execution: 'client', arguments: { query: 'tides' } }
    const translated = translate([added, asked, { type: 'tool_search_output', call_id: 'a', tools: [sea] }])
    expect(namesIn(translated)).toEqual(['run', 'sea__tide', 'sea__wave'])
    expect(translated.request.tools[1].function.description).toContain('Tides.')
    expect(linesOf(translated).slice(1)).toEqual([
      'assistant: tool_search{"query":"tides"}',
      'tool: Loaded: sea__tide, sea__wave',
    ])
  })

  test('a deferred tool waits for a search, if the client can run one', () => {
    const late = fn('late', { defer_loading: true })
    const found = { type: 'tool_search_output', call_id: 'a', tools: [late] }
    expect(namesIn(translate([], { tools: [search, late] }))).toEqual(['tool_search'])
    expect(namesIn(translate([found], { tools: [search, late] }))).toEqual(['tool_search', 'late'])
    expect(namesIn(translate([], { tools: [{ type: 'tool_search' }, late] }))).toEqual(['late'])
  })

  test('the latest update of the settings holds', () => {
    const update = (fields) => ({ type: 'configuration_update', ...fields })
    const changes = { add: [{ definition: fn('b') }], remove: [{ type: 'namespace', name: 'sea' }] }
    const items = [update({ reasoning: { effort: 'low' } }), update({ tools: changes })]
    const asked = { tools: [fn('a'), sea], reasoning: { effort: 'high' } }
    expect(translate(items, asked).request.reasoning_effort).toBe('low')
    expect(namesIn(translate(items, asked))).toEqual(['a', 'b'])
    const replace = [{ reference: { type: 'function', name: 'wave', namespace: 'sea' } }]
    expect(namesIn(translate([...items, update({ tools: { replace } })], asked))).toEqual(['sea__wave'])
  })

  test('of two tools with one name, the last is offered', () => {
    const translated = translate([], { tools: [fn('a'), fn('a', { description: 'New.' })] })
    expect(translated.request.tools).toMatchObject([{ function: { description: 'New.' } }])
    expect(codesIn(translated)).toEqual(['tool-dropped'])
  })

  const chosen = (name) => ({ type: 'function', function: { name } })
  test.each([
    [{ type: 'none', disable_parallel_tool_use: true }, 'none'],
    [{ type: 'apply_patch' }, chosen('apply_patch')],
    [{ type: 'function', name: 'tide' }, chosen('sea__tide')],
    [{ type: 'function', name: 'tide', namespace: 'sea' }, chosen('sea__tide')],
    [{ type: 'allowed_tools', mode: 'required', tools: [{ type: 'web_search' }, { type: 'apply_patch' }] }, 'required'],
  ])('the choice %j', (tool_choice, sent) => {
    expect(translate([], { tools: [sea, { type: 'apply_patch' }], tool_choice }).request.tool_choice).toEqual(sent)
  })

  test('an empty input is an empty question', () => {
    expect(responsesApi.translate({ input: [] }).request.messages).toEqual([{ role: 'user', content: '' }])
  })

  test('what cannot be honoured is refused if the answer would be wrong, and else warned of', () => {
    expect(() => translate([{ type: 'compaction_trigger' }])).toThrow(/^input\[1\]: .*cannot compact/)
    const forced = { tools: [{ type: 'web_search' }], tool_choice: { type: 'web_search' } }
    expect(() => translate([], forced)).toThrow(/^tool_choice: /)
    expect(translate([], { truncation: 'auto', top_logprobs: 0 }).warnings).toEqual([
      { code: 'field-dropped', message: expect.stringMatching(/^truncation/) },
    ])
  })
})

describe('Messages', () => {
  const body = (messages, fields = {}) => ({ model: 'm', max_tokens: 9, messages: [user, ...messages], ...fields })
  const translate = (messages, fields = {}) => messagesApi.translate(body(messages, fields))
  const result = (...content) => ({ role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content }] })
  const tool = (name, more = {}) => ({ name, input_schema: schema, ...more })
  const text = (said) => ({ type: 'text', text: said })

  test('a search result and a document are their text', () => {
    const found = { type: 'search_result', title: 'Tides', source: 'sea.example', content: [text('At six.')] }
    const document = { type: 'document', source: { type: 'content', content: 'Low at noon.' } }
    const translated = translate([result(found, document)])
    expect(linesOf(translated).at(-1)).toBe('tool: Tides\nsea.example\n\nAt six.\n\nLow at noon.')
    expect(translated.warnings).toEqual([])
  })

  test.each([
    { type: 'base64', media_type: 'application/pdf', data: PDF },
    { type: 'url', url: 'https://sea.example/tides.pdf' },
  ])('a PDF by $type is a note and a warning', (source) => {
    const translated = translate([result({ type: 'document', source })])
    expect(linesOf(translated).at(-1)).toMatch(/^tool: \[.* is left out/)
    expect(codesIn(translated)).toEqual(['item-dropped'])
  })

  test('an unknown block is left out wherever it stands', () => {
    const odd = { type: 'hologram' }
    const messages = [{ role: 'assistant', content: [odd, text('So.')] }, result(odd, text('Yes.'))]
    const translated = translate([...messages, { role: 'user', content: [odd] }], { system: [odd] })
    expect(linesOf(translated)).toEqual(['user: Hi', 'assistant: So.', 'tool: Yes.'])
    expect(codesIn(translated)).toEqual(['item-dropped'])
  })

  test("a search that Anthropic's server ran is a call and its result", () => {
    const page = { type: 'web_search_result', title: 'Tides', encrypted_content: 'x' }
    const content = [
      { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'tides' } },
      { type: 'web_search_tool_result', tool_use_id: 's', content: [page] },
      text('At six.'),
    ]
    expect(linesOf(translate([{ role: 'assistant', content }, user])).slice(1, -1)).toEqual([
      'assistant: web_search{"query":"tides"}',
      'tool: [{"type":"web_search_result","title":"Tides"}]',
      'assistant: At six.',
    ])
  })

  test('a summary, a failure with no words, and a reminder that has run out', () => {
    const reminder = (said) => ({ role: 'system', content: said, clear_at: 'next_user_message' })
    const lines = linesOf(
      translate([
        reminder('Old.'),
        { role: 'assistant', content: [{ type: 'compaction', content: 'We spoke of tides.' }] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', is_error: true }] },
        reminder('New.'),
      ]),
    ).join('\n')
    expect(lines).toMatch(/We spoke of tides.\ntool: The call failed.\n\w+: New.$/)
    expect(lines).not.toContain('Old.')
  })

  test('tools that the client runs by their type alone are described', () => {
    const tools = [
      { type: 'bash_20250124', name: 'bash' },
      { type: 'text_editor_20250728', name: 'str_replace_based_edit_tool' },
      { type: 'memory_20250818', name: 'memory' },
    ]
    const { request, warnings } = translate([], { tools })
    expect(request.tools).toMatchObject(
      tools.map(({ name }) => ({ function: { name, parameters: { properties: { command: { type: 'string' } } } } })),
    )
    expect(warnings).toEqual([])
  })

  test('the history loads, adds and withdraws tools', () => {
    const tools = [tool('find'), tool('late', { defer_loading: true })]
    const offered = (...messages) => namesIn(translate(messages, { tools }))
    const change = (type, changed) => ({ role: 'system', content: [{ type, tool: changed }] })
    expect(offered()).toEqual(['find'])
    expect(offered(result({ type: 'tool_reference', tool_name: 'late' }))).toEqual(['find', 'late'])
    expect(
      offered(
        change('tool_addition', { type: 'tool_definition', definition: tool('new') }),
        change('tool_removal', { type: 'tool_reference', name: 'find' }),
      ),
    ).toEqual(['new'])
    const hosted = { type: 'tool_search_tool_bm25_20251119', name: 'tool_search_tool_bm25' }
    expect(namesIn(translate([], { tools: [hosted, ...tools] }))).toEqual(['find', 'late'])
  })

  test('the effort is the latest one, unless thinking is off', () => {
    const high = { output_config: { effort: 'high' } }
    expect(translate([], high).request.reasoning_effort).toBe('high')
    expect(translate([{ role: 'system', output_config: { effort: 'low' } }], high).request.reasoning_effort).toBe('low')
    for (const type of ['disabled', 'between_tools']) {
      const { request, thinking } = translate([], { ...high, thinking: { type } })
      expect([request.reasoning_effort, thinking]).toEqual([undefined, false])
    }
  })

  test('what cannot be honoured is refused if the answer would be wrong, and else warned of', () => {
    const compaction = { type: 'summarize' }
    expect(() => translate([], { compaction })).toThrow(/^compaction: .*cannot compact/)
    expect(countTokensApi.translate(body([], { compaction })).request.messages).toEqual([user])
    const search = { type: 'web_search_20250305', name: 'web_search' }
    const forced = { tools: [search], tool_choice: { type: 'tool', name: 'web_search' } }
    expect(() => translate([], forced)).toThrow(/^tool_choice: only Anthropic/)
    const editing = (edit) => codesIn(translate([], { context_management: { edits: [edit] } }))
    expect(editing({ type: 'clear_tool_uses_20250919' })).toEqual(['field-dropped'])
    expect(editing({ type: 'clear_thinking_20251015', keep: 'all' })).toEqual([])
  })

  test('max_tokens: 0, which warms the cache, asks for one token', () => {
    expect(translate([], { max_tokens: 0 }).request.max_tokens).toBe(1)
  })
})

describe.each([
  ['Responses', (input) => responsesApi.translate({ input })],
  ['Messages', (messages) => messagesApi.translate({ model: 'm', max_tokens: 9, messages })],
])('on %s', (_, translate) => {
  test("a user's message of which nothing can be shown still ends the model's turn", () => {
    const [unknown, answer] = [
      { role: 'user', content: [{ type: 'hologram' }] },
      { role: 'assistant', content: 'Yes.' },
    ]
    const translated = translate([user, answer, unknown, answer, unknown])
    expect(linesOf(translated)).toEqual(['user: Hi', 'assistant: Yes.', 'user:', 'assistant: Yes.', 'user:'])
    expect(translated.request.continue_final_message).toBeUndefined()
  })
})

test("the images in parallel results follow in their calls' order", () => {
  const calls = ['a', 'b'].map((id) => ({ type: 'tool_use', id, name: 'look', input: {} }))
  const results = ['b', 'a'].map((id) => ({
    type: 'tool_result',
    tool_use_id: id,
    content: [{ type: 'image', source: { type: 'url', url: id } }],
  }))
  const messages = [user, { role: 'assistant', content: calls }, { role: 'user', content: results }]
  const { request } = messagesApi.translate({ model: 'm', max_tokens: 9, messages })
  expect(request.messages.at(-1).content).toEqual(['a', 'b'].map((url) => ({ type: 'image_url', image_url: { url } })))
})
