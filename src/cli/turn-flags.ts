/** The flags that describe a turn of raw output, for `parse` and `inspect`. */
import type { Command } from 'commander'
import type { ParserOptions } from '../catalog/options.ts'
import type { ChatTool, Strand } from '../common/index.ts'
import { blaming, InputError } from '../files/errors.ts'
import { readText } from '../files/read.ts'
import { choice, type FormatFlags, loadFormat, withFormatFlags } from './flags.ts'
import { formatInFolder } from './model-folder.ts'

/** What `withTurnFlags` adds. */
export interface TurnFlags extends FormatFlags {
  prompt?: string
  tools?: string
  startsIn?: Strand
  finishReason?: string
  holdCalls?: boolean
}

/** Adds the format's flags, and those for the prompt, the tools and the two ends of the turn. */
export function withTurnFlags(command: Command): Command {
  return withFormatFlags(command)
    .option('--prompt <file>', 'the prompt or its tail, which shows where the output begins; or the text itself')
    .option('--tools <file>', 'a JSON array of OpenAI chat tools, or a request that holds one; or the JSON itself')
    .addOption(choice('--starts-in <state>', 'where the output begins', ['reasoning', 'content']))
    .option('--finish-reason <reason>', "the engine's reason for stopping, such as length (default: stop)")
    .option('--hold-calls', 'give each call in one piece once it has finished, and none that is truncated')
}

/** The parser options that the flags give, and no key for the others. */
export async function turnOptions(flags: TurnFlags): Promise<ParserOptions> {
  const { format, model, prompt, tools, startsIn, holdCalls } = flags
  const options: ParserOptions = {
    format: (await loadFormat(format)) ?? (await formatInFolder(model)),
    model,
    startsIn,
    holdCalls,
    prompt: prompt === undefined ? undefined : await readPrompt(prompt),
    tools: tools === undefined ? undefined : await readTools(tools),
  }
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined))
}

/** A value that names no file stands for itself, but only if it holds markup or JSON: a mistyped path must not. */
function fileOrText(value: string): Promise<string> {
  return readText(value).catch((error) => {
    const isMissing = ['ENOENT', 'ENAMETOOLONG'].includes(error.cause?.code)
    if (isMissing && /[<[{\n]/.test(value)) return value
    throw error
  })
}

async function readPrompt(value: string): Promise<string> {
  const text = await fileOrText(value)
  if (text.trim() === '') throw new InputError(value, 'the prompt is empty, so it cannot settle the start state')
  return text.replaceAll('\r\n', '\n')
}

async function readTools(value: string): Promise<ChatTool[]> {
  const text = await fileOrText(value)
  const name = text === value ? '--tools' : value
  const json = blaming(name, () => JSON.parse(text))
  const tools = json?.tools ?? json
  if (Array.isArray(tools)) return tools
  throw new InputError(name, 'give an array of tools, or a request with a "tools" array')
}
