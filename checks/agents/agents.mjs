/**
 * What differs between the agents. Nothing here points one at the server: that is for `unbraid connect` alone.
 *
 *   quiet      variables that switch its telemetry and updates off
 *   flags      have it do one task and ask no questions
 *   stops      if it ends its turn at a full context: what it then `says`, and the `flags` that compact and go on
 *   further    calls to its deferred tools or those in a namespace, each with what must then be in the prompt
 *   summary    matches its request for a summary; `aside`, any other that is no turn of the task
 */
const call = (name, args) => ({ name, args })

const CODEX =
  '-c analytics.enabled=false -c feedback.enabled=false -c check_for_update_on_startup=false --sandbox danger-full-access exec'

export const agents = {
  claude: {
    quiet: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', DISABLE_TELEMETRY: '1', DISABLE_ERROR_REPORTING: '1' },
    flags: '--allowed-tools=Read,Edit,Bash --permission-mode=dontAsk --print',
    read: (file_path) => call('Read', { file_path }),
    edit: (file_path, old_string, new_string) => call('Edit', { file_path, old_string, new_string }),
    run: (command) => call('Bash', { command }),
    further: [
      [call('ToolSearch', { query: 'select:CronList', max_results: 1 }), /"name": "CronList"|type CronList/],
      [call('CronList', {}), /No scheduled jobs/],
    ],
    summary: /create a detailed summary of/,
  },
  codex: {
    quiet: {},
    flags: CODEX,
    // A person would type /compact, which `exec` lacks.
    stops: { says: /ran out of room/, flags: `-c model_auto_compact_token_limit=1 ${CODEX} resume --last` },
    read: (path) => call('exec_command', { cmd: `cat ${path}` }),
    edit: (path, before, after) =>
      call('apply_patch', {
        input: `*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n+${after}\n*** End Patch`,
      }),
    run: (cmd) => call('exec_command', { cmd }),
    further: [[call('goals__get_goal', {}), /"goal\\?":null/]],
    summary: /CONTEXT CHECKPOINT COMPACTION/,
  },
  opencode: {
    quiet: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    },
    flags: 'run',
    read: (filePath) => call('read', { filePath }),
    edit: (filePath, oldString, newString) => call('edit', { filePath, oldString, newString }),
    run: (command) => call('bash', { command }),
    summary: /summariz\w+ (assistant|agent)|anchored summary/i,
    aside: /title generator/i,
  },
}
