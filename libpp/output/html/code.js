// The profile's functions, and the frames that stacks are made of.
import {data} from "./data.js";
import {unpack} from "./packed.js";

/**
 * @typedef {object} Func
 * @property {number} id its place in `functions`
 * @property {string} token stands for it in the URL, also after the page is written anew
 * @property {string} name
 * @property {string} wholeName
 * @property {number} image
 * @property {import("./data.js").Kind} kind
 * @property {boolean} isListed
 * @property {boolean} isHeading it is a process or a label's value, and no code
 * @property {boolean} isUsers the profiled program's own code, or its script's
 * @property {boolean} isInlined some of its frames are
 * @property {boolean} isCalled some of its frames are not inlined
 */

export const KIND_TITLES = {own: "own code", library: "library", kernel: "kernel", jit: "JIT, script", other: "other"};

/** @type {Map<string, Func>} */
export const functionsByToken = new Map();

/**
 * A short hash that no function has yet.
 * @param {string} text
 */
function newToken(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash, 31) + text.charCodeAt(at) | 0;
  const stem = (hash >>> 0).toString(36);
  let token = stem;
  for (let count = 2; functionsByToken.has(token); count++) token = `${stem}-${count}`;
  return token;
}

/** @type {Func[]} */
export const functions = data.functions.map(([name, longName, image, kind, isListed], id) => {
  const wholeName = longName || name;
  const token = newToken(`${wholeName} ${data.images[image][0]}`);
  const isUsers = kind === "own" || kind === "jit";
  const made = {
    id, token, name, wholeName, image, kind, isUsers,
    isListed: isListed === 1, isHeading: image === 0, isInlined: false, isCalled: false,
  };
  functionsByToken.set(token, made);
  return made;
});

const [func, filePlusOne, line, isInlined] = unpack(data.frames, 4, Uint32Array);

/** A frame is a function and a line in it. Its file is -1 if that is not known. */
export const frames = {func, file: Int32Array.from(filePlusOne, (number) => number - 1), line, isInlined};

func.forEach((id, frame) => {
  functions[id][isInlined[frame] ? "isInlined" : "isCalled"] = true;
});

/** @param {Func} subject */
export const imageNameOf = (subject) => data.images[subject.image][0];

/**
 * "std::map" and "::find". A name without a scope has an empty one.
 * @param {string} name
 */
export function splitScope(name) {
  const firstBracket = name.search(/[<( ]/);
  const end = Math.max(0, name.lastIndexOf("::", firstBracket < 0 ? name.length : firstBracket));
  return [name.slice(0, end), name.slice(end)];
}

/**
 * "parser.c:12", or nothing.
 * @param {number} frame
 */
export function placeOf(frame) {
  const file = data.files[frames.file[frame]];
  return file && line[frame] ? `${file.path.slice(file.path.lastIndexOf("/") + 1)}:${line[frame]}` : "";
}
