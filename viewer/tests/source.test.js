import assert from 'node:assert/strict';
import { test } from 'node:test';
import { card, click, goTo, hash, press, text, texts } from './support/page.js';
import { serve, visit } from './support/viewer.js';

const selected = (page) => text(page.locator('.line[aria-selected=true]'));

test('it opens at the hottest line, and links source, PTX and SASS', async (t) => {
  const page = await visit(t, await serve('tests/fixtures/h100-planted.wgr'), '#/source?name=conflicting');
  assert.match(await selected(page), /^58\.9% 28 ▲ sum \+= tile\[threadIdx\.x % 32\]/);
  assert.match(
    await text(card(page, 'Selection')),
    /^planted\.cu:28 58\.9% of the kernel, 1,214 samples ▲ bank conflicts: 32\.0x/,
  );
  assert.equal(
    await text(card(page, 'Stalls of the selection').locator('.breakdown > div')),
    'wait for shared or math 65.9%',
  );
  assert.ok((await texts(card(page, 'SASS').locator('.linked'))).includes('27.9% 0880 FADD R4, R4, R5'));
  assert.equal(await page.locator('.notice').count(), 0, "other kernels' warnings stay away");

  await press(page, 'n');
  assert.match(await selected(page), /^34\.8% 24 /);
  await press(page, 'h');
  await click(card(page, 'SASS').getByRole('option', { name: /0880/ }));
  assert.match(hash(page), /pc=2176/);
  assert.deepEqual(await texts(card(page, 'PTX').locator('.linked')), ['27.9% 421 add.f32 %f18, %f29, %f17;']);
  assert.match(await text(card(page, 'Source').locator('.linked')), /^58\.9% 28 /);
  await press(page, 'ArrowDown');
  assert.match(await selected(page), /0890 VIADD/);

  for (const width of [960, 600]) {
    await page.setViewportSize({ width, height: 900 });
    assert.ok((await card(page, 'SASS').boundingBox()).width > 450, `SASS has room at ${width}`);
  }

  await goTo(page, '#/source?name=without_lineinfo');
  assert.deepEqual(await texts(page.locator('.pane h2')), ['SASS']);
  assert.match(await text(page.locator('.notice')), /Add -lineinfo/);
});
