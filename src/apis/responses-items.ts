import { isObject, type Json, parseJson } from '../common/index.ts'
import { mintId } from '../common/wire.ts'
import { type ClientTool, OWN_REASONING } from './responses-request.ts'

/** An item of a response's output, and what sets its kind apart on the wire. */
export interface Item {
  id: string
  /** Its text events are named `response.<stem>.delta` and `response.<stem>.done`. */
  stem: string
  /** Where the `done` event has the text. */
  field: string
  /** The other fields of both events. */
  extras?: Json
  /** The part that holds the text, for the kinds that have one. */
  part?(text: string): Json
  /** What the client is to get of the model's text, where that is only known at its end. */
  decode?(text: string): string
  /** The item's JSON, but for its id and status. */
  toJson(text: string, parts: Json[]): Json
}

/** `encrypted` adds `encrypted_content`, the only form in which some clients hand reasoning back. */
export function reasoningItem(encrypted: boolean): Item {
  return {
    id: mintId('rs_'),
    stem: 'reasoning_text',
    field: 'text',
    extras: { content_index: 0 },
    part: (text) => ({ type: 'reasoning_text', text }),
    toJson: (text, content) => ({
      type: 'reasoning',
      summary: [],
      content,
      ...(encrypted && text && { encrypted_content: OWN_REASONING + text }),
    }),
  }
}

/** The answer, or a stretch of it. */
export function messageItem(): Item {
  return {
    id: mintId('msg_'),
    stem: 'output_text',
    field: 'text',
    extras: { content_index: 0, logprobs: [] },
    part: (text) => ({ type: 'output_text', text, annotations: [], logprobs: [] }),
    toJson: (_, content) => ({ type: 'message', role: 'assistant', content }),
  }
}

/** A call to a function, or to a custom tool. */
export function callItem(call_id: string, { name, namespace, custom }: ClientTool): Item {
  const [type, field] = custom ? ['custom_tool_call', 'input'] : ['function_call', 'arguments']
  return {
    id: mintId(custom ? 'ctc_' : 'fc_'),
    stem: `${type}_${field}`,
    field,
    decode: custom ? freeText : undefined,
    toJson: (text) => ({ type, call_id, name, namespace, [field]: text }),
  }
}

/** The one string in a custom tool's arguments, whatever the model named it. Anything else goes on as written. */
function freeText(json: string): string {
  const parsed = parseJson(json)
  if (!isObject(parsed)) return json
  const values = Object.values(parsed)
  const text = parsed.input ?? (values.length === 1 && values[0])
  return typeof text === 'string' ? text : json
}
