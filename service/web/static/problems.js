// The card that says what went wrong, and offers what may cure it.

import { byId, html } from "./dom.js";

/** `cures` holds a function for each button's label. */
export function showProblem(title, error, cures = {}) {
  const buttons = Object.entries({ ...cures, Close: () => {} }).map(([label, cure], index) => {
    const onclick = () => {
      clearProblem();
      cure();
    };
    return html("button", { onclick, className: index ? "quiet" : "" }, label);
  });
  byId("problem").hidden = false;
  byId("problem-title").textContent = title;
  byId("problem-text").textContent = error.message;
  byId("cures").replaceChildren(...buttons);
  byId("problem").scrollIntoView({ block: "nearest" });
}

export function clearProblem() {
  byId("problem").hidden = true;
}
