// @ts-check
// WebDriver BiDi does not say that a navigation is a form's, which decides whether it may go to another origin.

/** @param {(address: string) => void} tell */
export function watchForms(tell) {
  /** @param {unknown} element @param {string} attribute */
  const report = (element, attribute) => {
    const address = element instanceof Element && element.getAttribute(attribute);
    if (address) tell(URL.parse(address, document.baseURI)?.href ?? "");
  };
  addEventListener("submit", (event) => report(event.submitter, "formaction"), true);
  // Unlike `submit`, this fires for form.submit() too.
  addEventListener("formdata", (event) => report(event.target, "action"), true);
}
