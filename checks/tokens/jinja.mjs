// The unit tests' small templates expect what Python's Jinja2 really renders.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { python } from './python.mjs'

const cases = JSON.parse(readFileSync('test/tokens/jinja-cases.json', 'utf8'))
const now = '2027-01-02T15:04:05'
const jobs = cases.map(([source]) => ({ source, messages: [{ role: 'user', content: '' }], variables: {}, now }))
assert.deepEqual(
  python('render.py', jobs),
  cases.map(([, text]) => ({ text })),
)
console.log(`Jinja2: ${cases.length} small templates render as the tests expect`)
