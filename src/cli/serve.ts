/** `unbraid serve`: any engine behind the OpenAI and Anthropic APIs. */
import { write } from 'node:fs'
import { type Command, Option } from 'commander'
import { serve } from '../server/index.ts'
import { standardLog } from '../server/log.ts'
import { createRecorder } from '../transcripts/recorder.ts'
import { cannotListen, choice, type DoorFlags, doorFlags, wholeNumber } from './flags.ts'
import { type Config, loadModels, logLevels, readConfig, reasoningFields } from './serve-config.ts'
import { withSettingFlags } from './setting-flags.ts'

/** How long the end waits for the log's reader. */
const LAST_LINES_MS = 1000

/** Adds the command's flags and action. */
export function define(command: Command): void {
  command
    .description('Runs a proxy that serves /v1/chat/completions, /v1/responses and /v1/messages from an engine.')
    .option('-u, --upstream <url>', "the engine's address, such as http://127.0.0.1:8000")
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('-p, --port <port>', 'the port to listen on (default: 8080)', wholeNumber(0, 65_535))
    .option('-c, --config <file>', 'a JSON file of these settings, and of each model; flags outrank it')
  withSettingFlags(command)
    .optionsGroup('Thinking, unless a request has a switch or budget of its own:')
    .option('--thinking', 'turn it on, whatever reasoning_effort says')
    .option('--no-thinking', 'turn it off, whatever reasoning_effort says')
    .option('--thinking-budget <tokens>', 'the most that it may take', wholeNumber(0))
    .optionsGroup('Tool calls:')
    .option('--hold-calls', 'send each call in one piece once it has finished, and none that is truncated')
    .option('--check-calls', "also give values their declared types, and check each call against its tool's schema")
    .option('--retries <count>', 'also ask the model again, up to this often, when a call is wrong', wholeNumber(0))
    .optionsGroup('Operation:')
  for (const option of doorFlags()) command.addOption(option)
  command
    .addOption(new Option('--api-key <key>', 'the key that clients must send').env('UNBRAID_API_KEY'))
    .addOption(new Option('--upstream-key <key>', "the engine's key; needs --api-key").env('UNBRAID_UPSTREAM_KEY'))
    .addOption(new Option('--store <place>', 'keep conversations in memory, or at redis://…').env('UNBRAID_STORE'))
    .option('--store-ttl <seconds>', 'how long an unused entry is kept (default: a day)', wholeNumber(1))
    .option('--store-size <bytes>', 'the most that --store memory holds (default: 256 MiB)', wholeNumber(1))
    .addOption(choice('--reasoning-field <name>', 'where chat responses carry reasoning', reasoningFields))
    .option('--max-body-size <bytes>', 'the largest request (default: 64 MiB)', wholeNumber(1))
    .option('--max-bytes-in-flight <bytes>', 'of all requests at once (default: a fifth of the heap)', wholeNumber(1))
    .option('--max-event-size <characters>', "the engine's largest SSE event (default: 64 Mi)", wholeNumber(1))
    .option('--keep-alive <seconds>', 'the longest silence in a stream (default: 10)', wholeNumber(1, 86_400))
    .option('--stall-timeout <seconds>', 'how long a client may stall (default: 60)', wholeNumber(1, 86_400))
    .option('--record <folder>', 'write each turn there as a transcript')
    .addOption(choice('--record-only <which>', 'record only the turns with a diagnostic', ['diagnostics']))
    .addOption(choice('--log-level <level>', 'of the JSON log on standard error (default: info)', logLevels))
    .action(async ({ config, allowedHost, ...flags }: Config & DoorFlags & { config?: string }) => {
      const saved = config !== undefined && (await readConfig(config))
      await run({ ...saved, ...flags, ...(allowedHost && { allowedHosts: allowedHost }) })
    })
}

async function run({ upstream, record: folder, recordOnly, logLevel = 'info', ...config }: Config) {
  if (!upstream) throw new Error("Give the engine's address, as in --upstream http://127.0.0.1:8000")
  if (recordOnly && !folder) throw new Error('--record-only needs --record, with a folder')
  const logger = standardLog(logLevel)
  const onError = ({ message }: Error) => logger.error({ code: 'not-recorded' }, message)
  const record = folder === undefined ? undefined : createRecorder(folder, { only: recordOnly, onError })
  const options = { ...(await loadModels(config)), upstream, record, logger }
  const server = await serve(options).catch((error) => {
    throw error.syscall ? cannotListen(config.host ?? '127.0.0.1', config.port ?? 8080, error) : error
  })

  // With these handlers gone, a second signal ends the process at once.
  const drain = async () => {
    process.off('SIGTERM', drain).off('SIGINT', drain)
    logger.info('Draining: requests in flight will be finished, and no new ones taken.')
    await server.close()
    await record?.flush()
    setTimeout(() => process.exit(), LAST_LINES_MS).unref()
  }
  process.on('SIGTERM', drain).on('SIGINT', drain)
  // Unlike other commands, this one goes on if its output cannot be written.
  write(1, `Listening on ${server.url}\n`, () => {})
}
