/** Small chat templates with made-up markers. */

export const JSON_CALL =
  '{% for c in m.tool_calls %}<use>{{ c.function.name }}<with>{{ c.function.arguments | tojson }}</use>{% endfor %}'

export const TAGGED_CALL =
  '{% for c in m.tool_calls %}<do it="{{ c.function.name }}">{% for k, v in c.function.arguments.items() %}' +
  '<set key="{{ k }}">{{ v if v is string else v | tojson }}</set>{% endfor %}</do>{% endfor %}'

export function templateWith({
  header = '<|open|>bot\n',
  other = '<|open|>{{ m.role }}\n',
  reasoning = '{% if m.reasoning_content %}<mull>{{ m.reasoning_content }}</mull>{% endif %}',
  content = '{{ m.content }}',
  calls = JSON_CALL,
  stop = '<|shut|>',
  prompt = '',
}): string {
  const own = `${header}${reasoning}${content}{% if m.tool_calls %}${calls}{% endif %}`
  const turn = `{% if m.role == 'assistant' %}${own}{% else %}${other}{{ m.content }}{% endif %}${stop}`
  return `{{ tools | tojson }}{% for m in messages %}${turn}{% endfor %}{% if add_generation_prompt %}${header}${prompt}{% endif %}`
}
