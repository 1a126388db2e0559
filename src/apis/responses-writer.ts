import { escapeJson, type Json, merged, type Strand, writeJson } from '../common/index.ts'
import { mintId, unixTime } from '../common/wire.ts'
import { type ApiFailure, openAiError } from '../stream/errors.ts'
import type { StreamEvent } from '../stream/events.ts'
import { GrowingText } from '../stream/growing-text.ts'
import { EventWriter, fieldsOf, namedFrame } from './event-writer.ts'
import { type CallReader, callReader } from './responses-calls.ts'
import { type Item, messageItem, reasoningItem } from './responses-items.ts'
import type { Toolbox } from './toolbox.ts'

type Status = 'in_progress' | 'completed' | 'incomplete' | 'failed'

/** What a response needs to know of its request. */
export interface ResponsesContext {
  /** The request's fields that a response repeats. */
  echoed: Json
  tools: Pick<Toolbox, 'find'>
  encryptsReasoning: boolean
}

/** An item as far as it has been written. */
interface WrittenItem {
  item: Item
  index: number
  status: Status
  written: GrowingText
  /** The name of its delta events, if it has any, and the fields that they all have. */
  deltaType: string
  address: string
}

interface Call {
  reader: CallReader
  output?: WrittenItem
}

/** This SDK's stream helper throws on an event that it does not know, such as a piece of a patch. */
const OPENAI_JS = /^\w*OpenAI\/JS/

const INCOMPLETE_REASONS: Record<string, string> = { length: 'max_output_tokens', content_filter: 'content_filter' }

/** Writes a turn as the Responses API's output items. Its closing events repeat all the text, so it keeps that. */
export class ResponsesWriter extends EventWriter {
  readonly #context: ResponsesContext
  readonly #streamsDiffs: boolean
  readonly #envelope = { id: mintId('resp_'), object: 'response', created_at: unixTime() }
  readonly #output: WrittenItem[] = []
  readonly #calls: Call[] = []
  /** The reasoning or the message that is being written. */
  #prose: WrittenItem | undefined
  #strand: Strand | undefined
  #sequence = 0

  constructor(context: ResponsesContext, userAgent = '') {
    super()
    this.#context = context
    this.#streamsDiffs = !OPENAI_JS.test(userAgent)
  }

  /** A cut call is left out, as clients run every call that they find in a whole response. */
  protected whole(): string {
    const kept = this.#output.filter(({ status }) => status !== 'incomplete')
    this.#endProse(this.#status)
    return writeJson(this.#response(this.#status, kept))
  }

  protected start(): string {
    return this.#frame('created', { response: this.#response('in_progress') }) + this.ping()
  }

  protected event(event: StreamEvent): string {
    if (event.type === 'reasoning' || event.type === 'content') {
      const start = event.type === this.#strand ? '' : this.#startProse(event.type)
      return start + this.#append(this.#prose as WrittenItem, event.text)
    }
    if (event.type === 'call-start') {
      const tool = this.#context.tools.find(event.name) ?? { name: event.name, type: 'function' }
      const call = { reader: callReader(event.id, tool, this.#streamsDiffs) }
      this.#calls[event.index] = call
      return this.#endProse('completed') + this.#advance(call, '')
    }
    if (event.type !== 'call-arguments' && event.type !== 'call-end') return ''
    const call = this.#calls[event.index] as Call
    if (event.type === 'call-arguments') return this.#advance(call, call.reader.push(event.text))
    if (event.complete)
      return this.#advance(call, call.reader.end()) + this.#end(call.output as WrittenItem, 'completed')
    // Codex runs every call that is announced as done, whatever its status.
    if (call.output) call.output.status = 'incomplete'
    return ''
  }

  protected complete(): string {
    const status = this.#status
    return this.#endProse(status) + this.#frame(status, { response: this.#response(status) })
  }

  /** The openai SDK throws on the first event, and Codex on the second. */
  protected error(failure: ApiFailure): string {
    const { error } = openAiError(failure)
    const summary = { code: failure.code === 'context-full' ? error.code : 'server_error', message: failure.message }
    const response = { ...this.#response('failed'), error: summary }
    const event = namedFrame('error', fieldsOf({ ...summary, param: null, error, sequence_number: this.#sequence++ }))
    return event + this.#frame('failed', { response })
  }

  /** Codex's idle timer ignores comments. The SDK replaces its snapshot with this one, so it must be up to date. */
  protected ping(): string {
    return this.#frame('in_progress', { response: this.#response('in_progress') })
  }

  get #status(): Status {
    return INCOMPLETE_REASONS[this.finish.reason] ? 'incomplete' : 'completed'
  }

  #startProse(strand: Strand): string {
    const ended = this.#endProse('completed')
    this.#prose = this.#add(strand === 'content' ? messageItem() : reasoningItem(this.#context.encryptsReasoning))
    this.#strand = strand
    return ended + this.#announce(this.#prose)
  }

  #endProse(status: Status): string {
    const prose = this.#prose
    this.#prose = undefined
    this.#strand = undefined
    return prose ? this.#end(prose, status) : ''
  }

  #add(item: Item): WrittenItem {
    const index = this.#output.length
    const address = fieldsOf({ item_id: item.id, output_index: index, ...item.events?.extras })
    const output: WrittenItem = {
      item,
      index,
      status: 'in_progress',
      written: new GrowingText(),
      deltaType: item.events ? `response.${item.events.stem}.delta` : '',
      address,
    }
    this.#output.push(output)
    return output
  }

  #announce(output: WrittenItem): string {
    const added = this.#frame('output_item.added', { output_index: output.index, item: toJson(output, '', []) })
    return added + this.#part('added', output, '')
  }

  /** Announces a call as soon as its item is known, and adds to its text. */
  #advance(call: Call, text: string): string {
    const { item } = call.reader
    if (!item) return ''
    const isNew = !call.output
    call.output ??= this.#add(item)
    return (isNew ? this.#announce(call.output) : '') + (text ? this.#append(call.output, text) : '')
  }

  #append(output: WrittenItem, text: string): string {
    const { deltaType, address } = output
    output.written.add(text)
    if (deltaType === '') return ''
    return namedFrame(deltaType, `${address},"delta":"${escapeJson(text)}","sequence_number":${this.#sequence++}`)
  }

  #end(output: WrittenItem, status: Status): string {
    const { item, index } = output
    const { text } = output.written
    const { stem, field = '', extras, onDone } = item.events ?? {}
    output.status = status
    const done = { item_id: item.id, output_index: index, ...extras, [field]: text, ...onDone }
    return [
      stem ? this.#frame(`${stem}.done`, done) : '',
      this.#part('done', output, text),
      this.#frame('output_item.done', { output_index: index, item: toJson(output) }),
    ].join('')
  }

  #part(stage: 'added' | 'done', { item, index }: WrittenItem, text: string): string {
    if (!item.part) return ''
    return this.#frame(`content_part.${stage}`, {
      item_id: item.id,
      output_index: index,
      content_index: 0,
      part: item.part(text),
    })
  }

  #frame(name: string, fields: Json): string {
    return namedFrame(`response.${name}`, `${fieldsOf(fields)},"sequence_number":${this.#sequence++}`)
  }

  #response(status: Status, outputs = this.#output): Json {
    const reason = status === 'incomplete' && INCOMPLETE_REASONS[this.finish.reason]
    return merged(this.#envelope, this.#context.echoed, {
      status,
      error: null,
      incomplete_details: reason ? { reason } : null,
      output: outputs.map((output) => toJson(output)),
      diagnostics: this.finish.diagnostics,
      usage: status === 'in_progress' ? null : this.#usageFields(),
    })
  }

  #usageFields(): Json {
    const { prompt_tokens = 0, completion_tokens = 0, prompt_tokens_details, completion_tokens_details } = this.usage
    return {
      input_tokens: prompt_tokens,
      input_tokens_details: { cached_tokens: prompt_tokens_details?.cached_tokens ?? 0, cache_write_tokens: 0 },
      output_tokens: completion_tokens,
      output_tokens_details: { reasoning_tokens: completion_tokens_details?.reasoning_tokens ?? 0 },
      total_tokens: prompt_tokens + completion_tokens,
    }
  }
}

function toJson(
  { item, status, written }: WrittenItem,
  text = written.text,
  parts = item.part && [item.part(text)],
): Json {
  return { id: item.id, ...item.toJson(text, parts ?? []), status }
}
