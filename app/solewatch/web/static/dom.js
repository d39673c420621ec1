// Makes elements whose words are set as text, so that nothing typed becomes markup.

export function element(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

/** One paragraph for each sentence that is not empty. */
export function box(className, ...sentences) {
  const made = element("div", { className });
  made.append(...sentences.filter(Boolean).map((textContent) => element("p", { textContent })));
  return made;
}
