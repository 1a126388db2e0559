/** The flags that say how a model is served, which `serve` and `doctor` share. */
import { type Command, InvalidArgumentError, Option } from 'commander'
import { modes } from '../client/options.ts'
import { parseJson } from '../common/index.ts'
import { engineNames } from '../request/index.ts'
import { wholeNumber, withFormatFlags } from './flags.ts'
import { grammarBackends } from './serve-config.ts'
import { warn } from './terminal.ts'

/** A flag that takes one of some names. */
export const choice = (flags: string, description: string, names: readonly string[]) =>
  new Option(flags, description).choices(names)

/** Adds them as a group. */
export function withSettingFlags(command: Command): Command {
  // The value of a misspelt flag may be a key.
  command.configureOutput({
    outputError: (text) => warn(text.replace(/^error: /, '').replace(/(unknown option '[^=]*)=.*'/, "$1'")),
  })
  return withFormatFlags(command.optionsGroup('In place of what is detected:'))
    .addOption(choice('--engine <name>', 'the engine behind the upstream', engineNames))
    .addOption(choice('--mode <mode>', 'how to talk to the engine (default: auto)', modes))
    .option('--tokenizer <folder or Hub id>', "the model's tokenizer, to render prompts as safe token ids")
    .option('--chat-template <file>', "the engine's chat template, where it does not serve it")
    .addOption(choice('--starts-in <strand>', 'the start state of every turn', ['reasoning', 'content']))
    .option('--context-length <tokens>', "the model's context length", wholeNumber(1))
    .addOption(choice('--grammar-backend <name>', "the engine's grammar backend", grammarBackends))
    .option('--xgrammar-version <version>', "the engine's version of xgrammar")
    .option('--structural-tag <json>', 'true, false or an object of settings', json)
    .option('--no-structural-tag', 'send no structural tags')
    .option('--engine-parses-reasoning', 'the engine was started with a reasoning parser')
    .option('--engine-parses-calls', 'the engine was started with a tool parser')
}

function json(value: string): unknown {
  const parsed = parseJson(value)
  if (parsed === undefined) throw new InvalidArgumentError('Give true, false or a JSON object.')
  return parsed
}
