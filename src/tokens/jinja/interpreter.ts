import { calculate, negate } from './arithmetic.ts'
import { checkLength, grantLoopOver, spend, withinBudget } from './budget.ts'
import { COMPARISONS, keyIn } from './compare.ts'
import { applyFilter, applyTest } from './filters.ts'
import { GLOBALS } from './globals.ts'
import { Loop } from './loop.ts'
import { attributeOf, calleeOf, itemOf, sliceOf } from './members.ts'
import { str } from './print.ts'
import { parseTemplate } from './statements.ts'
import type { Argument, Call, Expression, For, Macro, Statement } from './syntax.ts'
import {
  type Callable,
  type Dict,
  isTrue,
  itemsOf,
  kindOf,
  lift,
  type Named,
  Namespace,
  needDict,
  passOver,
  refuse,
  tuple,
  type Value,
} from './values.ts'

/**
 * Compiles a chat template to a function of its variables. A model knows only what Python rendered, so this folder is
 * Jinja2 as transformers sets it up, with Python's meaning for every value: `True`, `1.0`, `strip('\n')`.
 */
export function compileTemplate(source: string): (variables: object) => string {
  const body = parseTemplate(source)
  return (variables) => {
    const scope = new Scope()
    const { messages } = variables as { messages?: unknown }
    const bindAll = () => {
      for (const [name, value] of lift(variables) as Dict) scope.names.set(name as string, value)
    }
    return withinBudget(Array.isArray(messages) ? messages.length : 0, bindAll, () => render(body, scope))
  }
}

/** A macro's call, a block and each pass of a loop have their own. An `if` has none. */
class Scope {
  readonly names = new Map<string, Value>()
  /** A `break` or `continue` on its way out to its loop. */
  jump: 'break' | 'continue' | undefined

  constructor(readonly outer?: Scope) {}

  get(name: string): Value {
    const value = this.names.get(name)
    if (value !== undefined || this.names.has(name)) return value
    return this.outer ? this.outer.get(name) : GLOBALS.get(name)
  }
}

function render(body: Statement[], scope: Scope): string {
  let text = ''
  for (const statement of body) {
    spend(1)
    text += execute(statement, scope)
    checkLength(text.length)
    if (scope.jump) break
  }
  return text
}

function execute(node: Statement, scope: Scope): string {
  switch (node.type) {
    case 'text':
      return node.text
    case 'print':
      return str(evaluate(node.value, scope))
    case 'if':
      return render(isTrue(evaluate(node.test, scope)) ? node.body : node.otherwise, scope)
    case 'for':
      return runLoop(node, evaluate(node.items, scope), scope, 0)
    case 'with':
      return renderInside(scope, node.body, node.bindings)
    case 'set':
      assign(node.target, evaluate(node.value, scope), scope)
      return ''
    case 'do':
      evaluate(node.value, scope)
      return ''
    default:
      scope.jump = node.type
      return ''
  }
}

function renderInside(outer: Scope, body: Statement[], bindings: [Expression, Expression][] = []): string {
  const scope = new Scope(outer)
  for (const [target, value] of bindings) assign(target, evaluate(value, outer), scope)
  const text = render(body, scope)
  outer.jump = scope.jump
  return text
}

function assign(target: Expression, value: Value, scope: Scope): void {
  if (target.type === 'name') scope.names.set(target.name, value)
  else if (target.type === 'attribute') {
    const owner = evaluate(target.owner, scope)
    if (!(owner instanceof Namespace)) refuse(owner, `a namespace in which to set "${target.name}"`)
    owner.attributes.set(target.name, value)
  } else if (target.type === 'tuple') {
    const items = itemsOf(value)
    if (items.length !== target.items.length) refuse(value, `${target.items.length} values to unpack`)
    for (const [at, each] of target.items.entries()) assign(each, items[at], scope)
  } else throw new TypeError('only names, and attributes of a namespace, can be set')
}

function runLoop(node: For, whole: Value, outer: Scope, depth: number): string {
  const enter = (item: Value) => {
    const scope = new Scope(outer)
    spend(2)
    assign(node.target, item, scope)
    return scope
  }
  if (typeof whole === 'string') grantLoopOver(whole)
  const passes = (item: Value) => !node.test || isTrue(evaluate(node.test, enter(item)))
  const loop = new Loop(itemsOf(whole), passes, depth, (items) => runLoop(node, items, outer, depth + 1))
  let text = ''
  // Jinja2 also takes the `else` if every pass jumped.
  let finishedAPass = false
  while (loop.advance()) {
    const scope = enter(loop.item)
    scope.names.set('loop', loop)
    text += render(node.body, scope)
    checkLength(text.length)
    if (scope.jump === 'break') break
    finishedAPass ||= !scope.jump
  }
  return finishedAPass ? text : text + renderInside(outer, node.otherwise)
}

function evaluate(node: Expression, scope: Scope): Value {
  spend(1)
  switch (node.type) {
    case 'literal':
      return node.value
    case 'name':
      return scope.get(node.name)
    case 'attribute':
      return attributeOf(evaluate(node.owner, scope), node.name)
    case 'item':
      return itemOf(evaluate(node.owner, scope), evaluate(node.key, scope))
    case 'slice':
      return sliceOf(evaluate(node.owner, scope), evaluateAll(node.bounds, scope))
    case 'list':
      return evaluateAll(node.items, scope)
    case 'tuple':
      return tuple(evaluateAll(node.items, scope))
    case 'dict': {
      const dict: Dict = new Map()
      for (const [key, value] of node.pairs) dict.set(keyIn(dict, evaluate(key, scope)), evaluate(value, scope))
      return dict
    }
    case 'unary': {
      const operand = evaluate(node.operand, scope)
      return node.operator === 'not' ? !isTrue(operand) : node.operator === '-' ? negate(operand) : operand
    }
    case 'binary': {
      const left = evaluate(node.left, scope)
      if (node.operator === 'and') return isTrue(left) ? evaluate(node.right, scope) : left
      if (node.operator === 'or') return isTrue(left) ? left : evaluate(node.right, scope)
      return calculate(node.operator, left, evaluate(node.right, scope))
    }
    case 'comparison': {
      let left = evaluate(node.first, scope)
      for (const [operator, operand] of node.rest) {
        const right = evaluate(operand, scope)
        if (!COMPARISONS[operator]?.(left, right)) return false
        left = right
      }
      return true
    }
    case 'conditional':
      return evaluate(isTrue(evaluate(node.test, scope)) ? node.yes : node.no, scope)
    case 'filter':
      return applyFilter(node.name, evaluate(node.operand, scope), ...evaluateArguments(node.args, scope))
    case 'test':
      return applyTest(node.name, evaluate(node.operand, scope), ...evaluateArguments(node.args, scope))
    case 'call':
      return call(node, scope)
    case 'printed':
      return renderInside(scope, node.body)
    case 'macro':
      return defineMacro(node, scope)
  }
}

const evaluateAll = (nodes: Expression[], scope: Scope) => nodes.map((node) => evaluate(node, scope))

const NONE_NAMED: Named = new Map()

function evaluateArguments(nodes: Argument[], scope: Scope): [Value[], Named] {
  let args: Value[] = []
  let named = NONE_NAMED
  for (const node of nodes) {
    const value = evaluate(node.value, scope)
    if (node.name === '') args.push(value)
    else if (node.name === '*') args = args.concat(passOver(itemsOf(value)))
    else if (node.name === '**') named = new Map([...named, ...passOver(needDict(value))])
    else named = (named === NONE_NAMED ? new Map() : (named as Dict)).set(node.name, value)
  }
  return [args, named]
}

function call({ callee, args }: Call, scope: Scope): Value {
  const called =
    callee.type === 'attribute' ? calleeOf(evaluate(callee.owner, scope), callee.name) : evaluate(callee, scope)
  const [positional, named] = evaluateArguments(args, scope)
  if (typeof called === 'function') return called(positional, named)
  if (called instanceof Loop) return called.recurse(positional[0])
  throw new TypeError(`${'name' in callee ? `"${callee.name}"` : 'what it calls'} is ${kindOf(called)}, not a function`)
}

function defineMacro({ parameters, body }: Macro, outer: Scope): Callable {
  return (args, named) => {
    const scope = new Scope(outer)
    const others = new Map(named)
    spend(4 + parameters.length)
    for (const [at, { name, value }] of parameters.entries()) {
      scope.names.set(name, at < args.length ? args[at] : others.has(name) ? others.get(name) : evaluate(value, scope))
      others.delete(name)
    }
    const implicit = { caller: others.get('caller'), varargs: tuple(args.slice(parameters.length)), kwargs: others }
    others.delete('caller')
    for (const [name, value] of Object.entries(implicit)) if (!scope.names.has(name)) scope.names.set(name, value)
    return render(body, scope)
  }
}
