/** `unbraid doctor`: why an engine's tool calls fail, and what to do about it. */
import { SingleBar } from 'cli-progress'
import { type Command, Option } from 'commander'
import { CLIENT_OPTIONS, type ClientOptions, checkClientOptions } from '../client/options.ts'
import { examine, type Watcher } from '../doctor/index.ts'
import { reasonOf } from '../files/errors.ts'
import { createRecorder } from '../transcripts/recorder.ts'
import { SIDE_NAMES, showFacts, showFindings, showRow } from './doctor-view.ts'
import { wholeNumber } from './flags.ts'
import { type Config, loadModels, readConfig } from './serve-config.ts'
import { withSettingFlags } from './setting-flags.ts'
import { fail, print, printJson } from './terminal.ts'

interface DoctorFlags extends Config {
  config?: string
  repeat: number
  maxTokens: number
  timeout: number
  json?: boolean
}

/** Adds the command's flags and action. */
export function define(command: Command): void {
  command
    .description(
      'Runs short checks at an engine and through unbraid, and gives the cause and the cure of each failure.',
    )
    .option('-u, --upstream <url>', "the engine's address, such as http://127.0.0.1:8000")
    .addOption(new Option('--upstream-key <key>', "the engine's key").env('UNBRAID_UPSTREAM_KEY'))
    .option('-c, --config <file>', 'the config file of `unbraid serve`; flags outrank it')
    .option('--repeat <times>', 'run each check this many times, and give rates', wholeNumber(1, 100), 1)
    .option('--max-tokens <tokens>', 'the longest turn', wholeNumber(16), 2048)
    .option('--timeout <seconds>', 'the longest wait for one request', wholeNumber(1, 86_400), 120)
    .option('--json', 'print the report as JSON, with every request and reply')
    .option('--record <folder>', 'write the turns that unbraid parsed there, as transcripts')
  withSettingFlags(command)
    .addHelpText('after', '\nWhere the engine has several models, --model chooses the one to check.')
    .action((flags: DoctorFlags) =>
      run(flags).catch(async (error) => {
        if (flags.json) await printJson({ passed: false, error: reasonOf(error) })
        throw error
      }),
    )
}

async function run({ config, repeat, maxTokens, timeout, json, model, record: folder, ...flags }: DoctorFlags) {
  // The proxy's own recordings are no place for these turns, and its retries would hide what is looked for.
  const { record: _, retries, ...saved } = config === undefined ? ({} as Config) : await readConfig(config)
  const { upstream, upstreamKey, ...given } = { ...saved, ...flags }
  if (!upstream) throw new Error("Give the engine's address, as in --upstream http://127.0.0.1:8000")
  const loaded = Object.entries(await loadModels(given)).filter(([key]) => key in CLIENT_OPTIONS)
  const settings = checkClientOptions<ClientOptions>(Object.fromEntries(loaded), CLIENT_OPTIONS)
  const overriding = Object.keys(flags).filter((key) => key in CLIENT_OPTIONS)
  const overrides = [...overriding, ...(config ? ['config'] : [])].map(asFlag)
  const record = folder === undefined ? undefined : createRecorder(folder, { onError: fail })

  const progress = new SingleBar({ format: '{bar} {doing}', barsize: 20, clearOnComplete: true, linewrap: true })
  const show = (text: string) => {
    progress.stop()
    return json ? undefined : print(text)
  }
  const watcher: Watcher = {
    onFacts: (facts) => show(showFacts(facts)),
    onRow: (row) => show(showRow(row)),
    onTry(done, total, title, side) {
      progress.stop()
      progress.start(total, done, { doing: `${title}, ${SIDE_NAMES[side]}` })
    },
  }
  progress.start(1, 0, { doing: 'asking the engine about itself' })
  const options = { upstream, upstreamKey, timeout, repeat, maxTokens, model, record, settings, overrides }
  const report = await examine(options, watcher).finally(() => {
    progress.stop()
    return record?.flush()
  })
  process.exitCode ??= report.passed ? 0 : 1
  await (json ? printJson(report) : print(showFindings(report)))
}

const asFlag = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`
