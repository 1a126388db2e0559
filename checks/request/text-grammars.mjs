// Under the real xgrammar, a custom tool's grammar lets through the texts that it should and no others, in every format.
// Usage: node checks/request/text-grammars.mjs [ENVIRONMENT]
import { adjustRequest, formats, parse, renderTurn } from 'unbraid'
import { report, run } from './common.mjs'

const [environment = 'xgrammar'] = process.argv.slice(2)
const lark = (definition) => ({ syntax: 'lark', definition })
const regex = (definition) => ({ syntax: 'regex', definition })

const PATCH = lark(`
start: "*** Begin Patch" LF file+ "*** End Patch" LF?
file: "*** Add File: " rest ("+" /.*/ LF)+ -> added
    | "*** Update File: " rest (("@@" | "+" | "-" | " ") /(.*)/ LF)+
rest: /(.+)/ LF  // the rest of a line
%import common.LF`)
const patch = (body) => `*** Begin Patch\n${body}*** End Patch`

/** A grammar, texts that match it, texts that do not, and the same language as a pattern of JavaScript's. */
const CASES = {
  patch: [
    PATCH,
    [patch('*** Add File: é.js\n+say("a\\n", \'日\')\t// <b>😀\n+\n'), patch('*** Update File: a\n@@\n-x\n+y\n')],
    [patch('*** Add File: a\nno plus\n'), patch(''), '--- a\n+++ b', '*** Begin Patch\n*** Add File: a\n+x'],
  ],
  sums: [
    lark(
      `?start: sum\nsum: sum ("+" | "-") atom | atom\natom: NUMBER | "(" sum ")"\n%import common.NUMBER\n%ignore " "`,
    ),
    ['1 + (2.5-3)', '7'],
    ['1 +', '(1', '1 2'],
  ],
  counts: [
    lark(`start: "select"i " " COLUMN ("," COLUMN)~0..2 [";"] "!"{2}\nCOLUMN: ("a".."c")~2`),
    ['SELECT ab,cc;!!', 'select aa!!'],
    ['select aa,aa,aa,aa!!', 'select ad!!', 'select aa!'],
    /^[sS][eE][lL][eE][cC][tT] [a-c]{2}(,[a-c]{2}){0,2};?!!$/,
  ],
  quotes: [
    regex(String.raw`^(?P<key>[a-z]{1,3})="(\\"|\d){1,4}"(\n[x'\t]{2}\.)?$`),
    ['ab="1\\"2"', 'a="0"\n\t\'.'],
    ['ab="x"', 'abcd="1"', 'ab="1"\\nxx.'],
    /^[a-z]{1,3}="(\\"|\d){1,4}"(\n[x'\t]{2}\.)?$/,
  ],
  runs: [regex(String.raw`([a"]|b\n|c*){2,}\.`), ['a"b\nc.', '.'], ['ab.', 'aa']],
  anything: [lark(String.raw`start: /[\s\S]+/`), ['a\n"b"\\'], []],
}

/** A turn as a grammar sees it: a header goes on from the prompt's last word, and the engine adds the stop token. */
function callIn(format, input) {
  const turn = renderTurn(format, { toolCalls: [{ name: 'write', arguments: { input } }] }).trimStart()
  return format.stops.reduce((text, stop) => text.replace(stop, ''), turn.replace(/^to=/, ' to='))
}

const jobs = formats
  .filter(({ call }) => call)
  .flatMap((format) =>
    Object.entries(CASES).flatMap(([name, [grammar, right, wrong, pattern]]) => {
      const tools = [{ type: 'custom', custom: { name: 'write', format: { type: 'grammar', grammar } } }]
      const asked = { messages: [{ role: 'user', content: 'Go.' }], tools, tool_choice: tools[0] }
      const { request, parserOptions } = adjustRequest(asked, { format, engine: 'vllm', startsIn: 'content' })
      const tag = request.response_format
      if (tag?.type !== 'structural_tag') return []
      const pieces = [format.reasoning?.close ?? '\n', callIn(format, '')]
      const about = { group: format.id, name, tag }
      const texts = { ...about, texts: [...right, ...wrong].map((input) => callIn(format, input)), right: right.length }
      return pattern ? [texts, { ...about, samples: 3, pieces, pattern, parserOptions }] : [texts]
    }),
  )

function faultOf({ name, texts, right, pattern, parserOptions }, { error, accepted, samples }) {
  if (error) return { name, error }
  if (texts) return texts.find((_, at) => accepted[at] !== at < right)
  const inputOf = (text) => JSON.parse(parse(text, parserOptions).toolCalls[0]?.arguments ?? '{}').input
  return samples.find((text) => text !== null && !pattern.test(inputOf(text)))
}

const sent = jobs.map(({ tag, texts, samples, pieces }) => ({ tag, texts, samples, pieces }))
const results = run(environment, 'grammars.py', { jobs: sent, seed: 1 })
report(
  jobs.map((job, at) => ({ group: job.group, fault: faultOf(job, results[at]) })),
  'grammars hold',
)
