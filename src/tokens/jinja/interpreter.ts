import { checkLength, grantLoopOver, spend, withinBudget } from './budget.ts'
import { ExpressionCompiler } from './evaluators.ts'
import { GLOBALS } from './globals.ts'
import { Loop } from './loop.ts'
import { str } from './print.ts'
import { type Evaluate, Frame, Scope, unset } from './scope.ts'
import { parseTemplate } from './statements.ts'
import type { Expression, For, Macro, Statement } from './syntax.ts'
import { type Callable, type Dict, isTrue, itemsOf, lift, Namespace, refuse, tuple, type Value } from './values.ts'

/**
 * Compiles a chat template to a function of its variables. A model knows only what Python rendered, so this folder is
 * Jinja2 as transformers sets it up, with Python's meaning for every value: `True`, `1.0`, `strip('\n')`.
 * Templates are untrusted, so they become closures and never JavaScript source.
 */
export function compileTemplate(source: string): (variables: object) => string {
  const scope = new Scope()
  const run = new Compiler().block(parseTemplate(source), scope)
  const names = Array.from(scope.slots, ([name, slot]) => ({ name, slot, global: GLOBALS.get(name) }))
  return (variables) => {
    const frame = new Frame(scope)
    const { messages } = variables as { messages?: unknown }
    const bindAll = () => {
      const given = lift(variables) as Dict
      for (const { name, slot, global } of names)
        frame.slots[slot] = global && !given.has(name) ? global : given.get(name)
    }
    withinBudget(Array.isArray(messages) ? messages.length : 0, bindAll, () => run(frame))
    return frame.text
  }
}

type Run = Evaluate<unknown>
type Assign = (frame: Frame, value: Value) => void

/** What a macro has besides its parameters. */
const IMPLICIT = ['caller', 'varargs', 'kwargs']

/** Turns each statement into a closure. */
class Compiler extends ExpressionCompiler {
  /** Pays for all of its steps at once. */
  block(body: Statement[], scope: Scope): Run {
    const before = this.steps
    this.steps = body.length
    const runs = body.map((statement) => this.#statement(statement, scope))
    const { steps } = this
    this.steps = before
    const [only] = runs
    if (only && runs.length === 1)
      return (frame) => {
        spend(steps)
        only(frame)
      }
    return (frame) => {
      spend(steps)
      for (let at = 0; at < runs.length && frame.jump === undefined; at++) (runs[at] as Run)(frame)
    }
  }

  #statement(node: Statement, scope: Scope): Run {
    switch (node.type) {
      case 'text': {
        const { text } = node
        return (frame) => print(frame, text)
      }
      case 'print': {
        const value = this.expression(node.value, scope)
        return (frame) => print(frame, str(value(frame)))
      }
      case 'if': {
        const [test, body] = [this.expression(node.test, scope), this.block(node.body, scope)]
        if (node.otherwise.length === 0) return (frame) => isTrue(test(frame)) && body(frame)
        const otherwise = this.block(node.otherwise, scope)
        return (frame) => (isTrue(test(frame)) ? body(frame) : otherwise(frame))
      }
      case 'for':
        return this.#for(node, scope)
      case 'with':
        return this.#inside(scope, node.body, node.bindings)
      case 'set': {
        const [assign, value] = [this.#target(node.target, scope), this.expression(node.value, scope)]
        return (frame) => assign(frame, value(frame))
      }
      case 'do':
        return this.expression(node.value, scope)
      default:
        return (frame) => (frame.jump = node.type)
    }
  }

  #target(node: Expression, scope: Scope): Assign {
    this.steps++
    if (node.type === 'name') {
      const slot = scope.slotOf(node.name)
      return (frame, value) => (frame.slots[slot] = value)
    }
    if (node.type === 'attribute') {
      const [ownerOf, { name }] = [this.expression(node.owner, scope), node]
      return (frame, value) => {
        const owner = ownerOf(frame)
        if (!(owner instanceof Namespace)) refuse(owner, `a namespace in which to set "${name}"`)
        owner.attributes.set(name, value)
      }
    }
    const targets = node.type === 'tuple' && node.items.map((item) => this.#target(item, scope))
    return (frame, value) => {
      if (!targets) throw new TypeError('only names, and attributes of a namespace, can be set')
      const items = itemsOf(value)
      if (items.length !== targets.length) refuse(value, `${targets.length} values to unpack`)
      for (let at = 0; at < targets.length; at++) (targets[at] as Assign)(frame, items[at])
    }
  }

  /** Runs statements in a scope of their own. */
  #inside(outer: Scope, body: Statement[], pairs: [Expression, Expression][] = []): Run {
    const scope = new Scope(outer, [...pairs.flatMap(([target]) => namesIn(target)), ...namesSetBy(body)], false)
    const bindings = pairs.map(([to, value]) => ({
      assign: this.#target(to, scope),
      value: this.expression(value, outer),
    }))
    const [slots, run] = [[...scope.slots.values()], this.block(body, scope)]
    this.steps += slots.length
    return (frame) => {
      unset(frame, slots)
      for (const { assign, value } of bindings) assign(frame, value(frame))
      run(frame)
    }
  }

  protected printed(body: Statement[], scope: Scope): Evaluate {
    const run = this.#inside(scope, body)
    return (frame) => {
      const before = frame.text
      frame.text = ''
      run(frame)
      const { text } = frame
      frame.text = before
      return text
    }
  }

  #for(node: For, scope: Scope): Run {
    const items = this.expression(node.items, scope)
    if (!node.isRecursive) {
      const loop = this.#loop(node, scope)
      return (frame) => loop(frame, items(frame), 0)
    }
    // Each level needs slots of its own.
    const level = new Scope(scope)
    const loop = this.#loop(node, level)
    function render(outer: Frame, whole: Value, depth: number): string {
      const frame = new Frame(level, outer)
      spend(frame.slots.length)
      loop(frame, whole, depth, (inner) => render(outer, inner, depth + 1))
      return frame.text
    }
    return (frame) => print(frame, render(frame, items(frame), 0))
  }

  #loop(node: For, outer: Scope): (frame: Frame, whole: Value, depth: number, recurse?: Loop['recurse']) => void {
    const otherwise = node.otherwise.length > 0 ? this.#inside(outer, node.otherwise) : undefined
    const before = this.steps
    const [targets, locals] = [namesIn(node.target), namesSetBy(node.body)]
    const scope = new Scope(outer, [...targets, 'loop', ...locals], false)
    const [assign, body] = [this.#target(node.target, scope), this.block(node.body, scope)]
    const [loopSlot, slots] = [scope.slotOf('loop'), locals.map((name) => scope.slotOf(name))]
    const passes = node.test && this.#loopTest(node.target, node.test, new Scope(outer, targets, false))
    const steps = 1 + slots.length + this.steps - before
    return (frame, whole, depth, recurse) => {
      if (typeof whole === 'string') grantLoopOver(whole)
      const loop = new Loop(itemsOf(whole), passes?.(frame), depth, recurse)
      // Jinja2 also takes the `else` if every pass jumped.
      let finishedAPass = false
      while (loop.advance()) {
        spend(steps)
        unset(frame, slots)
        assign(frame, loop.item)
        frame.slots[loopSlot] = loop
        body(frame)
        const { jump } = frame
        frame.jump = undefined
        if (jump === undefined) finishedAPass = true
        else if (jump === 'break') break
      }
      if (!finishedAPass) otherwise?.(frame)
    }
  }

  /** A loop's `if`. It may be asked of a later item in the middle of a pass, so it has a scope of its own. */
  #loopTest(target: Expression, node: Expression, scope: Scope): Evaluate<(item: Value) => boolean> {
    const before = this.steps
    const [assign, test] = [this.#target(target, scope), this.expression(node, scope)]
    const steps = this.steps - before
    this.steps = before
    return (frame) => (item) => {
      spend(steps)
      assign(frame, item)
      return isTrue(test(frame))
    }
  }

  protected macro(node: Macro, outer: Scope): Evaluate {
    const before = this.steps
    const names = node.parameters.map(({ name }) => name)
    const scope = new Scope(outer, [...names, ...IMPLICIT, ...namesSetBy(node.body)])
    const parameters = node.parameters.map(({ name, value }) => ({
      name,
      slot: scope.slotOf(name),
      byDefault: this.expression(value, scope),
    }))
    const body = this.block(node.body, scope)
    const implicit = IMPLICIT.filter((name) => scope.read.has(name) && !names.includes(name))
    const steps = 4 + scope.blank.length + this.steps - before
    this.steps = before
    return (definer): Callable =>
      (args, named) => {
        const frame = new Frame(scope, definer)
        spend(steps)
        for (const [at, { name, slot, byDefault }] of parameters.entries())
          frame.slots[slot] = at < args.length ? args[at] : named.has(name) ? named.get(name) : byDefault(frame)
        for (const name of implicit) frame.slots[scope.slotOf(name)] = implicitValue(name, names, args, named)
        body(frame)
        return frame.text
      }
  }
}

function print(frame: Frame, text: string): void {
  frame.text += text
  checkLength(frame.text.length)
}

function implicitValue(name: string, parameters: Value[], ...[args, named]: Parameters<Callable>): Value {
  if (name === 'caller') return named.get(name)
  if (name === 'varargs') return tuple(args.slice(parameters.length))
  return new Map([...named].filter(([key]) => key !== 'caller' && !parameters.includes(key)))
}

function namesIn(target: Expression): string[] {
  return target.type === 'name' ? [target.name] : target.type === 'tuple' ? target.items.flatMap(namesIn) : []
}

/** The names that statements may set in the scope that they stand in. */
function namesSetBy(body: Statement[]): string[] {
  return body.flatMap((node) => {
    if (node.type === 'if') return [...namesSetBy(node.body), ...namesSetBy(node.otherwise)]
    return node.type === 'set' ? namesIn(node.target) : []
  })
}
