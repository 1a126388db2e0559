/** A script as a GGUF model, for the engines whose forward pass cannot be replaced. */
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { LAB, ROOT, SHARED } from './paths.mjs'

const WRITER = join(ROOT, 'checks/server/scripted-gguf.py')

/** Each marker is a token, and so is each text between two. No token may recur, so a second call is a single one. */
function piecesOf(turn, { markers, controls }) {
  const anyMarker = [...markers, ...controls].map((marker) => marker.replace(/\W/g, '\\$&')).join('|')
  const pieces = turn.split(new RegExp(`(${anyMarker})`)).filter(Boolean)
  const again = pieces.findIndex((piece, at) => pieces.indexOf(piece) < at)
  if (again < 0) return pieces
  const from = pieces[again - 1].trim() ? again : again - 1
  return [...pieces.slice(0, from), pieces.slice(from, -1).join(''), pieces.at(-1)]
}

/**
 * llama-server wakes its grammar at a call's opener and line break, and aborts if that very token goes on to break it.
 * So that line break stands alone, as a byte token, which no prompt ends in, since prompts get a marker for theirs.
 */
function endTrigger(pieces) {
  const at = pieces.findIndex((piece, at) => piece.startsWith('\n') && pieces[at - 1]?.endsWith('tool_call>'))
  return at < 0 ? pieces : pieces.toSpliced(at, 1, '<0x0A>', pieces[at].slice(1))
}

/** The path of a model that says this script. */
export function ggufFor(script, family) {
  const { markers, controls, end } = family
  const template = readFileSync(resolve(SHARED, 'templates', `${family.template}.jinja`), 'utf8')
  const cut = script.map((turn) => piecesOf(turn, family))
  // Turns that begin with the same words must share that token, or the model could not go on from one to the other.
  const shared = (piece) => (cut.flat().includes(piece.trimEnd()) ? piece.trimEnd() : piece)
  const scripts = cut.map((pieces) => endTrigger(pieces.map(shared)))
  const spec = JSON.stringify({
    template,
    scripts,
    markers: [...markers, '\n'],
    controls,
    eos: end,
    eot: family.endOfCalls,
  })
  const path = join(LAB, 'gguf', `${createHash('sha1').update(spec).update(readFileSync(WRITER)).digest('hex')}.gguf`)
  if (existsSync(path)) return path

  mkdirSync(join(LAB, 'gguf'), { recursive: true })
  writeFileSync('spec.json', spec)
  execFileSync(join(LAB, 'sglang/bin/python'), [WRITER, 'draft.gguf', 'spec.json'])
  renameSync('draft.gguf', path)
  rmSync('spec.json')
  return path
}
