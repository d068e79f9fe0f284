// The data that the library writes into a report. Lengths are in µm.

/**
 * Bin k holds k * width <= value < (k + 1) * width.
 * @typedef {object} Histogram
 * @property {number} width
 * @property {number} first the bin of counts[0]
 * @property {number[]} counts
 * @property {number} total
 * @property {number[]} sums of the values, their squares and their cubes
 */

/**
 * x, y, z and diameter; for tracks, then the track's number and the speed.
 * @typedef {[number, number, number, number | null, number?, (number | null)?]} Point
 */

/** @typedef {"diameter" | "depth" | "speed" | "length" | "rowsByFrame" | "frames"} Quantity */

/**
 * One frame of the recording, in pictures.
 * @typedef {object} View
 * @property {number} frame
 * @property {number[]} corner x and y of a region of interest, in pixels
 * @property {number} width in pixels
 * @property {number} height
 * @property {number} pixel
 * @property {string} hologram a data: URL
 * @property {number} [source] the distance of a point source
 * @property {string} minimum
 * @property {number} minimum_pixel smaller than `pixel` in a diverging beam, about the same centre
 * @property {number} rows
 * @property {Point[]} points
 * @property {{point: Point, side: number, url: string}[]} crops `side` is in pixels
 */

/**
 * A value and its standard error.
 * @typedef {[number, number | null]} Estimate
 */

/**
 * A size bin or a layer of z. Concentrations are per cm³.
 * @typedef {{from: number, to: number, count: number, concentration: Estimate | null}} Stretch
 */

/**
 * As holo sizes gives them, with the geometric sample volume.
 * @typedef {object} Sizes
 * @property {number} cm3 in one frame
 * @property {number} counted
 * @property {number} outside rows that are left out for their place
 * @property {number} misshapen and for their shape
 * @property {number} notRound among those that are counted
 * @property {Estimate | null} concentration
 * @property {Estimate | null} d10
 * @property {Estimate | null} d32
 * @property {Estimate | null} mvd
 * @property {Estimate | null} water in g/m³
 * @property {Stretch[]} bins
 * @property {Stretch[]} layers
 */

/**
 * A row of motion summary.
 * @typedef {object} TrackOutline
 * @property {number} particle
 * @property {number[]} frames the first and the last
 * @property {number} detections
 * @property {number} path
 * @property {number} speed
 * @property {number | null} straightness
 * @property {number | null} diameter
 */

/**
 * As the operations motion give it. Times are in the report's speedPer.
 * @typedef {object} Motion
 * @property {number} axes 2 or 3
 * @property {[number, number, number | null][]} lags time, and mean squares across and along z
 * @property {{value: number, error: number, intercept: number}} [diffusion] along one axis
 * @property {{spacing: number, z: number, nodes: number[][]}} [flow] x, y, vx, vy and vorticity
 * @property {TrackOutline[]} longest
 */

/**
 * The same as the parameter file beside a result.
 * @typedef {object} Run
 * @property {string} version
 * @property {string} operation
 * @property {string} device
 * @property {string} device_name
 * @property {string[]} inputs
 * @property {Record<string, string>} chosen
 * @property {Record<string, string | null>} parameters
 * @property {Record<string, string>} options
 * @property {{frame: number, cause: string}[]} [skipped]
 */

/**
 * @typedef {object} Report
 * @property {Run} run
 * @property {number} rows
 * @property {"s" | "frame" | null} speedPer null unless the rows are tracks
 * @property {[number[], number[]]} box the volume searched, or else the one that the rows fill
 * @property {Record<Quantity, Histogram | null>} histograms
 * @property {Motion} [motion] of tracks
 * @property {Point[]} points a sample, if there are many
 * @property {string[]} colours
 * @property {View} [view]
 * @property {Sizes | null} [sizes] of a detection whose frames have one volume
 */
