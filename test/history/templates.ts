/** Templates of our own, each with some of the habits of real ones. */

const refuse = (test, words) => `{% if ${test} %}{{ raise_exception('${words}') }}{% endif %}`
const TOOLS = '{{ tools | tojson }}'
const CALLS = '{% for call in m.tool_calls or [] %}<call>{{ call.function | tojson }}{% endfor %}'
const TURN = `<{{ m.role }}>{{ m.content or '' }}${CALLS}</>`
const loop = (body) => `{% for m in messages %}${body}{% endfor %}{{ '<assistant>' if add_generation_prompt }}`
const SYSTEM_FIRST = refuse("m.role == 'system' and not loop.first", 'A system message must be first.')
const KNOWN_ROLES = refuse("m.role not in ['system', 'user', 'assistant', 'tool']", 'Unknown role.')

export const TEMPLATES = {
  lenient: TOOLS + loop(TURN),
  needsUser:
    refuse("not messages | selectattr('role', 'eq', 'user') | list", 'No user message.') +
    TOOLS +
    loop(KNOWN_ROLES + SYSTEM_FIRST + TURN),
  alternating:
    `{% set ns = namespace(n=0) %}${TOOLS}` +
    loop(
      KNOWN_ROLES +
        SYSTEM_FIRST +
        refuse("m.role == 'assistant' and not m.content and not m.tool_calls", 'An assistant message must have text.') +
        "{% if m.role == 'user' or (m.role == 'assistant' and not m.tool_calls) %}" +
        `${refuse("(m.role == 'user') != (ns.n % 2 == 0)", 'Roles must alternate.')}{% set ns.n = ns.n + 1 %}{% endif %}${TURN}`,
    ),
  gathersSystem:
    "{% for m in messages %}{% if m.role == 'system' %}{{ m.content }}{% endif %}{% endfor %}" +
    TOOLS +
    loop(`{% if m.role != 'system' %}${TURN}{% endif %}`),
  silent:
    `{{ messages[0].content if messages[0].role == 'system' }}${TOOLS}` +
    loop(
      `{% if m.tool_calls %}<assistant>${CALLS}</>` +
        "{% elif m.role in ['user', 'assistant', 'tool'] %}<{{ m.role }}>{{ m.content }}</>{% endif %}",
    ),
  oneCall: TOOLS + loop(refuse('(m.tool_calls or []) | length > 1', 'Only a single tool call is written.') + TURN),
}
