// Each kind of slip, as a change to a clean turn of any format. A slip gives texts that must read as the clean turn does.
import fc from 'fast-check'

const schema = (properties) => ({ type: 'object', properties })
const text = { type: 'string' }

export const tools = [
  [
    'book_berth',
    schema({
      boat: text,
      nights: { type: 'integer' },
      crew: { type: 'array', items: text },
      extras: { type: 'object' },
    }),
  ],
  ['ring_bell', schema({})],
].map(([name, parameters]) => ({ type: 'function', function: { name, parameters } }))

const words = fc.stringMatching(/^[A-Za-z][a-z ,é]{0,12}[a-z]$/)

/** One to three calls. The first has all its arguments. */
export const cleanCalls = fc
  .tuple(
    fc.record({ boat: words, nights: fc.nat(99), crew: fc.array(words, { minLength: 1, maxLength: 3 }) }),
    fc.boolean(),
    fc.subarray([
      { name: 'book_berth', arguments: { boat: 'Tern' } },
      { name: 'ring_bell', arguments: {} },
    ]),
  )
  .map(([values, power, more]) => [
    { name: 'book_berth', arguments: { ...values, extras: { power, hull: { wood: 'oak' } } } },
    ...more,
  ])

const python = (json) =>
  json
    .replaceAll('"', "'")
    .replace(/\btrue\b(?=,)/, 'True')
    .replace(/\bfalse\b(?=,)/, 'False')

/** Each gives a bent text for the JSON of an array or an object. */
const JSON_SLIPS = [
  python,
  (json) => json.replace(/[\]}]$/, ',$&'),
  (json) => json.replace(/[\]}]$/, ' , $&'),
  (json) => json.replace(/"(\w+)":/g, '$1:'),
  (json) => json.replace(/}$/, ']}'),
  (json) => json.replace(/]$/, ']]'),
]

const xml = ({ arguments: values }, write) =>
  Object.entries(values)
    .map(([key, value]) => write(key, typeof value === 'string' ? value : JSON.stringify(value)))
    .join('')
const keywords = (values) =>
  Object.entries(values)
    .map(([key, value]) => `${key}=${JSON.stringify(value)}`)
    .join(', ')

/** A call as other families write it. */
const SIBLINGS = [
  (call) => JSON.stringify(call),
  (call) => `\n\`\`\`json\n${JSON.stringify(call, null, 2)}\n\`\`\`\n`,
  (call) => `[${JSON.stringify(call)}]`,
  (call) =>
    `\n<function=${call.name}>\n${xml(call, (key, value) => `<parameter=${key}>\n${value}\n</parameter>\n`)}</function>\n`,
  (call) =>
    `\n<invoke name="${call.name}">\n${xml(call, (key, value) => `<parameter name="${key}">${value}</parameter>\n`)}</invoke>\n`,
  (call) => call.name + xml(call, (key, value) => `<arg_key>${key}</arg_key><arg_value>${value}</arg_value>`),
  (call) => `<name>${call.name}</name>\n<arguments>${JSON.stringify(call.arguments)}</arguments>`,
  (call) => `${call.name}(${JSON.stringify(call.arguments)})`,
  (call) => `${call.name}\n${JSON.stringify(call.arguments)}`,
  (call) => `${call.name}(${keywords(call.arguments)})`,
]

/** Every text that has one of these changes at one of its places, and at all of them. */
function* changed(clean, pattern, ...replacements) {
  for (const replacement of replacements) {
    for (const { 0: found, index } of clean.matchAll(pattern))
      yield clean.slice(0, index) + found.replace(pattern, replacement) + clean.slice(index + found.length)
    yield clean.replace(pattern, replacement)
  }
}

const exactly = (marker) => new RegExp(marker.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'g')
const isMarker = (spelling = '') => /^(<|\]<|\[[A-Z]).*[>\]]$/.test(spelling) && !spelling.includes('{')

/** `spell` writes a turn with these calls. */
export const SLIPS = {
  *name({ spell, calls: [first, ...rest] }) {
    for (const name of [
      'Book_Berth',
      'BOOK_BERTH',
      'functions.book_berth',
      'port.api.Book_berth',
      'mcp__port__book_berth',
    ])
      yield spell([{ ...first, name }, ...rest])
  },

  *json({ format, clean, calls: [{ arguments: values }] }) {
    const { kind } = format.call.body
    const spellings = (value) => [
      JSON.stringify(value),
      JSON.stringify(value).replace(/(["e\d\]}])([,:])(?=["\dtf[{])/g, '$1$2 '),
    ]
    const isWhole = kind === 'json' || kind === 'envelope'
    for (const json of [values.crew, values.extras, ...(isWhole ? [values] : [])].flatMap(spellings)) {
      if (!clean.includes(json) || kind === 'keywords') continue
      for (const slip of JSON_SLIPS) yield clean.replace(json, slip(json))
      // A bracket is missing for certain only where the model has closed the value or the call.
      const isClosed = kind === 'tagged' || (isMarker(format.call.close.trim()) && json.includes('nights'))
      if (isClosed) yield clean.replace(json, json.slice(0, -1))
      if (isWhole && json.startsWith('[')) yield clean.replace(json, `${json.slice(0, -1)}}`)
    }
    if (isWhole && format.call.close !== '}') yield clean.replace(/(\]),( ?"extras")/, '$1},$2')
  },

  *envelope({ format, spell, calls: [first, ...rest] }) {
    const { kind, name = 'name', arguments: key = 'arguments' } = format.call.body
    const wrapped = (values) => spell([{ ...first, arguments: values }, ...rest])
    for (const wrapper of ['arguments', 'parameters']) yield wrapped({ [wrapper]: first.arguments })
    const isJson = kind === 'json' || kind === 'envelope'
    yield wrapped({ [name]: first.name, [key]: first.arguments })
    if (!isJson && kind !== 'nested') yield wrapped({ name: first.name, arguments: JSON.stringify(first.arguments) })
    const clean = wrapped(first.arguments)
    const hasOpener = (format.section ?? format.call).open.length > 1
    if (kind === 'envelope' && hasOpener) yield clean.replace(new RegExp(`"${key}": ?\\{(.*?"oak"\\}\\})\\}`), '$1')
    if (kind === 'keywords') yield wrapped({ all: 1 }).replace('all=1', `**${python(JSON.stringify(first.arguments))}`)
  },

  *tag({ format, clean }) {
    const tag = (name) => new RegExp(`<([^<>=\\n]+?)(?:=| name=")(${name})"?>(\\n?)`, 'g')
    const isTagged = format.call.body.kind === 'tagged'
    if (!format.messages)
      yield* changed(clean, tag('book_berth'), "<$1='$2'>", '<$1 name="$2">', '<$1=$2>', '<$1=$2\n', '<$1>$2</$1>')
    if (isTagged)
      yield* changed(
        clean,
        tag('boat|nights|crew'),
        "<$1='$2'>$3",
        '<$1 name="$2">$3',
        '<$1=$2>$3',
        '<$1=$2\n',
        '<$1=$2: ',
        '<$2>$3',
        '<$1=$2">$3',
      )
    for (const bar of ['|', '‖']) yield clean.replaceAll('｜', bar)
    yield clean.replaceAll('｜', '|').replaceAll('▁', '_')
    if (format.call.body.kind === 'envelope') yield clean.replace(/name": ?"book/, 'name="book')
  },

  *closer({ format, clean }) {
    const { section, call, reasoning, messages } = format
    const closers = [
      call.body.close,
      ...call.close.split('\n'),
      section?.close,
      messages ? undefined : reasoning?.close,
    ]
    for (const closer of closers.map((each) => each?.trim()).filter(isMarker)) {
      const framing = closer === call.body.close?.trim() && call.body.close.startsWith('\n') ? '\n' : ''
      yield* changed(clean, exactly(closer), `$&${framing}$&`, '$&\n$&')
    }
    if (call.body.kind === 'tagged' && call.body.close.trim().startsWith('</'))
      for (const key of ['boat', 'nights', 'crew', 'extras'])
        yield clean.replace(new RegExp(`(${key}[^]*?)${exactly(call.body.close.trim()).source}`), `$1</${key}>`)
    if (call.body.kind === 'record') yield clean.replace(/<[^<>]+>(?=,nights)/, '$&$&')
    if (call.body.kind === 'nested')
      yield* changed(
        clean,
        new RegExp(exactly(call.body.close).source.replace('\\{key\\}', '(?:boat|item|wood|hull)'), 'g'),
        '$&$&',
      )
  },

  *drift({ format, clean, calls }) {
    const { open, close } = format.section ?? format.call
    const opener = /^[^{\n]*>|^\[[A-Z_]+\]/.exec(open.trim())?.[0]
    if (format.messages || opener === undefined || format.stops.includes(opener) || format.content) return
    const closer = close
      .trim()
      .split('\n')
      .at(-1)
      .replace(/^\](?!<\])/, '')
    const before = clean.slice(0, clean.indexOf(opener))
    // A format's own syntax is no drift, and may frame its values in another way.
    for (const sibling of SIBLINGS.filter(
      (write) => !(clean.includes('<function=') && write(calls[0]).includes('<function=')),
    ))
      yield before +
        calls
          .map(
            (call) =>
              opener + (closer === '' && sibling(call) === call.name ? `${call.name}()` : sibling(call)) + closer,
          )
          .join('\n')
  },

  *think({ format: { reasoning, messages, content }, clean }) {
    if (reasoning === undefined || messages || content) return
    yield clean.replace(reasoning.close, reasoning.close + reasoning.open + reasoning.close)
    yield clean.replace('Look. Then book.', `Look. ${reasoning.close}${reasoning.open}Then book.`)
  },
}

const spaceless = (text) => text.replace(/\s/g, '')
const summary = ({ reasoning, content, toolCalls, finishReason }) => ({
  reasoning: spaceless(reasoning),
  content: content.trim(),
  calls: toolCalls.map(({ name, arguments: json }) => `${name} ${compact(json)}`),
  finishReason,
})

function compact(json) {
  try {
    return JSON.stringify(JSON.parse(json))
  } catch {
    return json
  }
}

/** Tries one kind of slip on a turn with these calls. Returns how many texts that made, and those that were misread. */
export function trySlip(api, format, kind, calls, size) {
  const reasoning = format.reasoning ? 'Look. Then book.' : ''
  const spell = (toolCalls) => api.renderTurn(format, { reasoning, toolCalls })
  const toolCalls = calls.map(({ name, arguments: values }) => ({ name, arguments: JSON.stringify(values) }))
  const expected = summary({ reasoning, content: '', toolCalls, finishReason: 'tool_calls' })
  const clean = spell(calls)
  const texts = new Set(SLIPS[kind]({ format, clean, spell, calls }))
  texts.delete(clean)
  const read = (deltas) => {
    const parser = api.createParser({ format, tools, startsIn: 'content' })
    return api.collect([...deltas.flatMap((delta) => parser.push(delta)), ...parser.end()])
  }
  const misread = [...texts].flatMap((text) => {
    const [whole, split] = [[text], text.match(new RegExp(`[^]{1,${size}}`, 'g'))].map(read)
    const isRight = [whole, split].every((message) => JSON.stringify(summary(message)) === JSON.stringify(expected))
    const isAlike = JSON.stringify(whole.diagnostics) === JSON.stringify(split.diagnostics)
    return isRight && isAlike ? [] : [{ text, got: isRight ? [whole.diagnostics, split.diagnostics] : summary(whole) }]
  })
  return { count: texts.size, misread }
}
