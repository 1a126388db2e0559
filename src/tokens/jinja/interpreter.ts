import { Environment, Interpreter, parse, Template } from '@huggingface/jinja'
import { checkLength, grantLoopOver, spend, spendOnText, withinBudget } from './budget.ts'
import { type Arguments, FILTERS, GLOBALS, METHODS, TESTS } from './builtins.ts'
import {
  asDict,
  asList,
  concatenate,
  equals,
  isNumber,
  isTrue,
  itemsOf,
  lift,
  passOver,
  repeat,
  str,
  type Value,
} from './values.ts'

/** A node of the library's syntax tree, whose classes it does not export. */
// biome-ignore lint/suspicious/noExplicitAny: each type of node has its own fields
type Node = { type: string; [field: string]: any }
type LibraryValue = ReturnType<Interpreter['evaluate']>

/**
 * Compiles a chat template to a function of its variables. @huggingface/jinja parses and runs it, but gives it
 * JavaScript's meaning in places (`true` for `True`, `1` for `1.0`, `strip('\n')` as `strip()`), and a model knows
 * only what Python rendered. This folder restores Python's meaning.
 */
export function compileTemplate(source: string): (variables: object) => string {
  const { parsed } = new Template(source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'))
  return (variables) => {
    const scope = new Environment()
    const { messages } = variables as { messages?: unknown }
    const bindAll = () => {
      for (const [name, data] of Object.entries({ ...variables, ...GLOBALS })) bind(scope, name, data)
    }
    const render = () => new PythonInterpreter().render(parsed.body, scope)
    return withinBudget(Array.isArray(messages) ? messages.length : 0, bindAll, render)
  }
}

function bind(scope: Environment, name: string, data: unknown): void {
  scope.setVariable(name, lift(data) as LibraryValue)
}

/** Hands the library an operand that is already evaluated, so that its side effects happen once. */
const evaluated = (value: Value): Node => ({ type: 'Evaluated', value })
/** The methods and filters whose cost does not grow with what they are applied to. */
const QUICK = new Set(['append', 'default', 'endswith', 'get', 'length', 'pop', 'safe', 'startswith'])
const SILENT = new Set(['Set', 'Macro', 'Comment'])

class PythonInterpreter extends Interpreter {
  /** A `break` or `continue` on its way out to its loop. The library's own lose what the pass had printed. */
  #jump: string | undefined

  override evaluate(node: Node | undefined, scope: Environment): LibraryValue {
    return lift(node && this.#evaluate(node, scope)) as LibraryValue
  }

  render(statements: Node[], scope: Environment): string {
    let text = ''
    for (const node of statements) {
      if (node.type === 'Break' || node.type === 'Continue') this.#jump = node.type
      else if (node.type === 'If')
        text += this.render(this.#holds(node.test, scope) ? node.body : node.alternate, scope)
      else if (node.type === 'For') text += this.#loop(node, scope)
      else if (SILENT.has(node.type)) this.evaluate(node, scope)
      else text += str(this.evaluate(node, scope))
      spend(1)
      checkLength(text.length)
      if (this.#jump) break
    }
    return text
  }

  #evaluate(node: Node, scope: Environment): unknown {
    switch (node.type) {
      case 'Evaluated':
        return node.value
      case 'Program':
        return this.render(node.body, scope)
      case 'Macro':
      case 'Set':
      case 'CallStatement':
        // The library prints a body itself, unless the body is a program, which comes back here.
        return this.#inLibrary({ ...node, body: [Object.assign(parse([]), { body: node.body })] }, scope)
      case 'FilterStatement':
        return this.#filter(lift(this.render(node.body, scope)), node.filter, scope)
      case 'ObjectLiteral':
        return new Map([...node.value].map(([k, v]) => [this.evaluate(k, scope).value, this.evaluate(v, scope)]))
      case 'BinaryExpression':
        return this.#binary(node, scope)
      case 'MemberExpression':
        return this.#member(node, scope)
      case 'CallExpression':
        return this.#call(node, scope)
      case 'FilterExpression':
        return this.#filter(this.evaluate(node.operand, scope), node.filter, scope)
      case 'TestExpression': {
        const test = TESTS.get(node.test.value)
        return test ? test(this.evaluate(node.operand, scope)) !== node.negate : this.#inLibrary(node, scope)
      }
      default:
        return this.#inLibrary(node, scope)
    }
  }

  #inLibrary(node: Node, scope: Environment): Value {
    return super.evaluate(node, scope)
  }

  #holds(test: Node, scope: Environment): boolean {
    return isTrue(this.evaluate(test, scope))
  }

  /** Each pass has a scope of its own: in the library's loop, what one pass sets is seen by the next. */
  #loop({ loopvar, iterable, body, defaultBlock }: Node, outer: Environment): string {
    const enter = (item: Value) => {
      const scope = new Environment(outer)
      this.#inLibrary({ type: 'Set', assignee: loopvar, value: evaluated(item) }, scope)
      return scope
    }
    const selects = iterable.type === 'SelectExpression'
    const whole: Value = this.evaluate(selects ? iterable.lhs : iterable, outer)
    if (typeof whole.value === 'string') grantLoopOver(whole.value)
    const items = selects ? itemsOf(whole).filter((item) => this.#holds(iterable.test, enter(item))) : itemsOf(whole)
    if (items.length === 0) return this.render(defaultBlock, new Environment(outer))

    let text = ''
    for (const [index, item] of items.entries()) {
      const scope = enter(item)
      bind(scope, 'loop', loopState(items, index))
      text += this.render(body, scope)
      checkLength(text.length)
      const jump = this.#jump
      this.#jump = undefined
      if (jump === 'Break') break
    }
    return text
  }

  #binary(node: Node, scope: Environment): unknown {
    const operator: string = node.operator.value
    if (operator === 'and' || operator === 'or') return this.#inLibrary(node, scope)
    const [left, right] = [this.evaluate(node.left, scope), this.evaluate(node.right, scope)]
    if (operator === '==' || operator === '!=') return equals(left, right) === (operator === '==')
    if (operator === 'in' || operator === 'not in') return contains(right, left) === (operator === 'in')
    if (operator === '~') return concatenate(left, right)
    if (operator === '*' && isNumber(left) !== isNumber(right))
      return isNumber(right) ? repeated(left, right) : repeated(right, left)
    if (operator === '+' && left.type !== right.type && !(isNumber(left) && isNumber(right))) {
      throw new TypeError(`a ${right.type} cannot be added to a ${left.type}`)
    }
    if (operator === '+' && typeof left.value === 'string') return concatenate(left, right)
    return this.#inLibrary({ ...node, left: evaluated(passOver(left)), right: evaluated(passOver(right)) }, scope)
  }

  #member(node: Node, scope: Environment): unknown {
    const owner: Value = this.evaluate(node.object, scope)
    if (node.property.type === 'SliceExpression')
      return this.#inLibrary({ ...node, object: evaluated(passOver(owner)) }, scope)
    const key = node.computed ? passOver(this.evaluate(node.property, scope)).value : node.property.value
    const data = owner.value
    if (typeof key === 'number' && typeof data === 'string') return [...spendOnText(data)].at(key)
    if (typeof key === 'number' && Array.isArray(data)) return data.at(key)
    const item = data instanceof Map ? data.get(key) : undefined
    const method = key === 'length' ? undefined : owner.builtins.get(key)
    // `schema.items` is the method and `schema['items']` is the key, where there are both.
    return node.computed ? (item ?? method) : (method ?? item)
  }

  #call(node: Node, scope: Environment): unknown {
    const { callee } = node
    if (callee.type !== 'MemberExpression') return this.#inLibrary(node, scope)
    const owner = this.evaluate(callee.object, scope)
    const method = METHODS.get(`${owner.type}.${callee.property.value}`)
    if (!QUICK.has(callee.property.value)) passOver(owner)
    if (method) return method(owner, this.#arguments(node, scope))
    return passOver(this.#inLibrary({ ...node, callee: { ...callee, object: evaluated(owner) } }, scope))
  }

  #filter(operand: Value, filter: Node, scope: Environment): unknown {
    const name: string = (filter.callee ?? filter).value
    if (typeof operand.value === 'string' || !QUICK.has(name)) passOver(operand)
    if (name === 'sort' || name === 'unique') asList(operand)?.forEach(passOver)
    const builtin = FILTERS.get(name)
    if (builtin) return builtin(operand, this.#arguments(filter, scope))
    if (name === 'map' && filter.args?.[0]?.type === 'StringLiteral') {
      const each = { type: 'CallExpression', callee: { ...filter.args[0], type: 'Identifier' } }
      return itemsOf(operand).map((item) => this.#filter(item, { ...each, args: filter.args.slice(1) }, scope))
    }
    return this.#inLibrary({ type: 'FilterExpression', operand: evaluated(operand), filter }, scope)
  }

  #arguments(call: Node, scope: Environment): Arguments {
    const args: Arguments = { positional: [], named: new Map() }
    for (const node of call.args ?? []) {
      if (node.type === 'KeywordArgumentExpression') args.named.set(node.key.value, this.evaluate(node.value, scope))
      else args.positional.push(this.evaluate(node, scope))
    }
    return args
  }
}

function loopState(items: Value[], index: number): object {
  const { length } = items
  return {
    length,
    index: index + 1,
    index0: index,
    revindex: length - index,
    revindex0: length - index - 1,
    first: index === 0,
    last: index === length - 1,
    previtem: items[index - 1],
    nextitem: items[index + 1],
  }
}

function contains(whole: Value, part: Value): boolean {
  if (typeof whole.value !== 'string') {
    return asDict(whole)?.has(part.value) ?? (asList(whole) ?? itemsOf(whole)).some((item) => equals(item, part))
  }
  if (typeof part.value !== 'string') throw new TypeError(`a ${part.type} cannot be looked for in a string`)
  return spendOnText(whole.value).includes(part.value)
}

/** Python's `*` for a string or a list. */
function repeated(whole: Value, count: Value): unknown {
  const [items, times] = [asList(whole), Number(count.value)]
  if (count.type === 'FloatValue' || (!items && typeof whole.value !== 'string'))
    throw new TypeError(`a ${whole.type} cannot be multiplied by a ${count.type}`)
  if (!items) return repeat(str(whole), times)
  const length = items.length * Math.max(0, times)
  spend(length)
  return Array.from({ length }, (_, at) => items[at % items.length])
}
