/** A custom tool takes free text. Open models have no such calls, so they see a function with one argument. */
import type { ChatTool, JsonSchema } from './tools.ts'

/** What a text must match. */
export interface TextGrammar {
  /** `lark` or `regex`. */
  syntax: string
  definition: string
}

/** Holds an argument's `TextGrammar` in its schema. JSON has no symbols, so it reaches neither engine nor template. */
export const TEXT_GRAMMAR = Symbol('text grammar')

/** The argument that holds the text. */
export const CUSTOM_INPUT = 'input'

export function textGrammarOf(schema: unknown): TextGrammar | undefined {
  return (schema as { [TEXT_GRAMMAR]?: TextGrammar } | undefined)?.[TEXT_GRAMMAR]
}

/** The parameters of the function that stands for a custom tool. */
export function customParameters({ syntax = 'lark', definition }: Partial<TextGrammar> = {}): JsonSchema {
  const plain = { type: 'string', description: "The tool's whole input, as plain text." }
  const input = definition
    ? {
        type: 'string',
        description: `${plain.description} It must match this ${syntax} grammar:\n${definition}`,
        [TEXT_GRAMMAR]: { syntax, definition },
      }
    : plain
  return { type: 'object', properties: { [CUSTOM_INPUT]: input }, required: [CUSTOM_INPUT] }
}

/** A function's arguments for a custom tool's text. */
export function customArguments(input: string): string {
  return JSON.stringify({ [CUSTOM_INPUT]: input })
}

/** Such a function in a parser's options, where `isCustom` has chat give its calls back as custom ones. */
export interface CustomFunction extends ChatTool {
  isCustom?: boolean
}
