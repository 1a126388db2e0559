/** Each cause of a failure: whose it is, what to say of it, and its cure. docs/doctor.md lists them. */
import { type Format, nameOf } from '../format/index.ts'
import { parserRemedy, remediesOf } from './remedies.ts'
import type { Survey } from './survey.ts'

export type Owner = 'model' | 'template' | 'engine' | 'unbraid'

/** Why a check fails. */
export interface Cause {
  cause: keyof ReturnType<typeof wordsFor>
  whose: Owner
  /** The engine works so however it is started, so nothing is broken. */
  isLimit: boolean
  message: string
  cure: string
}

/** What only the turn can tell. */
export interface Detail {
  /** A marker, an error or the like. */
  what?: string
  /** The format that the model really writes. */
  format?: Format
}

type Words = [whose: Owner | 'limit', message: string, cure: string]

const STRONGER =
  'Use a larger or less quantized model, or one that is trained for tools. --repeat shows how often it slips.'

export function causeOf(found: Cause['cause'], detail: Detail, survey: Survey): Cause {
  const cause = found === 'unbraid-fault' && survey.overrides.length > 0 ? 'wrong-setting' : found
  const [whose, message, cure] = wordsFor(detail, survey)[cause]
  return { cause, whose: whose === 'limit' ? 'engine' : whose, isLimit: whose === 'limit', message, cure }
}

function wordsFor({ what = '', format: written }: Detail, survey: Survey) {
  const { engine, format, engineParsesCalls, details } = survey.target
  const { contextLength } = survey.facts
  const remedies = remediesOf(engine)
  const [own, other] = [format ? nameOf(format) : 'unknown', written && nameOf(written)]
  const parser = (kind: 'calls' | 'reasoning') => parserRemedy(kind, engine, written ?? format, survey.isSwitchable)
  const orWrong = engineParsesCalls === false || details.chatIsPlain ? '' : ', or none for this format'
  const size = contextLength ? ` of ${contextLength.toLocaleString('en')} tokens` : ''
  const workaround = engine.isStandard
    ? 'Check for the call, and ask again if there is none.'
    : 'Use unbraid, which forces the call.'
  const report = 'report it, with the output of --json and the files of --record'

  return {
    'no-tool-parser': ['engine', `It has no tool parser${orWrong}.`, parser('calls')],
    'wrong-tool-parser': [
      'engine',
      `Its tool parser does not read the model's ${other ?? own} calls.`,
      parser('calls'),
    ],
    'no-reasoning-parser': [
      'engine',
      "It leaves the model's reasoning in the answer, so it has no reasoning parser for this format.",
      parser('reasoning'),
    ],
    'wrong-reasoning-parser': [
      'engine',
      "Its reasoning parser does not part this model's reasoning from its answer.",
      parser('reasoning'),
    ],
    'stream-differs': [
      'engine',
      'It reads the same turn in one way whole, and in another streamed.',
      `Check its parser. ${parser('calls')}`,
    ],
    'stripped-tokens': ['engine', 'It strips the special tokens that mark calls and reasoning.', remedies.special],
    'no-stop': ['engine', `It does not end the turn at ${what}, or prints that token.`, remedies.stop],
    'no-grammar': ['engine', 'It does not enforce schemas or forced calls.', remedies.grammar],
    'small-context': ['engine', `Its context${size} is too small for tools and their results.`, remedies.context],
    'too-slow': ['engine', 'It did not answer in time.', 'Raise --timeout, or lower --max-tokens.'],
    'engine-stuck': [
      'engine',
      'It stopped answering after it failed a request.',
      'Restart it, and mend that failure first.',
    ],
    'engine-error': ['engine', 'It refused or failed a request.', "Read the engine's log."],

    'changed-values': [
      'limit',
      'Its tool parser changes values that the model wrote rightly.',
      'Use unbraid, which keeps every byte.',
    ],
    'choice-ignored': ['limit', 'It takes no notice of tool_choice.', workaround],
    'talks-first': [
      'limit',
      'Under a forced call, it lets the model talk first, with no end.',
      'Use unbraid with --mode completions, which forces the call at once.',
    ],
    'schema-awaits-thought': [
      'limit',
      'It applies a schema only after a thought, and the model wrote none.',
      'Turn thinking off, and send such requests through unbraid.',
    ],

    'wrong-template': [
      'template',
      other
        ? `It is made for another model: it shows ${format ? own : 'other'} calls, and the model writes ${other}.`
        : `It is made for another model: it marks turns with ${what}, for which this one has no tokens.`,
      remedies.template,
    ],
    'template-lacks-tools': [
      'template',
      'It leaves the tools out of the prompt, so the model never sees them.',
      `${remedies.template} If theirs has no tools either, the model was not trained for them.`,
    ],
    'template-lacks-history': ['template', `It leaves ${what} out of the prompt.`, remedies.template],
    'template-lacks-reasoning': [
      'template',
      `It knows nothing of reasoning, and the model thinks in ${what}.`,
      remedies.template,
    ],
    'template-error': ['template', 'It fails on a valid request.', remedies.template],

    'no-call': ['model', 'It was shown the tools, and wrote no call that its format allows.', STRONGER],
    'wrong-call': ['model', 'It wrote a call, but not what it was asked for.', STRONGER],
    'bad-markup': ['model', 'It wrote its markup wrongly.', STRONGER],
    'wrong-answer': ['model', 'It was shown all that it needed, and did not give the answer.', STRONGER],
    'ignores-switch': [
      'model',
      'It does not follow the switch for thinking in its prompt.',
      "Check that the template is that of the model's makers. If so, do not rely on the switch.",
    ],
    'still-thinking': [
      'model',
      'It was still thinking at the limit on tokens.',
      'Raise --max-tokens, or try --repeat, which samples.',
    ],
    'no-end': ['model', 'It wrote on until the limit on tokens, and never came to the point.', STRONGER],

    'wrong-format': [
      'unbraid',
      `It takes the model's format to be ${own}, but the model writes ${other}.`,
      `Give unbraid --format ${other}.`,
    ],
    'unknown-format': [
      'unbraid',
      "It does not know the model's format, so it passes replies on unparsed.",
      "Give unbraid the model's --chat-template or --tokenizer, or name the format with --format.",
    ],
    'wrong-setting': [
      'unbraid',
      'With your settings, it does worse than it should.',
      `Run again without ${survey.overrides.join(' and ')}. If it still fails, ${report}.`,
    ],
    'unbraid-fault': [
      'unbraid',
      'It does worse than the engine alone.',
      `Please ${report}. Until it is mended, use --mode passthrough.`,
    ],
  } satisfies Record<string, Words>
}
