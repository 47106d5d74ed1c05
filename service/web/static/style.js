// The colours, which are the library's: the page, the tiles and the PNG map share them.

export const STYLE = await (await fetch("web/style.json")).json();

/** A value that is on a boundary belongs to the class above. */
export function classOf({ boundaries }, value) {
  let index = 0;
  while (index < boundaries.length && value >= boundaries[index]) index++;
  return index;
}
