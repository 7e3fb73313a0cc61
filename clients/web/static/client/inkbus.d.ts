// The types of the JavaScript client for web pages.

import type { Emitter, Ink, Point } from "./types.js";

export * from "./types.js";

export type Tool = "pen" | "eraser" | "lasso";

/** A surface to draw on with a pen, a finger or a mouse. It fills the element, in the element's text colour. */
export class Sheet extends Emitter<{ lift: number; group: number[]; full: void; view: void }> {
  constructor(element: HTMLElement, ink: Ink);
  readonly element: HTMLElement;
  readonly ink: Ink;
  readonly svg: SVGSVGElement;
  /** The eraser takes whole strokes. The lasso makes one object of the strokes in its loop. */
  tool: Tool;
  /** A point of ink, in pixels from the element's top left corner. */
  toPixels(point: Point): [x: number, y: number];
}
