import { collect, createParser, type Parser, type ParserOptions } from '../../catalog/index.ts'
import { type ParseEvent, parseJson } from '../../common/index.ts'

/** Tells where a turn stands, for the rare times that only a parser can. Until it is asked, it parses nothing. */
export class TurnSoFar {
  readonly #options: ParserOptions
  readonly #events: ParseEvent[] = []
  #parser: Parser | undefined
  #unread = ''
  #isInAnswer = true
  #backticks = 0
  /** The latest call's arguments. */
  #arguments = ''

  constructor({ format, tools, toolChoice, prompt, startsIn, assume, jsonCalls }: ParserOptions) {
    // A call that the request rules out is still something that the model has said.
    this.#options = {
      format,
      tools,
      toolChoice: jsonCalls ? toolChoice : undefined,
      prompt,
      startsIn,
      assume,
      jsonCalls,
    }
  }

  add(text: string): void {
    this.#unread += text
  }

  /** Whether a marker here may be only quoted: in reasoning, in a call's arguments or in Markdown code. */
  mayQuote(): boolean {
    this.#read()
    // In some formats, it is the stop token that closes a call.
    const isAfterArguments = this.#arguments.trimEnd().endsWith('}') && parseJson(this.#arguments) !== undefined
    return !(this.#isInAnswer || isAfterArguments) || this.#backticks % 2 === 1
  }

  /** Whether a model could have ended its turn here: it has an answer or a call, and is not inside a call. */
  isWhole(): boolean {
    const last = this.#read().end('stop')
    const { content, toolCalls, finishReason } = collect([...this.#events, ...last])
    return finishReason !== 'length' && (content !== '' || toolCalls.length > 0)
  }

  #read(): Parser {
    this.#parser ??= createParser(this.#options)
    for (const event of this.#parser.push(this.#unread)) {
      this.#events.push(event)
      if (event.type === 'content') this.#backticks += event.text.split('`').length - 1
      if (event.type === 'diagnostic') continue
      this.#isInAnswer = event.type === 'content' || event.type === 'call-end'
      this.#arguments = event.type === 'call-arguments' ? this.#arguments + event.text : ''
    }
    this.#unread = ''
    return this.#parser
  }
}
