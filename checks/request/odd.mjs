// Whatever a schema's keywords hold, the real xgrammar compiles the grammar that is made from it.
// Usage: node checks/request/odd.mjs [ENVIRONMENT] [COUNT]
import fc from 'fast-check'
import { adjustRequest, formats } from 'unbraid'
import { report, run, tool } from './common.mjs'

const [environment = 'xgrammar', count = 2000] = process.argv.slice(2)
const junk = fc.constantFrom(null, true, false, 'any', 'string', '0', '', -1, 0.5, [], {}, [7], 1e30, 2n ** 64n)
const small = fc.constantFrom(0, 1, 2, 3, 1.5, '2', 2 ** 40, 2n ** 63n - 1n)
const type = fc.constantFrom('string', 'integer', 'number', 'array', 'object', 'null', 'Boolean')
const key = fc.constantFrom('a', 'b', 'c')
const all = (keywords, value) => keywords.split(' ').map((keyword) => [keyword, value])

const { schema } = fc.letrec((tie) => {
  const inner = fc.oneof({ maxDepth: 3 }, fc.record({ type }), junk, tie('schema'), tie('schema'))
  const keywords = [
    ...all('minimum maximum exclusiveMinimum exclusiveMaximum multipleOf const', small),
    ...all('minLength maxLength minItems maxItems minContains minProperties maxProperties', small),
    ...all(
      'items additionalItems additionalProperties unevaluatedItems unevaluatedProperties propertyNames not',
      inner,
    ),
    ...all('anyOf oneOf allOf prefixItems items', fc.array(inner, { maxLength: 3 })),
    ...all('properties properties patternProperties $defs', fc.dictionary(key, inner, { maxKeys: 3 })),
    ...all('required enum', fc.array(key, { maxLength: 3 })),
    ...all('pattern format nullable', fc.constantFrom('^a', 'a|b', '\\b', 'date')),
    ['$ref', fc.constantFrom('#', '#a', '#/$defs/a', '#/$defs/b', '#/properties/a', '#/properties/a/items', 'x.json')],
    ['type', fc.array(type, { maxLength: 3 })],
  ]
  const entry = fc.oneof(
    ...keywords.map(([keyword, value]) => fc.tuple(fc.constant(keyword), fc.oneof(value, value, value, junk))),
  )
  const made = fc.tuple(fc.option(type), fc.array(entry, { maxLength: 5 }))
  return { schema: made.map(([name, entries]) => ({ ...(name && { type: name }), ...Object.fromEntries(entries) })) }
})

const cases = fc.sample(fc.tuple(schema, schema), { seed: 1, numRuns: Number(count) }).map(([a, other], n) => {
  const declared = tool('f', { a }, ['a'], { $defs: { a: other } })
  if (n % 7 === 0) declared.function.parameters = a
  declared.function.strict = n % 2 === 0 || undefined
  const format = formats[n % formats.length]
  const options = { format, engine: n % 3 === 0 ? 'dynamo' : 'sglang' }
  const sent = adjustRequest({ messages: [], tools: [declared], tool_choice: 'required' }, options).request
  return { group: format.id, declared, tag: sent.response_format.json_schema?.schema ?? sent.response_format }
})
const jobs = cases.map(({ tag }) => ({ tag, texts: [] }))
const results = run(environment, 'grammars.py', { jobs }).map(({ error }, n) => ({
  group: cases[n].group,
  fault: error && { error: error.trim().slice(-150), schema: cases[n].declared.function.parameters },
}))
report(results, 'odd schemas compiled')
