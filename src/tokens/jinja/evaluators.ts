import { calculate, negate } from './arithmetic.ts'
import { COMPARISONS, equalsText, keyIn } from './compare.ts'
import { filterNamed, testNamed } from './filters.ts'
import { Loop } from './loop.ts'
import { attributeOf, calleeOf, isDictMethod, itemOf, sliceOf } from './members.ts'
import type { Evaluate, Scope } from './scope.ts'
import type { Argument, Call, Comparison, Expression, Macro, Statement } from './syntax.ts'
import { type Dict, isTrue, itemsOf, kindOf, type Named, needDict, passOver, tuple, type Value } from './values.ts'

const NONE_NAMED: Named = new Map()

/** Turns each expression into a closure. All that the source alone decides is decided here, once. */
export abstract class ExpressionCompiler {
  /** The steps that the block being compiled costs, if all of its expressions are evaluated. */
  protected steps = 0

  protected abstract printed(body: Statement[], scope: Scope): Evaluate
  protected abstract macro(node: Macro, scope: Scope): Evaluate

  protected expression(node: Expression, scope: Scope): Evaluate {
    this.steps++
    switch (node.type) {
      case 'literal': {
        const { value } = node
        return () => value
      }
      case 'name':
        return scope.reader(node.name)
      case 'attribute':
        return attribute(this.expression(node.owner, scope), node.name)
      case 'item': {
        const owner = this.expression(node.owner, scope)
        const name = textIn(node.key)
        // Only a method's name tells `owner['name']` from `owner.name`.
        if (name !== undefined && !isDictMethod(name)) return attribute(owner, name)
        const key = this.expression(node.key, scope)
        return (frame) => itemOf(owner(frame), key(frame))
      }
      case 'slice': {
        const [owner, bounds] = [this.expression(node.owner, scope), this.#list(node.bounds, scope)]
        return (frame) => sliceOf(owner(frame), bounds(frame))
      }
      case 'list':
        return this.#list(node.items, scope)
      case 'tuple': {
        const items = this.#list(node.items, scope)
        return (frame) => tuple(items(frame))
      }
      case 'dict':
        return this.#dict(node.pairs, scope)
      case 'unary': {
        const operand = this.expression(node.operand, scope)
        if (node.operator === 'not') return (frame) => !isTrue(operand(frame))
        return node.operator === '-' ? (frame) => negate(operand(frame)) : operand
      }
      case 'binary':
        return binary(node.operator, this.expression(node.left, scope), this.expression(node.right, scope))
      case 'comparison':
        return this.#comparison(node, scope)
      case 'conditional': {
        const test = this.expression(node.test, scope)
        const [yes, no] = [this.expression(node.yes, scope), this.expression(node.no, scope)]
        return (frame) => (isTrue(test(frame)) ? yes(frame) : no(frame))
      }
      case 'filter':
      case 'test': {
        const apply = node.type === 'filter' ? filterNamed(node.name) : testNamed(node.name)
        const operand = this.expression(node.operand, scope)
        if (node.args.length === 0) return (frame) => apply(operand(frame), [], NONE_NAMED)
        const [args, named] = this.#arguments(node.args, scope)
        return (frame) => apply(operand(frame), args(frame), named(frame))
      }
      case 'call':
        return this.#call(node, scope)
      case 'printed':
        return this.printed(node.body, scope)
      case 'macro':
        return this.macro(node, scope)
    }
  }

  #list(nodes: Expression[], scope: Scope): Evaluate<Value[]> {
    const items = nodes.map((node) => this.expression(node, scope))
    return (frame) => items.map((item) => item(frame))
  }

  #dict(nodes: [Expression, Expression][], scope: Scope): Evaluate {
    const pairs = nodes.map(([key, value]) => ({
      key: this.expression(key, scope),
      value: this.expression(value, scope),
    }))
    return (frame) => {
      const dict: Dict = new Map()
      for (const { key, value } of pairs) dict.set(keyIn(dict, key(frame)), value(frame))
      return dict
    }
  }

  #comparison(node: Comparison, scope: Scope): Evaluate {
    const first = this.expression(node.first, scope)
    const links = node.rest.map(([operator, operand]) => ({
      operator,
      text: textIn(operand),
      holds: COMPARISONS[operator] as (typeof COMPARISONS)[string],
      operand: this.expression(operand, scope),
    }))
    if (links.length === 1) {
      const { operator, text, holds, operand } = links[0] as (typeof links)[number]
      if (text !== undefined && operator === '==') return (frame) => equalsText(first(frame), text)
      if (text !== undefined && operator === '!=') return (frame) => !equalsText(first(frame), text)
      return (frame) => holds(first(frame), operand(frame))
    }
    return (frame) => {
      let left = first(frame)
      for (const { holds, operand } of links) {
        const right = operand(frame)
        if (!holds(left, right)) return false
        left = right
      }
      return true
    }
  }

  /** Those by position, and those by name. */
  #arguments(nodes: Argument[], scope: Scope): [Evaluate<Value[]>, Evaluate<Named>] {
    const all = nodes.map(({ name, value }) => ({ name, value: this.expression(value, scope) }))
    const byPosition = all.filter(({ name }) => name === '' || name === '*')
    const byName = all.filter((each) => !byPosition.includes(each))
    const args: Evaluate<Value[]> = (frame) => {
      let args: Value[] = []
      for (const { name, value } of byPosition) {
        if (name === '') args.push(value(frame))
        else args = args.concat(passOver(itemsOf(value(frame))))
      }
      return args
    }
    const named: Evaluate<Named> = (frame) => {
      const named: Dict = new Map()
      for (const { name, value } of byName) {
        if (name !== '**') named.set(name, value(frame))
        else for (const [key, item] of passOver(needDict(value(frame)))) named.set(key, item)
      }
      return named
    }
    return [args, byName.length > 0 ? named : () => NONE_NAMED]
  }

  #call({ callee, args: nodes }: Call, scope: Scope): Evaluate {
    const method = callee.type === 'attribute' ? callee.name : undefined
    const first = this.expression(callee.type === 'attribute' ? callee.owner : callee, scope)
    const [args, named] = this.#arguments(nodes, scope)
    const label = 'name' in callee ? `"${callee.name}"` : 'what it calls'
    return (frame) => {
      const called = method === undefined ? first(frame) : calleeOf(first(frame), method)
      if (typeof called === 'function') return called(args(frame), named(frame))
      if (called instanceof Loop && called.recurse) return called.recurse(args(frame)[0])
      throw new TypeError(`${label} is ${kindOf(called)}, not a function`)
    }
  }
}

/** A literal short enough that to compare with it is one step. */
function textIn(node: Expression): string | undefined {
  return node.type === 'literal' && typeof node.value === 'string' && node.value.length < 64 ? node.value : undefined
}

function attribute(ownerOf: Evaluate, name: string): Evaluate {
  if (isDictMethod(name)) return (frame) => attributeOf(ownerOf(frame), name)
  return (frame) => {
    const owner = ownerOf(frame)
    return owner instanceof Map ? owner.get(name) : attributeOf(owner, name)
  }
}

function binary(operator: string, left: Evaluate, right: Evaluate): Evaluate {
  if (operator !== 'and' && operator !== 'or') return (frame) => calculate(operator, left(frame), right(frame))
  const endsOn = operator === 'or'
  return (frame) => {
    const value = left(frame)
    return isTrue(value) === endsOn ? value : right(frame)
  }
}
