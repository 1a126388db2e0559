import { ExpressionParser, literal } from './expressions.ts'
import { Lexer } from './lexer.ts'
import type { Argument, Expression, Statement } from './syntax.ts'

/** Reads a template. Throws a `SyntaxError` that names the line. */
export function parseTemplate(source: string): Statement[] {
  return new StatementParser(new Lexer(source)).until()
}

class StatementParser extends ExpressionParser {
  /** Reads up to the name of one of these tags or, given none, to the end. */
  until(...tags: string[]): Statement[] {
    const { tokens } = this
    const body: Statement[] = []
    while (tokens.peek().kind !== 'end') {
      if (tokens.skip('{{')) {
        body.push({ type: 'print', value: this.tuple() })
        tokens.expect('}}')
      } else if (tokens.skip('{%')) {
        if (tokens.sees(...tags)) return body
        body.push(this.#statement())
        tokens.expect('%}')
      } else body.push({ type: 'text', text: tokens.take().text })
    }
    return tags.length > 0 ? tokens.unexpected(`"${tags.at(-1)}"`) : body
  }

  #branch(...tags: string[]): Statement[] {
    this.tokens.skip(':')
    this.tokens.expect('%}')
    return this.until(...tags)
  }

  #body(endTag: string): Statement[] {
    const body = this.#branch(endTag)
    this.tokens.take()
    return body
  }

  #statement(): Statement {
    const { tokens } = this
    if (tokens.skip('if')) return this.#if()
    if (tokens.skip('for')) return this.#for()
    if (tokens.skip('set')) return this.#set()
    if (tokens.skip('macro')) return this.#macro()
    if (tokens.skip('call')) return this.#call()
    if (tokens.skip('with')) return this.#with()
    if (tokens.skip('block')) return this.#block()
    if (tokens.skip('filter')) return { type: 'print', value: this.#printed('endfilter', (text) => this.filter(text)) }
    // transformers marks the assistant's text with it, for training.
    if (tokens.skip('generation')) return { type: 'with', bindings: [], body: this.#body('endgeneration') }
    if (tokens.skip('print')) return { type: 'print', value: this.expression() }
    if (tokens.skip('do')) return { type: 'do', value: this.tuple() }
    if (tokens.skip('break')) return { type: 'break' }
    if (tokens.skip('continue')) return { type: 'continue' }
    return tokens.unexpected('a tag that chat templates can use')
  }

  #if(): Statement {
    const test = this.tuple()
    const body = this.#branch('elif', 'else', 'endif')
    return { type: 'if', test, body, otherwise: this.tokens.skip('elif') ? [this.#if()] : this.#otherwise('endif') }
  }

  #otherwise(endTag: string): Statement[] {
    return this.tokens.take().text === 'else' ? this.#body(endTag) : []
  }

  #for(): Statement {
    const target = this.tuple(() => this.member())
    this.tokens.expect('in')
    const items = this.tuple(() => this.condition())
    const test = this.tokens.skip('if') ? this.expression() : undefined
    const isRecursive = this.tokens.skip('recursive')
    const body = this.#branch('else', 'endfor')
    return { type: 'for', target, items, test, isRecursive, body, otherwise: this.#otherwise('endfor') }
  }

  #set(): Statement {
    const target = this.tuple(() => this.member())
    return { type: 'set', target, value: this.tokens.skip('=') ? this.tuple() : this.#printed('endset') }
  }

  /** A block's text, passed through the filters that stand before it. */
  #printed(endTag: string, firstFilter = (text: Expression) => text): Expression {
    const printed: Expression = { type: 'printed', body: [] }
    const filtered = this.filtered(firstFilter(printed))
    printed.body = this.#body(endTag)
    return filtered
  }

  #macro(): Statement {
    const target: Expression = { type: 'name', name: this.tokens.name() }
    return {
      type: 'set',
      target,
      value: { type: 'macro', parameters: this.#parameters(), body: this.#body('endmacro') },
    }
  }

  #call(): Statement {
    const parameters = this.#parameters()
    const call = this.expression()
    if (call.type !== 'call') return this.tokens.unexpected('a call')
    call.args.push({ name: 'caller', value: { type: 'macro', parameters, body: this.#body('endcall') } })
    return { type: 'print', value: call }
  }

  #parameters(): Argument[] {
    const { tokens } = this
    const parameter = () => ({ name: tokens.name(), value: tokens.skip('=') ? this.expression() : literal(undefined) })
    return tokens.skip('(') ? this.listUntil(')', parameter) : []
  }

  #with(): Statement {
    const bindings = []
    while (!this.tokens.sees('%}')) {
      bindings.push(this.pair('='))
      this.tokens.skip(',')
    }
    return { type: 'with', bindings, body: this.#body('endwith') }
  }

  /** No template can extend another, so a block is printed where it stands. */
  #block(): Statement {
    const name = this.tokens.name()
    this.tokens.skip('scoped')
    const body = this.#body('endblock')
    this.tokens.skip(name)
    return { type: 'with', bindings: [], body }
  }
}
