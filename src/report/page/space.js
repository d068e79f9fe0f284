/* global lengthText */
/* exported VIEWPOINTS, projection, drawLine, drawBox, steer */
// A box in space, drawn orthographically on a canvas, so that it needs no graphics driver. The
// editor's page loads this file too.

/** @typedef {[number[], number[]]} Box its least and greatest corner, in µm */
/** @typedef {{turn: number, tilt: number, zoom: number, trueScale: boolean}} Viewpoint */
/** @typedef {(place: ArrayLike<any>) => number[]} Projection gives screen x, y and depth */

const VIEWPOINTS = {
  Oblique: [1.0, 0.35],
  "x–y": [0, 0],
  "z–y": [Math.PI / 2, 0],
  "x–z": [0, Math.PI / 2],
};

/**
 * @param {Box} box
 * @param {Viewpoint} camera
 * @param {number} width
 * @param {number} height
 * @returns {Projection}
 */
function projection([low, high], camera, width, height) {
  const sides = high.map((end, axis) => end - low[axis]);
  const across = Math.max(sides[0], sides[1]) || 1;
  const depth = Math.min(Math.max(sides[2], 0.5 * across), 2 * across);
  const stretch = camera.trueScale || sides[2] === 0 ? 1 : depth / sides[2];
  const diagonal = Math.hypot(sides[0], sides[1], sides[2] * stretch) || 1;
  const scale = (camera.zoom * Math.min(0.9 * width, height)) / diagonal;
  const [cosTurn, sinTurn] = [Math.cos(camera.turn), Math.sin(camera.turn)];
  const [cosTilt, sinTilt] = [Math.cos(camera.tilt), Math.sin(camera.tilt)];
  return (place) => {
    const x = (place[0] - low[0] - sides[0] / 2) * scale;
    const y = (place[1] - low[1] - sides[1] / 2) * scale;
    const z = (place[2] - low[2] - sides[2] / 2) * scale * stretch;
    const away = z * cosTurn - x * sinTurn;
    const right = x * cosTurn + z * sinTurn;
    return [
      width / 2 + right,
      height / 2 + y * cosTilt - away * sinTilt,
      away * cosTilt + y * sinTilt,
    ];
  };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} from
 * @param {number[]} to
 */
function drawLine(pen, from, to) {
  pen.beginPath();
  pen.moveTo(from[0], from[1]);
  pen.lineTo(to[0], to[1]);
  pen.stroke();
}

/**
 * Each axis is named beside its edge that lies farthest out, below or to the left.
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {Projection} project
 */
function drawBox(pen, box, project) {
  /** @param {number} corner a bit for each axis */
  const at = (corner) => project([0, 1, 2].map((axis) => box[(corner >> axis) & 1][axis]));
  Object.assign(pen, { strokeStyle: "#4a5568", fillStyle: "#cbd5e0", lineWidth: 1 });
  Object.assign(pen, { font: "13px system-ui, sans-serif", textAlign: "center" });
  ["x", "y", "z"].forEach((name, axis) => {
    const corners = [0, 1, 2, 3, 4, 5, 6, 7].filter((corner) => !((corner >> axis) & 1));
    const edges = corners.map((corner) => [at(corner), at(corner | (1 << axis))]);
    for (const [from, to] of edges) drawLine(pen, from, to);
    const [dx, dy] = [0, 1].map((i) => edges[0][1][i] - edges[0][0][i]);
    if (Math.hypot(dx, dy) < 30) return;
    const angle = Math.atan(dy / dx) - (Math.abs(dx) < 1e-6 && dy * dx >= 0 ? Math.PI : 0);
    const side = Math.abs(dx) < 1e-6 ? -1 : 1;
    /** @param {number[][]} edge */
    const outwards = ([from]) => side * (from[1] * Math.cos(angle) - from[0] * Math.sin(angle));
    const [from, to] = edges.sort((a, b) => outwards(b) - outwards(a))[0];
    const grain = 10 ** Math.floor(Math.log10((box[1][axis] - box[0][axis]) / 100));
    const places = box.map((corner) => Math.round(corner[axis] / grain) * grain + 0);
    const ends = places.map((place) => lengthText(place, 5, places));
    const forwards = dx * Math.cos(angle) + dy * Math.sin(angle) > 0;
    pen.save();
    pen.translate((from[0] + to[0]) / 2, (from[1] + to[1]) / 2);
    pen.rotate(angle);
    const whole = `${name}: ${forwards ? ends.join(" → ") : ends.reverse().join(" ← ")}`;
    const span = `${name}, ${lengthText(box[1][axis] - box[0][axis], 2)}`;
    const short = forwards ? `${span} →` : `← ${span}`;
    const fits = pen.measureText(whole).width < 1.15 * Math.hypot(dx, dy);
    pen.fillText(fits ? whole : short, 0, 4 + 14 * side);
    pen.restore();
  });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Viewpoint} camera
 * @param {() => void} draw
 */
function steer(canvas, camera, draw) {
  /** @type {(right: number, down: number) => void} */
  const turn = (right, down) => {
    camera.turn -= right;
    camera.tilt = Math.min(Math.max(camera.tilt + down, -Math.PI / 2), Math.PI / 2);
    draw();
  };
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons && !event.shiftKey) turn(event.movementX / 150, event.movementY / 150);
  });
  canvas.addEventListener("keydown", (event) => {
    const arrow = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"].indexOf(event.key);
    if (arrow < 0) return;
    event.preventDefault();
    turn([-0.1, 0.1, 0, 0][arrow], [0, 0, -0.1, 0.1][arrow]);
  });
  canvas.addEventListener("wheel", (event) => {
    if (document.activeElement !== canvas) return;
    event.preventDefault();
    camera.zoom = Math.min(Math.max(camera.zoom * (event.deltaY < 0 ? 1.15 : 1 / 1.15), 0.5), 30);
    draw();
  });
}
