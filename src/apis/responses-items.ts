import type { Json } from '../common/index.ts'
import { mintId } from '../common/wire.ts'
import { OWN_REASONING } from './responses-history.ts'

/** The events that carry an item's text, which are named `response.<stem>.delta` and `response.<stem>.done`. */
interface TextEvents {
  stem: string
  /** Where the `done` event has the text. */
  field: string
  /** The other fields of both events, and of `done` alone. */
  extras?: Json
  onDone?: Json
}

/** An item of a response's output, and what sets its kind apart on the wire. */
export interface Item {
  id: string
  /** Without them, the item is only announced and finished. */
  events?: TextEvents | undefined
  /** The part that holds the text, for the kinds that have one. */
  part?(text: string): Json
  /** The item's JSON, but for its id and status. */
  toJson(text: string, parts: Json[]): Json
}

/** `encrypted` adds `encrypted_content`, the only form in which some clients hand reasoning back. */
export function reasoningItem(encrypted: boolean): Item {
  return {
    id: mintId('rs_'),
    events: { stem: 'reasoning_text', field: 'text', extras: { content_index: 0 } },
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
    events: { stem: 'output_text', field: 'text', extras: { content_index: 0, logprobs: [] } },
    part: (text) => ({ type: 'output_text', text, annotations: [], logprobs: [] }),
    toJson: (_, content) => ({ type: 'message', role: 'assistant', content }),
  }
}
