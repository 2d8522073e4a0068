// Tells whether a canvas has been drawn again.

const SIDE = 48;

/**
 * A number that follows from its picture; 0 if that cannot be read, as when another origin's image is in it.
 * @param {HTMLCanvasElement} canvas
 */
export function digestOf(canvas) {
  try {
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(SIDE, SIDE).getContext('2d', { willReadFrequently: true })
    );
    pen.imageSmoothingQuality = 'high';
    pen.drawImage(canvas, 0, 0, SIDE, SIDE);
    return new Uint32Array(pen.getImageData(0, 0, SIDE, SIDE).data.buffer).reduce(
      (digest, pixel) => Math.imul(digest ^ pixel, 16777619) >>> 0,
      1,
    );
  } catch {
    return 0;
  }
}
