/** `checkCalls`: gives each held call's values their declared types, and checks it against its tool. */
import type { ParserOptions } from '../../catalog/index.ts'
import { type Diagnostic, isObject, parseJson } from '../../common/index.ts'
import { excerpt } from '../errors.ts'
import { Allowance } from './allowance.ts'
import { retyped } from './retype.ts'
import { ToolSchema } from './tool-schema.ts'
import { type Violation, violationsIn } from './violations.ts'

/** A call's arguments as they are to go out, and what was found of them. */
export interface Checked {
  text: string
  found: Diagnostic[]
}

const FAULTS = ['schema-violation', 'invalid-arguments', 'undeclared-tool', 'missing-call']
const MAX_VIOLATIONS = 10

/** Whether a diagnostic says that a call cannot be run, or is missing. */
export const isFault = ({ code }: Diagnostic): boolean => FAULTS.includes(code)

/** Whether a client needs a diagnostic to know that it can trust its calls. */
export const isVerdict = (diagnostic: Diagnostic): boolean =>
  isFault(diagnostic) || diagnostic.code === 'unchecked-call'

/** Whether the request demands a call. */
export function isForced({ toolChoice }: ParserOptions): boolean {
  return toolChoice === 'required' || (typeof toolChoice === 'object' && toolChoice.function !== undefined)
}

/** Checks the calls of one response, whose choices share the time that they may take. */
export class CallChecker {
  readonly #allowance = new Allowance()
  readonly #schemas = new Map<object, ToolSchema>()

  constructor(private readonly tools: ParserOptions['tools']) {}

  check(name: string, text: string): Checked {
    const tool = this.tools?.find((each) => each.function?.name === name)?.function
    if (this.tools && !tool) {
      const message = `The model called "${name}", which is not among the tools.`
      return { text, found: [{ code: 'undeclared-tool', message }] }
    }
    const json = asObject(text)
    if (json === undefined) {
      const message = `The arguments of "${name}" are not a JSON object: ${excerpt(text)}`
      return { text, found: [{ code: 'invalid-arguments', message }] }
    }
    const { parameters } = tool ?? {}
    if (!parameters) return { text: json, found: [] }
    try {
      return this.#allowance.spend(json.length, () => {
        const schema = this.#schemas.get(parameters) ?? new ToolSchema(parameters, this.#allowance)
        this.#schemas.set(parameters, schema)
        return schema.use(() => judged(name, json, schema))
      })
    } catch (error) {
      const why = error instanceof RangeError ? 'it refers to itself or nests too deeply' : (error as Error).message
      return { text: json, found: [unchecked(name, `its schema: ${excerpt(why)}`)] }
    }
  }
}

/** Some engines and models encode the arguments twice. */
function asObject(text: string): string | undefined {
  const value = parseJson(text)
  if (isObject(value)) return text
  return typeof value === 'string' && isObject(parseJson(value)) ? value : undefined
}

function judged(name: string, json: string, schema: ToolSchema): Checked {
  const judge = (text: string, all = false): Checked => {
    const errors = schema.errors(text, schema.root, all)
    const skipped = [...schema.skipped].slice(0, MAX_VIOLATIONS)
    // A part that is let pass may make a value match what it must not.
    const sure = skipped.length > 0 ? errors.filter(({ error }) => !/"not" schema|[^0] matches\)/.test(error)) : errors
    const found = violationsIn(sure, JSON.parse(text))
      .slice(0, MAX_VIOLATIONS)
      .map((each) => violated(name, each))
    if (skipped.length > 0) found.push(unchecked(name, `${skipped.join(' or ')} in its schema`))
    else if (errors.length > 0 && found.length === 0) found.push(violated(name, { path: '', problem: 'is wrong' }))
    return { text, found }
  }
  let checked = judge(json)
  if (!checked.found.some(isFault)) return checked
  try {
    checked = judge(retyped(json.trim(), schema.root, schema))
    return checked.found.some(isFault) ? judge(checked.text, true) : checked
  } catch {
    // The verdict so far stands, though there was no time to do better.
    return checked
  }
}

function violated(name: string, { path, problem }: Violation): Diagnostic {
  const message = `The call to "${name}" breaks its schema: ${excerpt(path) || 'the object of arguments'} ${problem}.`
  return { code: 'schema-violation', message, ...(path && { argument: path }) }
}

function unchecked(name: string, what: string): Diagnostic {
  return { code: 'unchecked-call', message: `The call to "${name}" could not be checked against ${what}.` }
}
