/** The model calls functions. These give each call the item that its tool's type has. */
import { CUSTOM_INPUT } from '../common/custom-tools.ts'
import { isObject, type Json, parseJson } from '../common/index.ts'
import { mintId } from '../common/wire.ts'
import { StringArgument } from '../stream/string-argument.ts'
import { PATCH_OPERATIONS } from './built-in-tools.ts'
import type { Item } from './responses-items.ts'
import type { ClientTool } from './toolbox.ts'

/** Reads one call's arguments. Its methods give the item's new text. */
export interface CallReader {
  /** Is there once enough has been read to announce the call. */
  item: Item | undefined
  push(json: string): string
  end(): string
}

/** `streamsDiffs` is false for a client that does not know the events of a patch. */
export function callReader(call_id: string, tool: ClientTool, streamsDiffs: boolean): CallReader {
  const { name, namespace } = tool
  const named = (type: string, field: string, prefix: string): Item => ({
    id: mintId(prefix),
    events: { stem: `${type}_${field}`, field, onDone: { name } },
    toJson: (text) => ({ type, call_id, name, namespace, [field]: text }),
  })
  const asFunction = () => named('function_call', 'arguments', 'fc_')
  if (tool.type === 'function') return { item: asFunction(), push: (json) => json, end: () => '' }
  if (tool.type === 'custom') {
    const input = new StringArgument(CUSTOM_INPUT)
    return {
      item: named('custom_tool_call', 'input', 'ctc_'),
      push: (json) => input.push(json),
      end: () => input.end(),
    }
  }
  return builtInReader(call_id, tool.type, streamsDiffs, asFunction)
}

/** An item of a built-in tool has its arguments as fields. Any that do not fit go to the client as a function's. */
function builtInReader(call_id: string, type: string, streamsDiffs: boolean, asFunction: () => Item): CallReader {
  const diff = new StringArgument('diff')
  const reader: CallReader = {
    item: undefined,
    push(json) {
      const hadBegun = diff.before !== undefined
      const text = diff.push(json)
      if (type === 'apply_patch' && !hadBegun && diff.before)
        reader.item = patchItem(call_id, diff.before, streamsDiffs)
      return reader.item ? text : ''
    },
    end() {
      if (reader.item) return diff.end()
      const parsed = parseJson(diff.json)
      const given = isObject(parsed) ? ([parsed.operation, parsed.action].find(isObject) ?? parsed) : undefined
      const own =
        given && (type === 'apply_patch' ? patchItem(call_id, given, streamsDiffs) : wholeItem(call_id, type, given))
      reader.item = own ?? asFunction()
      if (!own) return diff.json
      return typeof given?.diff === 'string' ? given.diff : ''
    },
  }
  return reader
}

function patchItem(call_id: string, { type, path, diff }: Json, streamsDiffs: boolean): Item | undefined {
  const hasDiff = type !== 'delete_file'
  if (!PATCH_OPERATIONS.includes(type as string) || typeof path !== 'string') return undefined
  if (hasDiff && typeof diff !== 'string') return undefined
  return {
    id: mintId('apc_'),
    events: hasDiff && streamsDiffs ? { stem: 'apply_patch_call_operation_diff', field: 'diff' } : undefined,
    toJson: (text) => ({
      type: 'apply_patch_call',
      call_id,
      operation: { type, path, ...(hasDiff && { diff: text }) },
    }),
  }
}

const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every((each) => typeof each === 'string')
const numberOrNull = (value: unknown) => (typeof value === 'number' ? value : null)

function wholeItem(call_id: string, type: string, given: Json): Item | undefined {
  const item = (prefix: string, fields: Json): Item => ({
    id: mintId(prefix),
    toJson: () => ({ type: `${type}_call`, call_id, ...fields }),
  })
  if (type === 'tool_search') return item('tsc_', { execution: 'client', arguments: given })
  const { command, working_directory } = given
  const timeout_ms = numberOrNull(given.timeout_ms)
  if (type === 'local_shell') {
    const action = { type: 'exec', command, env: {}, timeout_ms: timeout_ms ?? undefined, working_directory }
    return isTexts(command) ? item('lsh_', { action }) : undefined
  }
  const commands = [given.commands].flat()
  const action = { commands, timeout_ms, max_output_length: numberOrNull(given.max_output_length) }
  return isTexts(commands) ? item('sh_', { action, environment: null }) : undefined
}
