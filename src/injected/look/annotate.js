// Draws refs and masks onto a screenshot. It works on a canvas of its own, so the page sees nothing of it.

const COLOURS = ['#d7263d', '#1b6ca8', '#1e7f3c', '#8338ec', '#b8560f'];
const MASK_COLOUR = '#ff00ff';
const LABEL_HEIGHT = 14;

/** @param {Annotate} request */
export async function annotate({ base64, type, quality, marks, masks }) {
  const picture = await createImageBitmap(
    new Blob([Uint8Array.from(atob(base64), character => character.charCodeAt(0))]),
  );
  const canvas = document.createElementNS('http://www.w3.org/1999/xhtml', 'canvas');
  const pen =
    canvas instanceof HTMLCanvasElement
      ? Object.assign(canvas, { width: picture.width, height: picture.height }).getContext('2d')
      : null;
  if (!pen) throw new Error('the document gives no canvas to draw on');
  pen.drawImage(picture, 0, 0);
  pen.fillStyle = MASK_COLOUR;
  for (const [left, top, right, bottom] of masks) {
    const [x, y] = [Math.floor(left * picture.width + 0.01), Math.floor(top * picture.height + 0.01)];
    pen.fillRect(x, y, Math.ceil(right * picture.width - 0.01) - x, Math.ceil(bottom * picture.height - 0.01) - y);
  }
  pen.font = `bold ${LABEL_HEIGHT - 3}px sans-serif`;
  pen.textBaseline = 'middle';
  marks.forEach(({ label, box }, index) => {
    const [left, top, right, bottom] = box.map((fraction, side) =>
      Math.round(fraction * (side % 2 ? picture.height : picture.width)),
    );
    const width = pen.measureText(label).width + 4;
    const [x, y] = [
      Math.max(0, Math.min(left, picture.width - width)),
      top >= LABEL_HEIGHT - 3 ? top - LABEL_HEIGHT + 3 : bottom,
    ];
    pen.strokeStyle = pen.fillStyle = COLOURS[index % COLOURS.length];
    pen.strokeRect(left + 0.5, top + 0.5, right - left, bottom - top);
    pen.fillRect(x, y, width, LABEL_HEIGHT - 2);
    pen.fillStyle = 'white';
    pen.fillText(label, x + 2, y + LABEL_HEIGHT / 2 - 1);
  });
  return pen.canvas.toDataURL(type, quality / 100).split(',')[1];
}
