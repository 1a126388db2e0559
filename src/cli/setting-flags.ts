/** The flags that say how a model is served, which `serve` and `doctor` share. */
import { type Command, InvalidArgumentError } from 'commander'
import { modes } from '../client/options.ts'
import { parseJson } from '../common/index.ts'
import { engineNames } from '../request/index.ts'
import { choice, wholeNumber, withFormatFlags } from './flags.ts'
import { grammarBackends } from './serve-config.ts'

/** Adds them as a group. */
export function withSettingFlags(command: Command): Command {
  return withFormatFlags(command.optionsGroup('In place of what is detected:'))
    .addOption(choice('--engine <name>', 'the engine behind the upstream', engineNames))
    .addOption(choice('--mode <mode>', 'how to talk to the engine (default: auto)', modes))
    .option('--tokenizer <model>', 'a folder or Hub id whose tokenizer renders prompts as safe token ids')
    .option('--chat-template <file>', "the engine's chat template, where it does not serve it")
    .addOption(choice('--starts-in <state>', 'where the output of every turn begins', ['reasoning', 'content']))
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
