import { inert } from '../../common/inert.ts'

/** What an element can hold. `false` and `undefined` are left out. */
export type Child = Node | string | false | undefined

/** The element of body.html with this id. */
export function byId<T extends Element = HTMLElement>(id: string): T {
  return document.querySelector(`#${id}`) as T
}

/** A new element. */
export function element(tag: string, className: string, ...children: Child[]): HTMLElement {
  const created = document.createElement(tag)
  if (className) created.className = className
  return fill(created, children)
}

/** Replaces an element's children, however many there are. Text enters the page only here, and only as text. */
export function fill<T extends Element>(parent: T, children: Iterable<Child>): T {
  const fragment = document.createDocumentFragment()
  for (const child of children) if (child) fragment.append(typeof child === 'string' ? inert(child) : child)
  parent.replaceChildren(fragment)
  return parent
}

/** A link within the page. */
export function link(hash: string, className: string, ...children: Child[]): HTMLElement {
  return Object.assign(element('a', className, ...children), { href: hash })
}

/** A choice in a `select`. */
export function option(value: string, label: string): HTMLElement {
  return Object.assign(element('option', '', label), { value })
}

/** Text whose line breaks show. Their sign comes from the style sheet, so it is not copied with the text. */
export function withLineEnds(text: string): Child[] {
  return text.split(/(?=\n)/).flatMap((line) => (line.startsWith('\n') ? [element('i', 'line-end'), line] : line))
}

/** Text in which names stand between backticks. */
export function withCode(text: string): Child[] {
  return text.split('`').map((part, index) => (index % 2 === 1 ? element('code', '', part) : part))
}
