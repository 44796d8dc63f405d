import assert from 'node:assert/strict';
import { test } from 'node:test';
import { card, click, explanation, figure, press, text, texts, tile } from './support/page.js';
import { serve, settled, visit } from './support/viewer.js';

const full = await serve('tests/fixtures/h100-full.wgr');
const names = (page) => texts(page.getByRole('listbox', { name: 'Kernels' }).locator('a > :first-child'));

test('every chart shows the counters, with estimates marked, and explains itself', async (t) => {
  const page = await visit(t, full, '#/kernel');
  assert.equal(await text(page.locator('h1')), 'add_one');
  assert.match(await text(page.locator('.verdict')), /^Latency-bound .* DRAM at ~55% of peak/i);
  assert.equal(await figure(card(page, 'Speed of light'), 'memory_busy'), 'Memory ~55.4%');
  assert.equal(await text(page.locator('.legend')), 'FP32 ~268 GOP/s, ~55.4% of its roof');
  assert.equal(await figure(card(page, 'Warp states'), 'state_long_scoreboard_cycles'), 'Long scoreboard ~87.7');
  assert.equal(await figure(card(page, 'Scheduler'), 'active_warps'), 'Active warps ±11% ~11.1');
  assert.equal(
    await page.locator('.memory-chart [data-figure=l2_to_dram_bytes]').textContent(),
    'Written ~13.3 MB ±39%~783 GB/s',
  );
  assert.equal(await card(page, 'Occupancy').locator('circle.current').count(), 3);
  assert.match(await text(card(page, 'Durations')), /median 10\.9 µs/);

  assert.match(
    await explanation(page.locator('[data-figure=l2_busy]').first()),
    /cache that all SMs share.* ~32\.1% ±1 pt/,
  );
  assert.match(await explanation(page.locator('.roofline circle')), /Intensity: ~0\.145 OP\/B/);
  assert.match(
    await explanation(card(page, 'Durations').locator('.target').first()),
    /^\d+ launch(es)? from 10\.\d+ µs/,
  );

  // The point lies under its roof, and as far under as it says.
  const [point, roof] = await page.evaluate(() => {
    const { cx, cy } = document.querySelector('.roofline circle');
    const path = document.querySelector('.roofline .roof');
    const along = Array.from({ length: 2000 }, (_, i) => path.getPointAtLength((path.getTotalLength() * i) / 2000));
    return [cy.baseVal.value, along.find(({ x }) => x >= cx.baseVal.value).y];
  });
  const [upper, lower] = await card(page, 'Roofline')
    .locator('.grid')
    .evaluateAll((lines) => lines.map((line) => line.getBoundingClientRect().y).sort((a, b) => a - b));
  assert.ok(Math.abs(10 ** ((roof - point) / (lower - upper)) - 0.554) < 0.03);
});

test('the list sorts and filters, and any kernel can be the baseline, by keyboard alone', async (t) => {
  const page = await visit(t, full, '#/kernel?name=bank_conflicts&sort=name');
  assert.deepEqual(
    (await names(page)).map((name) => name.slice(0, 5)),
    ['add_o', 'bank_', 'nvjet', 'strid'],
  );
  await press(page, 'b', 'j');
  assert.match(await text(page.locator('.verdict')), /^Compute-bound/i);
  assert.equal(await figure(card(page, 'Speed of light'), 'compute_busy'), 'Compute 89.8% +87.8 pt');
  assert.match(await text(page.locator('.notes', { hasText: 'Changes are from' })), /from bank_conflicts /);

  await page.reload();
  await settled(page);
  assert.match(await figure(card(page, 'Speed of light'), 'memory_busy'), /^Memory 69\.4% −2\d\.\d pt$/);
  await press(page, '/', 's', 't', 'r');
  assert.deepEqual(await names(page), ['strided_loads']);
  await click(page.getByRole('option', { name: /strided_loads/ }).first());
  assert.equal(await tile(page, 'Mean duration'), '7.58 µs');
});

test("another report's kernel can be the baseline, and unlike conditions are told", async (t) => {
  const pair = await serve('examples/pairs/h100/tensor_cores-slow.wgr', 'examples/pairs/h100/tensor_cores-fixed.wgr');
  const page = await visit(t, pair, '#/kernel?report=1&baseline=0');
  assert.match(await text(page.getByRole('status')), /has no kernel to set against/);
  await page.getByLabel("Baseline's kernel").selectOption('0');
  await settled(page);
  assert.equal(await text(page.locator('.tile')), 'Mean duration 162 µs −83.5%');
  assert.match(await text(page.getByRole('status')), /The SM clock was 1\.81 GHz, and 1\.99 GHz for the baseline/);
  assert.ok((await page.locator('.roofline circle.baseline').count()) > 0);
});
