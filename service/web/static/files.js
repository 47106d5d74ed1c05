// Files from the user: dropped on the page, or chosen in the browser's dialog.

import { Problem } from "./api.js";
import { byId } from "./dom.js";

/** Each call sends the files again, and a browser refuses one that has been saved since. */
export function copied(files) {
  const copy = async (file) => {
    const content = await file.arrayBuffer().catch(() => {
      throw new Problem(`${file.name} cannot be read. If it is a folder, open the files in it.`);
    });
    return new File([content], file.name);
  };
  return Promise.all(files.map(copy));
}

export function onFilesChosen(input, listener) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // so that the same file, once corrected, can be chosen again
    if (files.length) listener(files);
  };
}

export function onFilesDropped(listener) {
  const cover = byId("drop");
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    cover.hidden = false;
  };
  document.ondragleave = ({ relatedTarget }) => (cover.hidden ||= !relatedTarget);
  document.ondrop = (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    cover.hidden = true;
    if (event.dataTransfer.files.length) listener([...event.dataTransfer.files]);
  };
}
