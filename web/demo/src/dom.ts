/** A description of part of the page. A string always becomes a text node, never markup. */
export type Piece = Tag | string;

interface Tag {
  name: string;
  attributes: Record<string, string>;
  children: Piece[];
}

type Child = Piece | false | undefined | Child[];

/** Describes an element, such as `h("p.note", "text")`. */
export function h(selector: string, ...children: Child[]): Tag {
  const [name = "div", ...classes] = selector.split(".");
  return { name, attributes: classes.length > 0 ? { class: classes.join(" ") } : {}, children: flatten(children) };
}

/** Adds attributes to a description. */
export function withAttributes(attributes: Record<string, string>, tag: Tag): Tag {
  return { ...tag, attributes: { ...tag.attributes, ...attributes } };
}

function flatten(children: Child[]): Piece[] {
  return children.flatMap((child) => (Array.isArray(child) ? flatten(child) : child === false ? [] : (child ?? [])));
}

/** The description that each node was last given. */
const drawn = new WeakMap<Node, Piece>();

/** Makes an element's children match their descriptions, and touches only what differs. */
export function draw(parent: Element, ...children: Child[]): void {
  const pieces = flatten(children);
  const nodes = Array.from(parent.childNodes);
  for (const extra of nodes.slice(pieces.length)) extra.remove();
  pieces.forEach((piece, index) => {
    const old = nodes[index];
    if (old && drawn.get(old) === piece) return;
    const node = typeof piece === "string" ? drawText(old, piece) : drawTag(old, piece);
    drawn.set(node, piece);
    if (!old) parent.append(node);
    else if (old !== node) old.replaceWith(node);
  });
}

function drawText(old: Node | undefined, text: string): Node {
  if (!(old instanceof Text)) return new Text(text);
  // Appending keeps the visitor's selection.
  if (text.startsWith(old.data)) old.appendData(text.slice(old.length));
  else old.data = text;
  return old;
}

function drawTag(old: Node | undefined, { name, attributes, children }: Tag): Node {
  const element = old instanceof Element && old.localName === name ? old : document.createElement(name);
  for (const key of element.getAttributeNames()) if (!(key in attributes)) element.removeAttribute(key);
  for (const [key, value] of Object.entries(attributes)) {
    if (element.getAttribute(key) !== value) element.setAttribute(key, value);
  }
  draw(element, children);
  return element;
}

/** Returns the page's element with an id. */
export function byId<T extends Element>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no #${id}`);
  return element;
}
