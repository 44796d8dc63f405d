// What is too thin for a box shares a row of columns, each one device pixel wide, which is drawn as one image.
import type { Scene } from './canvas';
import type { Rgb } from './palette';

const LEVELS = 18;

type Draw = (y: number, height: number) => void;

/** How full each column is, and the colour of what has most of it. */
export class Columns {
  private static shared?: Columns;
  private full: Float32Array;
  private most: Float32Array;
  private fade: Float32Array;
  private colors: Uint32Array;
  private used = false;
  private image: ImageData;
  private pixels: Uint32Array;
  private canvas: OffscreenCanvas;

  /** Empty, and good until the next call. */
  static for({ width, ratio }: Scene): Columns {
    const count = Math.max(1, Math.round(width * ratio));
    if (Columns.shared?.count !== count) Columns.shared = new Columns(count);
    for (const values of [Columns.shared.full, Columns.shared.most, Columns.shared.fade]) values.fill(0);
    Columns.shared.used = false;
    return Columns.shared;
  }

  private constructor(private count: number) {
    [this.full, this.most, this.fade] = [0, 1, 2].map(() => new Float32Array(count));
    this.colors = new Uint32Array(count);
    this.image = new ImageData(count, LEVELS);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.canvas = new OffscreenCanvas(count, LEVELS);
  }

  /** From one device pixel to another. What is faded never takes a column from what is not. */
  add(left: number, right: number, density: number, color: Rgb, fade = 1): void {
    const last = Math.min(this.count - 1, Math.max(Math.floor(left), Math.ceil(right) - 1));
    for (let column = Math.max(0, Math.floor(left)); column <= last; column++) {
      const part = (Math.min(right, column + 1) - Math.max(left, column)) * density;
      this.full[column] += part;
      if (part + 2 * fade <= this.most[column]) continue;
      this.most[column] = part + 2 * fade;
      this.colors[column] = color[0] | (color[1] << 8) | (color[2] << 16);
      this.fade[column] = fade;
      this.used = true;
    }
  }

  /** The fuller a column, the more opaque. */
  asShades(scene: Scene, faintest: number, strongest: number): Draw {
    for (let column = 0; this.used && column < this.count; column++) {
      this.pixels[column] = this.pixel(column, faintest + (strongest - faintest) * Math.min(1, this.full[column]));
    }
    return this.drawer(scene, 1);
  }

  /** Each is strong from the bottom up, as far as it is full. */
  asBars(scene: Scene, faint: number, strong: number): Draw {
    const { count, pixels } = this;
    for (let column = 0; this.used && column < count; column++) {
      const [above, below] = [this.pixel(column, faint), this.pixel(column, strong)];
      const top = LEVELS - Math.max(1, Math.round(LEVELS * this.full[column]));
      for (let level = 0; level < LEVELS; level++) pixels[level * count + column] = level < top ? above : below;
    }
    return this.drawer(scene, LEVELS);
  }

  private pixel(column: number, alpha: number): number {
    return this.colors[column] | ((255 * alpha * this.fade[column]) << 24);
  }

  private drawer({ context, width }: Scene, levels: number): Draw {
    if (!this.used) return () => {};
    this.canvas
      .getContext('2d', { willReadFrequently: true })!
      .putImageData(this.image, 0, 0, 0, 0, this.count, levels);
    return (y, height) => {
      context.imageSmoothingEnabled = false;
      context.drawImage(this.canvas, 0, 0, this.count, levels, 0, y, width, height);
    };
  }
}
