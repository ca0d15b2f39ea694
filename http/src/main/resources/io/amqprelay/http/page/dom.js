// The one place where nodes are made. A string becomes a text node, so it is never markup.

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? '' : value);
  }
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

/** The nodes that `make()` gives. If it fails, a line says so in their place, so that one item cannot break a list. */
export function guarded(make) {
  try {
    return [...el('div', {}, ...[make()].flat()).childNodes];
  } catch (error) {
    console.error(error);
    return [el('small', { class: 'bad' }, `This cannot be shown: ${error.message}`)];
  }
}

/** Leaves a node alone if it would not change, which keeps the selection and spares screen readers. */
export function fill(node, ...children) {
  const next = el('div', {}, ...children);
  if (next.innerHTML !== node.innerHTML) node.replaceChildren(...next.childNodes);
}

/** Makes these nodes the children, in order. One that is in its place is not moved, so it keeps the focus. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  [...parent.children].forEach((child) => wanted.has(child) || child.remove());
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** A handler that ignores presses while it runs. A disabled button would lose the focus. */
export function once(button, work) {
  return async (event) => {
    event?.preventDefault();
    if (button.ariaDisabled === 'true') return;
    button.ariaDisabled = 'true';
    try {
      await work();
    } finally {
      button.ariaDisabled = null;
    }
  };
}

export function button(attributes, label, work) {
  const node = el('button', { type: 'button', ...attributes }, label);
  node.addEventListener('click', once(node, work));
  return node;
}
