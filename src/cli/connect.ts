/** `unbraid connect`: prints the settings with which an agent works through a running server. */
import { Argument, type Command, Option } from 'commander'
import { agents, KEY_VARIABLE, type Settings } from './connect/agents.ts'
import { askServer, rootOf } from './connect/ask.ts'
import { shellWord } from './connect/quote.ts'
import { wholeNumber } from './flags.ts'
import { print, printJson, warn } from './terminal.ts'

interface Flags {
  url?: string
  model?: string
  contextLength?: number
  apiKey?: string
  images?: boolean
  json?: boolean
}

const DEFAULT_URL = 'http://127.0.0.1:8080'
/** If it is too high, the agent still compacts when the server says that the context is full. */
const ASSUMED_CONTEXT = 131_072
/** An agent's own instructions and tools take up to half of this. */
const LEAST_CONTEXT = 32_768
const CODEX_HOME = `"\${CODEX_HOME:-$HOME/.codex}"`

/** Adds the command's flags and action. */
export function define(command: Command): void {
  command
    .description(
      'Prints the shell commands that point an agent at a running `unbraid serve`. It changes no file itself.',
    )
    .addArgument(new Argument('<agent>', 'the coding agent').choices(Object.keys(agents)))
    .argument('[url]', `the proxy's address (default: ${DEFAULT_URL})`)
    .option('-u, --url <url>', 'the same, as a flag')
    .option('-m, --model <name>', 'the model, if the engine has several')
    .option('--context-length <tokens>', "the model's context length, in place of what the proxy says", wholeNumber(1))
    .option('--images', 'the model can see images')
    .addOption(new Option('--api-key <key>', "the proxy's key, which is never printed").env(KEY_VARIABLE))
    .option('--json', 'print the variables, files and command as JSON')
    .action(run)
}

async function run(agent: keyof typeof agents, address: string | undefined, flags: Flags): Promise<void> {
  const url = rootOf(address ?? flags.url ?? DEFAULT_URL)
  const { model, contextLength: reported } = await askServer(url, flags.apiKey, flags.model)
  const known = flags.contextLength ?? reported
  const contextLength = known ?? ASSUMED_CONTEXT
  if (!known) warn(`The proxy does not know the context length, so ${contextLength} is assumed. Give --context-length.`)
  if (contextLength < LEAST_CONTEXT)
    warn(`A context of ${contextLength} tokens leaves an agent little room. Give the model ${LEAST_CONTEXT} or more.`)
  const needsKey = Boolean(flags.apiKey)
  if (needsKey && process.env[KEY_VARIABLE] !== flags.apiKey)
    warn(`These settings read the key from ${KEY_VARIABLE}, so export that first.`)
  const settings = agents[agent]({ url, model, contextLength, needsKey, seesImages: flags.images ?? false })
  await (flags.json ? printJson(settings) : print(asShell(settings)))
}

/** No line of a file can end its here-document, since names stand in them only inside quotes, on one line. */
function asShell({ env, keyIn, files, command }: Settings): string {
  const lines = [
    ...Object.entries(env).map(([name, value]) => (value ? `export ${name}=${shellWord(value)}` : `unset ${name}`)),
    ...keyIn.map((name) => `export ${name}="$${KEY_VARIABLE}"`),
    ...(Object.keys(files).length > 0 ? [`mkdir -p ${CODEX_HOME}`] : []),
    ...Object.entries(files).map(([name, text]) => `cat > ${CODEX_HOME}/${name} <<'END'\n${text}\nEND`),
    `# Then run: ${command}`,
  ]
  return `${lines.join('\n')}\n`
}
