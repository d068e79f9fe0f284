// Paths with "/" between their parts. The server's start at its folder, a flow's at the flow's.

/** @param {string} path */
export function folderOf(path) {
  return path.replace(/\/?[^/]*$/, "");
}

/** @param {string} path */
export function nameOf(path) {
  return path.replace(/.*\//, "");
}

/**
 * @param {string} folder
 * @param {string} path
 */
export function joined(folder, path) {
  if (path.startsWith("/")) return path;
  /** @type {string[]} */
  const parts = [];
  for (const name of `${folder}/${path}`.split("/")) {
    if (name === ".." && parts.length && parts[parts.length - 1] !== "..") parts.pop();
    else if (name && name !== ".") parts.push(name);
  }
  return parts.join("/");
}

/**
 * @param {string} folder
 * @param {string} path
 */
export function seenFrom(folder, path) {
  if (path.startsWith("/")) return path;
  const [from, to] = [folder, path].map((each) => each.split("/").filter(Boolean));
  while (from.length && from[0] === to[0]) {
    from.shift();
    to.shift();
  }
  return [...from.map(() => ".."), ...to].join("/") || ".";
}
