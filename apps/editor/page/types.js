// The shapes of flows (docs/flows.md) and of the server's answers. Only tsc reads this file.

/** @typedef {[number, number]} Point */
/** @typedef {string | number | boolean} Value */

/**
 * @typedef {object} FlowNode
 * @property {string} type
 * @property {string} [label]
 * @property {Point} [at]
 * @property {Record<string, string>} [inputs]
 * @property {Record<string, Value>} [parameters]
 * @property {Flow} [flow]
 */

/**
 * @typedef {object} Flow
 * @property {number} [cornu_flow]
 * @property {string} [title]
 * @property {string} [note]
 * @property {number} [steps]
 * @property {Record<string, FlowNode>} nodes
 * @property {{notes?: unknown}} [editor]
 */

/** @typedef {{at: Point, text: string}} Note */

/**
 * A port or a parameter, with the keys of cornu_field_get.
 * @typedef {{name: string, type: string, help?: string, use?: string, default?: string,
 *   minimum?: string, maximum?: string, choices?: string, path?: string, file?: string,
 *   applies?: string}} Field
 */

/**
 * @typedef {{name: string, summary: string, help: string | null, inputs: Field[],
 *   outputs: Field[], parameters: Field[], reach?: string, origin?: string | null}} Descriptor
 */

/**
 * Unless the image has 8 bits, the levels 0 and 255 stand for its least and greatest value.
 * @typedef {{width: number, height: number, channels: number, least: number | null,
 *   greatest: number | null, base64: string}} Thumbnail
 */
/**
 * @typedef {{type: "image", dtype: string, shape: number[],
 *   metadata: Record<string, number | null>,
 *   thumbnail: Thumbnail | null}} ImageResult
 */
/** @typedef {string | number | null} Cell */
/** @typedef {{type: "table", count: number, columns: string[], rows: Cell[][]}} TableResult */
/**
 * `numbers` is empty where there are `texts`, and has NaN for an empty cell.
 * @typedef {{name: string, whole: boolean, numbers: Float64Array, texts?: string[]}} Column
 */
/** @typedef {{count: number, columns: Column[]}} Table */
/** @typedef {ImageResult | TableResult | {type: "scalar", text: string}} Result */

/**
 * @typedef {object} NodeState
 * @property {string} node its whole name
 * @property {string} error
 * @property {string} warning
 * @property {boolean} [waits] until the user plays or steps
 * @property {number} runs
 * @property {number} computed those of its runs that the cache did not serve
 * @property {number | null} time_ms
 * @property {Descriptor} [descriptor] where it is not the type's
 * @property {Record<string, string>} [values] the parameters in use
 * @property {Record<string, Result>} [outputs]
 */

/** @typedef {{node: string, port: string}} End of a wire */
/** @typedef {{width: number, height: number, channels: number, complex: boolean,
 *   cells: boolean, values: ArrayLike<number>}} Plane */

/**
 * A part of a form. `show` brings it up to date without taking the focus away.
 * @typedef {{element: HTMLElement, show: () => void}} Control
 */
