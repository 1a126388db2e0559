import { inert } from '../../common/inert.ts'

/** The element of body.html with this id. */
export function byId<T extends Element = HTMLElement>(id: string): T {
  return document.querySelector(`#${id}`) as T
}

/** A new element. Text enters the page only as text, never as markup. */
export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const created = document.createElement(tag)
  created.className = className
  created.append(...children.map((child) => (typeof child === 'string' ? inert(child) : child)))
  return created
}

/** Replaces an element's children, however many there are. */
export function fill(parent: Element, children: Iterable<Node>): void {
  const fragment = document.createDocumentFragment()
  for (const child of children) fragment.append(child)
  parent.replaceChildren(fragment)
}

/** `1 delta`, `2 deltas` */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}
