/** Tools that a client runs itself but names only by type, as its vendor's models know them. Others must be told. */
import { TEXT_GRAMMAR } from '../common/custom-tools.ts'
import type { JsonSchema } from '../common/index.ts'
import type { Definition } from './toolbox.ts'

const text = (description: string) => ({ type: 'string', description })
const integer = (description: string) => ({ type: 'integer', description })
const texts = (description: string) => ({ type: 'array', items: { type: 'string' }, description })
const choice = (...values: string[]) => ({ type: 'string', enum: values })

function tool(description: string, properties: JsonSchema, required: string[]): Definition {
  return { description, parameters: { type: 'object', properties, required } }
}

const DIFF_LINE = String.raw`((@@|[-+ ]).*|\*\*\* End of File)?`

export const PATCH_OPERATIONS = ['create_file', 'update_file', 'delete_file']

/** OpenAI's, by their type, which is also the name that the model sees. */
export const OPENAI_TOOLS = {
  apply_patch: tool(
    'Creates, changes or deletes one file.',
    {
      type: choice(...PATCH_OPERATIONS),
      path: text("The file's path."),
      diff: {
        ...text(
          'For create_file, every line of the file, each after "+". For update_file, hunks that each begin with the line "@@", then have lines after " " (unchanged, about three on each side), "-" (removed) or "+" (added). No file headers or line numbers.',
        ),
        [TEXT_GRAMMAR]: { syntax: 'regex', definition: `${DIFF_LINE}(\\n${DIFF_LINE})*` },
      },
    },
    ['type', 'path'],
  ),
  shell: tool(
    'Runs shell commands, and gives their output.',
    {
      commands: texts('The command lines, in the order in which they are to run.'),
      timeout_ms: integer('The longest that they may take.'),
      max_output_length: integer('The most characters of output to give.'),
    },
    ['commands'],
  ),
  local_shell: tool(
    'Runs a program, and gives its output.',
    {
      command: texts('The program and its arguments, such as ["bash", "-lc", "ls"].'),
      working_directory: text('Where it runs.'),
      timeout_ms: integer('The longest that it may take.'),
    },
    ['command'],
  ),
  tool_search: tool('Finds further tools, and loads them.', { query: text('What the tool should do.') }, ['query']),
}

const FILE_ARGUMENTS = {
  path: text('The file, or for view also a folder.'),
  view_range: { type: 'array', items: { type: 'integer' }, description: 'For view: the first and last line, from 1.' },
  file_text: text('For create: the whole file.'),
  old_str: text('For str_replace: the text to replace, which must occur exactly once.'),
  new_str: text('For str_replace: the text to put in its place.'),
  insert_line: integer('For insert: the line after which the text goes, or 0.'),
  insert_text: text('For insert: the text.'),
}
const FILE_COMMANDS = ['view', 'create', 'str_replace', 'insert']

/** Anthropic's, by their type without its date. The client gives the name. */
export const ANTHROPIC_TOOLS = new Map([
  [
    'bash',
    tool(
      'Runs a command in a bash shell that keeps its state between calls.',
      { command: text('The command.'), restart: { type: 'boolean', description: 'Starts a new shell instead.' } },
      [],
    ),
  ],
  [
    'text_editor',
    tool('Views, creates and edits files.', { command: choice(...FILE_COMMANDS), ...FILE_ARGUMENTS }, [
      'command',
      'path',
    ]),
  ],
  [
    'memory',
    tool(
      'Keeps notes from one conversation to the next, as files under /memories. View that folder before you begin a task.',
      {
        command: choice(...FILE_COMMANDS, 'delete', 'rename'),
        ...FILE_ARGUMENTS,
        old_path: text('For rename: the present path.'),
        new_path: text('For rename: the new path.'),
      },
      ['command'],
    ),
  ],
])
