/**
 * Makes a function that turns one JPEG after another into the frames of a VP8 video.
 * @param {number} width
 * @param {number} height
 */
export async function makeEncoder(width, height) {
  const config = { codec: 'vp8', width, height, bitrate: Math.max(500_000, width * height * 3), framerate: 25 };
  if (!(await VideoEncoder.isConfigSupported(config)).supported) throw new Error('this Chrome has no VP8 encoder');
  /** @type {PromiseWithResolvers<EncodedVideoChunk>} */
  let encoded = Promise.withResolvers();
  const encoder = new VideoEncoder({ output: chunk => encoded.resolve(chunk), error: error => encoded.reject(error) });
  // In the default mode, for quality, the encoder never drops a frame; and VP8's holds none back.
  encoder.configure(config);
  const canvas = new OffscreenCanvas(width, height);
  const drawing = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d', { alpha: false }));

  /** @param {string} base64 */
  async function draw(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const image = await createImageBitmap(new Blob([bytes]));
    const scale = Math.min(width / image.width, height / image.height);
    const [across, down] = [image.width * scale, image.height * scale];
    drawing.fillRect(0, 0, width, height);
    drawing.drawImage(image, (width - across) / 2, (height - down) / 2, across, down);
    image.close();
  }

  /**
   * @param {string | null} jpeg In base64. Without one, the last picture is repeated.
   * @param {number} milliseconds
   * @param {boolean} keyFrame
   */
  return async (jpeg, milliseconds, keyFrame) => {
    if (jpeg) await draw(jpeg);
    encoded = Promise.withResolvers();
    const frame = new VideoFrame(canvas, { timestamp: milliseconds * 1000, duration: 40_000 });
    encoder.encode(frame, { keyFrame });
    frame.close();
    const chunk = await encoded.promise;
    const bytes = new Uint8Array(chunk.byteLength);
    chunk.copyTo(bytes);
    let text = '';
    for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
    return btoa(text);
  };
}
