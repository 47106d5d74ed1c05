// The API key. It lasts as long as the tab, and travels only in a header.

import { byId } from "./dom.js";

const NAME = "nordrain-api-key";
let asking = null;

export const savedKey = () => sessionStorage.getItem(NAME);

/** Resolves to whether a key was given. Calls that are refused together share one question. */
export function askForKey() {
  return (asking ??= new Promise((resolve) => {
    const [dialog, input] = [byId("key-dialog"), byId("key")];
    byId("key-text").textContent = savedKey()
      ? "That key was not accepted. Check it, and enter it again."
      : "Ask whoever runs it for one. This tab keeps the key until you close it.";
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem(NAME, input.value.trim());
      input.value = "";
      asking = null;
      resolve(given);
    };
    dialog.showModal();
  }));
}
