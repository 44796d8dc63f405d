import assert from 'node:assert/strict';
import { test } from 'node:test';
import { card, click, explanation, hash, press, text, texts, tile } from './support/page.js';
import { serve, settled, visit } from './support/viewer.js';

test('a training run shows its time, findings and kernels, each with a link to its evidence', async (t) => {
  const page = await visit(t, await serve('examples/reports/h100-train.wgr'));
  assert.equal(await text(page.locator('h1')), 'python examples/workloads/train.py 200');
  assert.equal(await tile(page, 'Wall time'), '12.0 s');
  assert.equal(await tile(page, 'GPU busy'), '2.6%');
  assert.equal(await tile(page, 'Peak device memory'), '351 MB');
  assert.deepEqual(await texts(page.locator('.finding h3')), ['Launch-bound', 'The GPU is starved']);
  assert.match(await text(page.locator('.finding .saving')), /^~1\.9\d s saved ~8\d\.\d% of the steady time$/);
  assert.match(await text(card(page, 'The run')), /NVIDIA H100 80GB HBM3 SMs 132 Memory 85\.0 GB at 3\.35 TB\/s/);

  const evidence = page.locator('.finding').first().getByRole('link');
  assert.deepEqual(await evidence.evaluateAll((links) => links.map(({ hash }) => hash)), [
    '#/timeline?critical=1&from=8797859709&to=8831687478',
    '#/timeline?from=8797859709&search=backward&to=8831687478',
  ]);

  const kernels = page.locator('.part-list a').first();
  assert.equal(await text(kernels), 'Kernels 297 ms 12.4%');
  assert.match(await explanation(kernels), /At least one kernel ran/);

  const table = card(page, 'What took the time');
  const top = table.locator('tbody tr').first();
  assert.equal(await text(top), 'reduce_kernel<…sum_functor> 4,920 40.4 ms 13.5% 8.22 µs 8.00 µs 11.3 µs');
  await click(table.getByRole('button', { name: 'Count' }));
  assert.match(await text(top), /^vectorized_elementwise_kernel<…CUDAFunctor_add> 5,125 /);
  await click(table.getByRole('button', { name: 'Copies' }));
  assert.match(await text(top), /^DtoD .* 3,895 5\.65 ms /);

  await click(
    page
      .locator('.finding')
      .nth(1)
      .getByRole('link', { name: /^Kernel/ }),
  );
  assert.match(await text(page.locator('h1')), /^multi_tensor_apply_kernel/);
  await page.goBack();
  assert.equal(hash(page), '#/overview?table=copies');

  await page.setViewportSize({ width: 1440, height: 500 });
  await settled(page);
  await press(page, 'End');
  await page.waitForFunction(() => {
    const { scrollTop, scrollHeight, clientHeight } = document.querySelector('main');
    return scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
  });
  await table.getByRole('button', { name: 'Kernels' }).click();
  const reduce = table.getByRole('link', { name: /^reduce_kernel/ }).first();
  await reduce.scrollIntoViewIfNeeded();
  const place = await page.locator('main').evaluate((main) => main.scrollTop);
  assert.ok(place > 0);
  await click(reduce);
  assert.match(await text(page.locator('.siblings')), /^1 of 3 launch classes .* 2,460 of its 4,920 launches/);
  await press(page, 'Space');
  await page.waitForFunction(() => document.querySelector('.kernel-details').scrollTop > 0);
  await page.goBack();
  await page.waitForFunction((top) => document.querySelector('main').scrollTop === top, place);
});

test("a fault in a kernel leads to that kernel's page", async (t) => {
  const page = await visit(t, await serve('examples/pairs/h100/uncoalesced-slow.wgr'));
  assert.match(await text(page.locator('.finding h3')), /coalesc/i);
  await click(
    page
      .locator('.finding')
      .first()
      .getByRole('link', { name: /^Kernel/ }),
  );
  assert.equal(await text(page.locator('h1')), 'brighten');
  assert.equal(await tile(page, 'Mean duration'), '651 µs');
  assert.equal(await text(card(page, 'Roofline').locator('.notes')), 'FP16 operations: some only load constants.');
});
