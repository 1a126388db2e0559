import type { Lexer } from './lexer.ts'
import type { Argument, Expression } from './syntax.ts'
import { Float, integer, type Value } from './values.ts'

export const literal = (value: Value): Expression => ({ type: 'literal', value })

const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
)
/** From the loosest to the tightest. Unlike Python's, Jinja's `**` groups to the left. */
const ARITHMETIC = [['+', '-'], ['~'], ['*', '/', '//', '%'], ['**']]

/** Reads Jinja's expressions. Each method reads those that bind tighter than the one before it. */
export class ExpressionParser {
  constructor(protected readonly tokens: Lexer) {}

  /** Items with commas between them are a tuple, even without brackets. */
  protected tuple(item = () => this.expression()): Expression {
    const first = item()
    if (!this.tokens.sees(',')) return first
    const items = [first]
    while (this.tokens.skip(',') && !this.tokens.sees('}}', '%}', ')', 'in', '=')) items.push(item())
    return { type: 'tuple', items }
  }

  protected expression(): Expression {
    let yes = this.condition()
    while (this.tokens.skip('if')) {
      const test = this.condition()
      yes = { type: 'conditional', test, yes, no: this.tokens.skip('else') ? this.expression() : literal(undefined) }
    }
    return yes
  }

  protected condition(): Expression {
    return this.#chain(['or'], () => this.#chain(['and'], () => this.#negation()))
  }

  #chain(operators: string[], operand: () => Expression): Expression {
    let left = operand()
    while (this.tokens.sees(...operators))
      left = { type: 'binary', operator: this.tokens.take().text, left, right: operand() }
    return left
  }

  #negation(): Expression {
    return this.tokens.skip('not') ? { type: 'unary', operator: 'not', operand: this.#negation() } : this.#comparison()
  }

  #comparison(): Expression {
    const first = this.#arithmetic()
    const rest: [string, Expression][] = []
    while (this.tokens.sees('==', '!=', '<', '<=', '>', '>=', 'in', 'not')) {
      const { text } = this.tokens.take()
      if (text === 'not') this.tokens.expect('in')
      rest.push([text === 'not' ? 'not in' : text, this.#arithmetic()])
    }
    return rest.length > 0 ? { type: 'comparison', first, rest } : first
  }

  #arithmetic(level = 0): Expression {
    const operators = ARITHMETIC[level]
    return operators ? this.#chain(operators, () => this.#arithmetic(level + 1)) : this.filtered(this.#signed())
  }

  protected filtered(operand: Expression): Expression {
    if (this.tokens.skip('|')) return this.filtered(this.filter(operand))
    if (this.tokens.skip('is')) return this.filtered(this.#test(operand))
    return this.tokens.sees('(') ? this.filtered({ type: 'call', callee: operand, args: this.arguments() }) : operand
  }

  protected filter(operand: Expression): Expression {
    return { type: 'filter', operand, name: this.tokens.name(), args: this.arguments() }
  }

  #test(operand: Expression): Expression {
    const { tokens } = this
    if (tokens.skip('not')) return { type: 'unary', operator: 'not', operand: this.#test(operand) }
    const name = tokens.name()
    const bare = tokens.peek().kind === 'symbol' ? tokens.sees('[', '{') : !tokens.sees('else', 'or', 'and', 'if')
    return { type: 'test', operand, name, args: bare ? [{ name: '', value: this.member() }] : this.arguments() }
  }

  #signed(): Expression {
    if (!this.tokens.sees('-', '+')) return this.member()
    return { type: 'unary', operator: this.tokens.take().text, operand: this.#signed() }
  }

  protected member(owner = this.#primary()): Expression {
    const { tokens } = this
    if (tokens.sees('(')) return this.member({ type: 'call', callee: owner, args: this.arguments() })
    if (tokens.skip('[')) return this.member(this.#subscript(owner))
    if (!tokens.skip('.')) return owner
    if (tokens.peek().kind === 'integer') return this.member({ type: 'item', owner, key: this.#primary() })
    return this.member({ type: 'attribute', owner, name: tokens.name() })
  }

  #subscript(owner: Expression): Expression {
    const bound = () => (this.tokens.sees(':', ']') ? literal(null) : this.tuple())
    const key = bound()
    const bounds = [key]
    while (bounds.length < 3 && this.tokens.skip(':')) bounds.push(bound())
    this.tokens.expect(']')
    return bounds.length > 1 ? { type: 'slice', owner, bounds } : { type: 'item', owner, key }
  }

  #primary(): Expression {
    const { tokens } = this
    if (tokens.skip('[')) return { type: 'list', items: this.listUntil(']', () => this.expression()) }
    if (tokens.skip('{')) return { type: 'dict', pairs: this.listUntil('}', () => this.pair(':')) }
    if (tokens.skip('(')) {
      const inner: Expression = tokens.sees(')') ? { type: 'tuple', items: [] } : this.tuple()
      tokens.expect(')')
      return inner
    }
    if (['symbol', 'end'].includes(tokens.peek().kind)) tokens.unexpected('a value')
    let { kind, text } = tokens.take()
    if (kind === 'name') return CONSTANTS.has(text) ? literal(CONSTANTS.get(text)) : { type: 'name', name: text }
    if (kind === 'integer') return literal(integer(BigInt(text.replaceAll('_', ''))))
    if (kind === 'float') return literal(new Float(Number(text.replaceAll('_', ''))))
    while (tokens.peek().kind === 'string') text += tokens.take().text
    return literal(text)
  }

  protected pair(separator: string): [Expression, Expression] {
    const left = this.expression()
    this.tokens.expect(separator)
    return [left, this.expression()]
  }

  /** The arguments in brackets, if there are any. */
  protected arguments(): Argument[] {
    const { tokens } = this
    if (!tokens.skip('(')) return []
    return this.listUntil(')', () => {
      const named = tokens.peek(1).kind === 'symbol' && tokens.peek(1).text === '='
      const name = named || tokens.sees('*', '**') ? tokens.take().text : ''
      if (named) tokens.expect('=')
      return { name, value: this.expression() }
    })
  }

  protected listUntil<Item>(closer: string, item: () => Item): Item[] {
    const items: Item[] = []
    while (!this.tokens.skip(closer)) {
      items.push(item())
      if (!this.tokens.sees(closer)) this.tokens.expect(',')
    }
    return items
  }
}
