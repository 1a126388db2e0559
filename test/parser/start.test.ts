import { describe, expect, it } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { createParser, parse, promptTail } from '../../src/index.ts'
import {
  cases,
  check,
  eventsOf,
  inEach,
  named,
  plainThinkTagged,
  run,
  spell,
  spellCalls,
  thinking,
  thinkTagged,
} from './support.ts'

const K3 = '<|open|>message role="assistant"<|sep|>'
const K2 = '<|im_assistant|>assistant<|im_middle|>'
const QWEN = '<|im_start|>assistant\n'
const BUDGET = '<seed:cot_budget_reflect>The current thinking budget is 0.</seed:cot_budget_reflect>'

/** For each format, the ends of prompts that leave reasoning open, and of those that do not. */
const tails = {
  qwen3: [
    [`${QWEN}<think>\n`, `${QWEN}<think>`, '<|start_of_role|>assistant<|end_of_role|><think>\n'],
    [QWEN, `${QWEN}<think>\n\n</think>\n\n`, '<|start_of_role|>assistant<|end_of_role|>'],
  ],
  'qwen3-coder': [[`${QWEN}<think>\n`], [QWEN, `${QWEN}<think></think>`]],
  'glm-4.5': [
    ['<role>ASSISTANT</role>\n<think>'],
    ['<|assistant|>', '<|assistant|>\n<think></think>', '<role>ASSISTANT</role>\n<think></think>'],
  ],
  'glm-4.7': [
    ['<|assistant|><think>', '<assistant><think>'],
    ['<|assistant|></think>', '<|assistant|><think></think>', '<assistant></think>'],
  ],
  'deepseek-v3': [['<｜Assistant｜><think>\n'], ['<｜Assistant｜>', '<｜tool▁output▁end｜><｜tool▁outputs▁end｜>']],
  'deepseek-v3.1': [
    ['<｜Assistant｜><think>'],
    ['<｜Assistant｜></think>', '<｜Assistant｜><think></think>', '<｜tool▁output▁end｜>'],
  ],
  'deepseek-v3.2': [
    ['<｜Assistant｜><think>', '</result>\n</function_results>\n\n<think>'],
    ['<｜Assistant｜></think>', '</function_results>\n\n</think>'],
  ],
  'deepseek-v4': [['<｜Assistant｜><think>'], ['<｜Assistant｜></think>']],
  'deepseek-v4.1': [['<｜Assistant｜><think>'], ['<｜Assistant｜></think>']],
  'kimi-k2': [[`${K2}<think>`], [K2, `${K2}<think></think>`]],
  'kimi-k3': [[`${K3}<|open|>think<|sep|>`], [`${K3}<|open|>response<|sep|>`]],
  harmony: [['<|start|>assistant<|channel|>analysis<|message|>'], ['<|start|>assistant<|channel|>final<|message|>']],
  inkling: [['<|message_model|><|content_thinking|>'], ['<|message_model|><|content_text|>']],
  'gemma-4': [
    ['<tool_response|><|channel>thought\n'],
    ['<|turn>model\n', '<|turn>model\n<|channel>thought\n<channel|>', '<tool_response|>'],
  ],
  'minimax-m2': [[']~b]ai\n<think>\n'], []],
  'minimax-m3': [[']~b]ai\n<mm:think>'], [']~b]ai\n', ']~b]ai\n</mm:think>']],
  mistral: [['[/INST][THINK]'], ['[/INST]', '[/TOOL_RESULTS]']],
  'llama-3': [[], ['<|start_header_id|>assistant<|end_header_id|>\n\n']],
  pythonic: [[`${QWEN}<think>`], [QWEN, '<|header_start|>assistant<|header_end|>\n\n']],
  'seed-oss': [[], ['<seed:bos>assistant\n', `<seed:bos>assistant\n<seed:think>\n${BUDGET}\n</seed:think>`]],
}

/** Where a turn starts, as shown by bare text that is cut short. */
function startOf(options) {
  const { reasoning, content } = parse('So it is', { ...options, finishReason: 'length' })
  return reasoning === 'So it is' ? 'reasoning' : content === 'So it is' ? 'content' : { reasoning, content }
}

const relabels = (...args) => eventsOf(...args).filter(({ type }) => type === 'relabel')

describe('the prompt', () => {
  inEach(mainFormats, 'settles the start, whatever the conversation quotes', (format) => {
    const { open = '', close = '' } = format.reasoning ?? {}
    const histories = ['', `What is ${open} for?`, `And ${close}?`, `${open}Old.${close}Old.${format.stops[0]}More?`]
    const [opening, closed] = tails[format.id]
    for (const [list, strand] of [
      [opening, 'reasoning'],
      [closed, 'content'],
    ]) {
      const assume = strand === 'content' ? 'reasoning' : 'content'
      for (const prompt of list.flatMap((tail) => histories.map((history) => history + tail))) {
        expect(startOf({ format, prompt, assume }), prompt).toBe(strand)
        expect(startOf({ format, prompt: promptTail(format, prompt) }), prompt).toBe(strand)
      }
    }
  })

  inEach(thinking, 'needs no more of its tail than the last marker', (format) => {
    const [opening, closed] = tails[format.id]
    const opener = format.reasoning.open.trim()
    for (const tail of opening)
      for (let from = 0; from <= tail.lastIndexOf(opener); from++)
        expect(startOf({ format, prompt: tail.slice(from) }), tail.slice(from)).toBe('reasoning')
    for (const tail of closed)
      for (let from = 0; from < tail.length - 1; from++)
        expect(startOf({ format, prompt: tail.slice(from) }), tail.slice(from)).toBe('content')
  })

  inEach(thinking, 'may end inside a thought or an answer, and is not repeated', (format) => {
    const header = [format.turn].flat()[0]
    const whole = spell(format, { reasoning: 'One, two', content: 'Three, four' })
    const from = (word, expected) => {
      const at = whole.indexOf(word)
      check(format, whole.slice(at), expected, { prompt: header + whole.slice(0, at) })
    }
    from(' two', { reasoning: ' two', content: 'Three, four' })
    from(' four', { content: ' four' })
  })

  inEach(thinking, 'a short tail may end inside a thought', (format) => {
    expect(startOf({ format, prompt: `${format.reasoning.open}Okay, so ` })).toBe('reasoning')
  })

  inEach(mainFormats, 'a prefilled answer keeps the line break that continues it', (format) => {
    const prompt = `${[format.turn].flat()[0]}${format.content?.open ?? ''}def f():`
    check(format, '\n    pass', { content: '\n    pass', flagged: 'maybe' }, { prompt })
  })

  it('that is empty opens nothing', () => {
    expect(startOf({ format: 'glm-4.7', prompt: '' })).toBe('content')
  })

  inEach(thinking, 'yields to startsIn', (format) => {
    const prompt = [format.turn].flat()[0]
    expect(startOf({ format, prompt, startsIn: 'reasoning' })).toBe('reasoning')
    expect(startOf({ format, prompt: prompt + format.reasoning.open, startsIn: 'content' })).toBe('content')
  })

  inEach(mainFormats, 'may end anywhere before the name of a call, or in its arguments', (format) => {
    const whole = spell(format, { toolCalls: [run({ text: 'abc' })] })
    for (const at of [whole.indexOf('run'), whole.indexOf('bc')]) {
      const prompt = [format.turn].flat()[0] + whole.slice(0, at)
      check(format, whole.slice(at), { toolCalls: [run({ text: 'abc' })] }, { prompt })
    }
  })

  inEach(
    mainFormats.filter(({ section }) => section),
    'may open the section of calls',
    (format) => {
      const whole = spell(format, { toolCalls: [run()] })
      const at = whole.indexOf(format.section.open) + format.section.open.length
      const header = [format.turn].flat()[0]
      check(format, whole.slice(at), { toolCalls: [run()] }, { prompt: header + whole.slice(0, at) })
      check(format, whole.slice(at), { toolCalls: [run()] }, { prompt: format.section.open })
    },
  )

  inEach(plainThinkTagged, 'that closed reasoning makes later think tags text', (format) => {
    const { open, close } = format.reasoning
    const content = `Use ${open.trim()} and ${close.trim()}.`
    check(format, content, { content }, { prompt: [format.turn].flat()[0] + open + close })
  })

  cases('harmony', [
    [
      'a header that the prompt began',
      'final<|message|>Hi',
      { content: 'Hi' },
      { prompt: '<|start|>assistant<|channel|>' },
    ],
    [
      'a result before the header',
      '<|channel|>final<|message|>Hi',
      { content: 'Hi' },
      { prompt: '<|channel|>commentary<|message|>1<|end|><|start|>assistant' },
    ],
  ])

  cases('inkling', [
    [
      'a prompt with no header, after a past thought',
      '<|message_model|><|content_text|>Hi<|end_message|>',
      { content: 'Hi' },
      {
        prompt:
          '<|message_model|><|content_thinking|>Old<|end_message|><|content_model_end_sampling|><|message_user|><|content_text|>Hi<|end_message|>',
      },
    ],
    [
      'a prompt with no header, after a result',
      '<|message_model|><|content_text|>Hi<|end_message|>',
      { content: 'Hi' },
      {
        prompt:
          '<|message_model|>ping<|content_invoke_tool_json|>{"name":"ping","args":{}}<|end_message|><|message_tool|>ping<|content_text|>1<|end_message|>',
      },
    ],
  ])
})

describe('a certain start', () => {
  inEach(thinking, 'in reasoning swallows a repeated opener', (format) => {
    const turn = { reasoning: 'Hm.', content: 'Yes.' }
    check(format, spell(format, turn), turn, { startsIn: 'reasoning' })
    check(format, spell(format, turn), turn, { prompt: [format.turn].flat()[0] + format.reasoning.open })
    check(format, `\n${spell(format, turn)}`, turn, { startsIn: 'reasoning' })
  })

  inEach(plainThinkTagged, 'swallows only one', (format) => {
    const { open, close } = format.reasoning
    const text = `${open.trim()}${open.trim()}Hm.${close}Yes.`
    check(format, text, { reasoning: `${open.trim()}Hm.`, content: 'Yes.' }, { startsIn: 'reasoning' })
  })

  inEach(thinkTagged, 'in reasoning is never corrected', (format) => {
    check(format, 'Four.', { reasoning: 'Four.', flagged: 'maybe' }, { startsIn: 'reasoning' })
  })

  inEach(plainThinkTagged, 'in content is never corrected', (format) => {
    const content = `Hm.${format.reasoning.close.trim()}Four.`
    check(format, content, { content, flagged: 'maybe' })
    check(format, content, { content, flagged: 'maybe' }, { prompt: [format.turn].flat()[0] })
  })

  inEach(thinkTagged, 'takes an empty thought', (format) => {
    const { open, close } = format.reasoning
    check(format, `${open}${close}Four.`, { content: 'Four.' })
    check(format, `${close}Four.`, { content: 'Four.' }, { startsIn: 'reasoning' })
  })
})

describe('a guessed start', () => {
  inEach(thinkTagged, 'is corrected by a closer that nothing opened', (format) => {
    const text = `2+2=4${format.reasoning.close}Four`
    check(format, text, { reasoning: '2+2=4', content: 'Four' }, { assume: 'content' })
    expect(relabels(format, [text], { assume: 'content' })).toEqual([{ type: 'relabel', as: 'reasoning' }])
  })

  inEach(plainThinkTagged, 'is corrected only by the first closer', (format) => {
    const { close } = format.reasoning
    check(
      format,
      `Hm.${close}Say ${close.trim()}.`,
      { reasoning: 'Hm.', content: `Say ${close.trim()}.` },
      { assume: 'content' },
    )
  })

  inEach(thinkTagged, 'is corrected by a stop in reasoning that never closed', (format) => {
    check(format, '  Four.\n', { content: '  Four.\n' }, { assume: 'reasoning' })
    check(format, `Four.${format.stops[0]}`, { content: 'Four.' }, { assume: 'reasoning' })
    expect(relabels(format, ['Four.'], { assume: 'reasoning' })).toEqual([{ type: 'relabel', as: 'content' }])
  })

  inEach(thinkTagged, 'stands when the turn is cut', (format) => {
    check(format, 'Hm', { reasoning: 'Hm' }, { assume: 'reasoning', finishReason: 'length' })
  })

  inEach(thinkTagged, 'is no guess once the model writes the opener', (format) => {
    for (const assume of ['reasoning', 'content'])
      check(format, `${format.reasoning.open}Hm.`, { reasoning: 'Hm.', flagged: 'maybe' }, { assume })
  })

  inEach(thinking, 'that is right is not relabelled', (format) => {
    for (const assume of ['reasoning', 'content'])
      expect(relabels(format, [spell(format, { reasoning: 'Hm.', content: 'Yes.' })], { assume })).toEqual([])
  })

  inEach(thinkTagged, 'of reasoning still yields the answer and its call', (format) => {
    const turn = { content: 'Wait.', toolCalls: [run()] }
    check(format, spell(format, turn), { ...turn, flagged: 'maybe' }, { assume: 'reasoning' })
  })

  inEach(thinkTagged, 'does not run a draft that opens the thought', (format) => {
    const text = `${spellCalls(format, run())}${format.reasoning.close}No.`
    for (const assume of ['reasoning', 'content'])
      expect(parse(text, { format, assume })).toMatchObject({ content: 'No.', toolCalls: [] })
  })

  inEach(thinkTagged, 'of content does not run a draft twice', (format) => {
    const draft = `Maybe ${spellCalls(format, run()).trim()} will do.`
    const text = draft + format.reasoning.close + spellCalls(format, run())
    expect(parse(text, { format, assume: 'content' }).toolCalls).toHaveLength(1)
  })

  cases('kimi-k3', [
    [
      'thinking was off',
      'Four.<|close|>response<|sep|><|close|>message<|sep|>',
      { content: 'Four.' },
      { assume: 'reasoning' },
    ],
    [
      'thinking was on',
      'Hm.<|close|>think<|sep|><|open|>response<|sep|>Four.<|close|>response<|sep|>',
      { reasoning: 'Hm.', content: 'Four.' },
      { assume: 'content' },
    ],
  ])

  inEach(named('harmony', 'inkling'), 'gives way to the header', (format) => {
    check(format, spell(format, { content: 'Four.' }), { content: 'Four.' }, { assume: 'reasoning' })
  })
})

describe("a model's habit", () => {
  const habits = {
    reasoning: `Qwen/QwQ-32B Qwen/Qwen3-30B-A3B-Thinking-2507 Qwen/Qwen3-Next-80B-A3B-Thinking Qwen/Qwen3.5-27B qwen3.5:4b
      Qwen/Qwen3.5-122B-A10B Qwen/Qwen3.6-35B-A3B Qwen/Qwen3.8-2.4T-A95B zai-org/GLM-4.7-Flash zai-org/GLM-5.3
      deepseek-ai/DeepSeek-R1 deepseek-ai/DeepSeek-R1-Distill-Qwen-7B moonshotai/Kimi-K2.5 moonshotai/Kimi-K2.7-Code
      moonshotai/Kimi-K3 MiniMaxAI/MiniMax-M2.5 allenai/Olmo-3-7B-Think stepfun-ai/Step-3.5-Flash
      nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16 inclusionAI/Ling-3.0-flash`,
    content: `Qwen/Qwen3-8B Qwen/Qwen2.5-7B-Instruct Qwen/Qwen3-4B-Instruct-2507 Qwen/Qwen3-Coder-Next Qwen/Qwen3.5-2B
      qwen3.5:0.8b Qwen3.5-0.8B-Q4_K_M.gguf zai-org/GLM-4.6 deepseek-ai/DeepSeek-V3-0324 deepseek-ai/DeepSeek-V3.1
      deepseek-ai/DeepSeek-R1-0528 moonshotai/Kimi-K2-Instruct moonshotai/Kimi-K2-Thinking google/gemma-4-31B-it
      MiniMaxAI/MiniMax-M3 allenai/Olmo-3-7B-Instruct LiquidAI/LFM2.5-1.2B-Thinking poolside/Laguna-XS.2`,
  }
  for (const [strand, models] of Object.entries(habits)) {
    it.each(models.split(/\s+/))(`%s starts in ${strand}`, (model) => expect(startOf({ model })).toBe(strand))
  }

  it('yields to assume, and is kept when the format is given too', () => {
    expect(startOf({ model: 'Qwen/QwQ-32B', assume: 'content' })).toBe('content')
    expect(startOf({ model: 'Qwen/QwQ-32B', format: 'hermes' })).toBe('reasoning')
  })

  it('is only a guess', () => {
    const parser = createParser({ model: 'Qwen/Qwen3.5-27B' })
    expect(parser.push('Four.')).toEqual([{ type: 'reasoning', text: 'Four.' }])
    expect(parser.end()).toContainEqual({ type: 'relabel', as: 'content' })
  })
})
