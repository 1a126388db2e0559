import { collect, createParser, type Parser, type ParserOptions, resolveFormat } from '../../catalog/index.ts'
import { type ParseEvent, parseJson } from '../../common/index.ts'

const FENCE = /^\s*```[^`]*$/

function isOpenJson(text: string): boolean {
  const bare = text.replace(/\\./gs, '').replace(/"[^"]*"?/g, '')
  return /^\s*[{[]/.test(bare) && bare.split(/[{[]/).length > bare.split(/[}\]]/).length
}

/** Tells where a turn stands, for the rare times that only a parser can. Until it is asked, it parses nothing. */
export class TurnSoFar {
  readonly #options: ParserOptions
  readonly #events: ParseEvent[] = []
  #parser: Parser | undefined
  #unread = ''
  #isInAnswer = true
  #isInFence = false
  /** The answer's latest line. */
  #line = ''
  /** The latest call's arguments. */
  #arguments = ''

  constructor(
    { format, tools, toolChoice, prompt, startsIn, assume, jsonCalls }: ParserOptions,
    private readonly wantsJson: boolean,
  ) {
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
    return !(this.#isInAnswer || isAfterArguments) || this.#isInCode()
  }

  /** Whether a model could have ended its turn here: it has an answer or a call, and is not inside a call, a marker or JSON. */
  isWhole(): boolean {
    const last = this.#read().end('stop')
    const { content, toolCalls, finishReason } = collect([...this.#events, ...last])
    const held = last
      .map((event) => (event.type === 'content' ? event.text : ''))
      .join('')
      .trim()
    const { markers } = resolveFormat(this.#options)
    const isInMarker = /^[<[]./.test(held) && markers.some((marker) => marker.trim().startsWith(held))
    const isCut = finishReason === 'length' || isInMarker || (this.wantsJson && isOpenJson(content))
    return !isCut && (content !== '' || toolCalls.length > 0)
  }

  #isInCode(): boolean {
    if (FENCE.test(this.#line)) return !this.#isInFence
    return this.#isInFence || this.#line.split('`').length % 2 === 0
  }

  #readAnswer(text: string): void {
    const lines = (this.#line + text).split('\n')
    this.#line = lines.pop() ?? ''
    for (const line of lines) if (FENCE.test(line)) this.#isInFence = !this.#isInFence
  }

  #read(): Parser {
    this.#parser ??= createParser(this.#options)
    for (const event of this.#parser.push(this.#unread)) {
      this.#events.push(event)
      if (event.type === 'content') this.#readAnswer(event.text)
      if (event.type === 'diagnostic') continue
      this.#isInAnswer = event.type === 'content' || event.type === 'call-end'
      this.#arguments = event.type === 'call-arguments' ? this.#arguments + event.text : ''
    }
    this.#unread = ''
    return this.#parser
  }
}
