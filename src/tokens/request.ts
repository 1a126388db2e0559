import { z } from 'zod'
import { describeFault } from '../validation/zod-fault.ts'
import { PromptError } from './errors.ts'

/** A message of an OpenAI chat request. Fields that are not listed reach the template as they are. */
export interface PromptMessage {
  role: string
  /** Text, or parts of type `text`. */
  content?: string | readonly object[] | null
  /** An earlier turn's reasoning. `reasoning` is read too. */
  reasoning_content?: string | null
  /** Each call's `function.arguments` is JSON text or an object. */
  tool_calls?: readonly object[] | null
  tool_call_id?: string
  name?: string
}

/** The fields of an OpenAI chat request that shape its prompt. Others are ignored. */
export interface PromptRequest {
  messages: readonly PromptMessage[]
  tools?: readonly object[] | null
  /** More variables for the template, such as `enable_thinking`. */
  chat_template_kwargs?: Readonly<Record<string, unknown>> | null
  reasoning_effort?: string | number | null
  /** `false` leaves out the opening of the assistant's turn. */
  add_generation_prompt?: boolean | null
  /** Ends the prompt inside the last message, for the model to go on with it. */
  continue_final_message?: boolean | null
}

const part = z.looseObject({
  type: z.literal('text', 'only text can be rendered; send images and audio to the chat route'),
  text: z.string(),
})
const call = z.looseObject({
  id: z.string().optional(),
  function: z.looseObject({ name: z.string(), arguments: z.union([z.string(), z.looseObject({})]).nullish() }),
})
const message = z.looseObject({
  role: z.string().regex(/^\w+$/, 'expected a role such as "user"'),
  content: z.union([z.string(), z.array(part)]).nullish(),
  reasoning_content: z.string().nullish(),
  reasoning: z.string().nullish(),
  tool_calls: z.array(call).nullish(),
})
const request = z.looseObject({
  messages: z.array(message).min(1),
  tools: z.array(z.looseObject({})).nullish(),
  chat_template_kwargs: z.looseObject({}).nullish(),
  add_generation_prompt: z.boolean().nullish(),
  continue_final_message: z.boolean().nullish(),
})

export type CheckedCall = z.infer<typeof call>
export type CheckedMessage = z.infer<typeof message>
export type CheckedRequest = z.infer<typeof request>

/** Returns the request itself, since a parsed copy would have its keys in another order, and templates print them. */
export function checkRequest(input: unknown): CheckedRequest {
  const { error } = request.safeParse(input)
  if (error) throw new PromptError(describeFault(error, 'The request'))
  return input as CheckedRequest
}
