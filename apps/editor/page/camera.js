// Pan and zoom, for the board and for the viewer.
import { follow } from "./elements.js";

export class Camera {
  /**
   * @param {HTMLElement} frame
   * @param {Point} limits of the scale
   * @param {() => void} changed
   */
  constructor(frame, limits, changed) {
    this.frame = frame;
    this.limits = limits;
    this.changed = changed;
    this.x = 0;
    this.y = 0;
    this.scale = 1;
    frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  /** @param {WheelEvent} event */
  wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : 30);
    // A pinch comes as small steps with the Control key.
    const speed = event.ctrlKey && Math.abs(pixels) < 50 ? 0.01 : 0.0015;
    this.zoom(Math.exp(-pixels * speed), this.inFrame(event));
  }

  /**
   * @param {{clientX: number, clientY: number}} pointer
   * @returns {Point}
   */
  inFrame(pointer) {
    const { left, top } = this.frame.getBoundingClientRect();
    return [pointer.clientX - left, pointer.clientY - top];
  }

  /** @returns {Point} */
  middle() {
    return [this.frame.clientWidth / 2, this.frame.clientHeight / 2];
  }

  /**
   * @param {Point} point in the frame
   * @returns {Point} what lies under it
   */
  under([x, y]) {
    return [(x - this.x) / this.scale, (y - this.y) / this.scale];
  }

  /**
   * Puts a point of the content at a point of the frame.
   * @param {Point} content
   * @param {Point} at
   */
  aim(content, at = this.middle(), scale = this.scale) {
    this.scale = Math.min(Math.max(scale, this.limits[0]), this.limits[1]);
    this.x = at[0] - content[0] * this.scale;
    this.y = at[1] - content[1] * this.scale;
    this.changed();
  }

  /** @param {number} factor */
  zoom(factor, at = this.middle()) {
    this.aim(this.under(at), at, this.scale * factor);
  }

  /**
   * @param {{left: number, top: number, right: number, bottom: number}} box
   * @param {number} margin
   */
  fit({ left, top, right, bottom }, margin, most = Infinity) {
    const across = (this.frame.clientWidth - 2 * margin) / (right - left);
    const down = (this.frame.clientHeight - 2 * margin) / (bottom - top);
    this.aim([(left + right) / 2, (top + bottom) / 2], this.middle(), Math.min(across, down, most));
  }

  /**
   * @param {PointerEvent} press
   * @param {() => void} clicked is called if the pointer did not move
   */
  pan(press, clicked = () => undefined) {
    const held = this.under(this.inFrame(press));
    follow(
      press,
      (event) => this.aim(held, this.inFrame(event)),
      (_, hasMoved) => hasMoved || clicked(),
    );
  }
}
