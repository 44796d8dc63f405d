import type { Model } from '../model';
import type { Palette } from './palette';

/** What every painter gets. The context is scaled to CSS pixels. */
export interface Scene {
  context: CanvasRenderingContext2D;
  model: Model;
  palette: Palette;
  width: number;
  height: number;
  /** Device pixels in one of those. */
  ratio: number;
}

/** Sizes and clears the canvas. */
export function sceneOf(canvas: HTMLCanvasElement, model: Model, palette: Palette, height: number): Scene {
  const { width } = model.camera;
  const ratio = devicePixelRatio;
  const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext('2d')!;
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.fillStyle = palette.color('surface');
  context.fillRect(0, 0, width, height);
  context.font = `11px ${palette.font}`;
  context.textBaseline = 'middle';
  return { context, model, palette, width, height, ratio };
}

/** Where a time is, kept near the screen: a canvas draws far-away corners badly. */
export const nearX = ({ model, width }: Scene, time: number): number =>
  Math.max(-8, Math.min(width + 8, model.camera.x(time)));

export function box(scene: Scene, color: string, x: number, y: number, width: number, height: number): void {
  scene.context.fillStyle = color;
  scene.context.fillRect(x, y, width, height);
}

export function write(
  scene: Scene,
  text: string,
  x: number,
  y: number,
  color = 'muted',
  align: CanvasTextAlign = 'left',
) {
  const { context, palette } = scene;
  context.fillStyle = palette.color(color);
  context.textAlign = align;
  context.fillText(text, x, y);
  context.textAlign = 'left';
}

/** Runs `paint` with drawing kept to a band of the canvas. */
export function within({ context, width }: Scene, top: number, bottom: number, paint: () => void): void {
  context.save();
  context.beginPath();
  context.rect(0, top, width, bottom - top);
  context.clip();
  paint();
  context.restore();
}

/** Slanted lines over a box. */
export function hatch({ context }: Scene, color: string, x: number, y: number, width: number, height: number): void {
  const gap = 8;
  context.save();
  context.beginPath();
  context.rect(x, y, width, height);
  context.clip();
  context.beginPath();
  for (let sum = Math.floor((x + y) / gap) * gap; sum < x + y + width + height; sum += gap) {
    context.moveTo(sum - y, y);
    context.lineTo(sum - y - height, y + height);
  }
  context.strokeStyle = color;
  context.stroke();
  context.restore();
}
