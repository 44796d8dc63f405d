import assert from 'node:assert/strict';
import test from 'node:test';
import { click } from './support/page.js';
import { exported, serve, settled, visit, warpglass } from './support/viewer.js';

// Any report with an overrun and a race will do. To write this one again:
//   WARPGLASS_UPDATE_FIXTURES=1 build/tests/check_test
const REPORT = 'viewer/tests/support/made-up-check.wgr';
const query = (sql) => JSON.parse(warpglass('query', REPORT, sql, '--format', 'json'));
const findings = query('select * from check_findings order by finding');
const server = await serve(REPORT);

const marked = (page) => page.locator('.excerpt [aria-current=true] i').allTextContents();
const selected = (page) => page.locator('[role=option][aria-selected=true] b').textContent();

for (const [name, site] of Object.entries({ server, export: exported(REPORT) })) {
  test(`a checked run opens on its findings and says what was checked, from the ${name}`, async (t) => {
    const page = await visit(t, site);
    await click(page.getByRole('link', { name: 'Warpglass' }));
    const [run] = query('select * from checks');
    const tile = (label) => page.locator(`.tile[data-label="${label}"] strong`).textContent();
    assert.equal(await page.locator('nav [aria-current=page]').textContent(), 'Check');
    assert.ok((await page.locator('.check > header').textContent()).includes(run.verdict));
    assert.equal(await tile('Findings'), String(findings.length));
    assert.equal(await tile('Checked precisely'), String(run.precise_kernels));
    assert.equal(await tile('By guards alone'), String(run.guarded_kernels));
    assert.equal(await selected(page), findings[0].message);
    const text = await page.locator('main').textContent();
    for (const { message } of query('select message from check_notes')) assert.ok(text.includes(message), message);
  });
}

test('a race shows both of its lines and threads', async (t) => {
  const race = findings.find(({ tool, line, other_line }) => tool === 'race' && line !== other_line);
  const page = await visit(t, server, `#/check?finding=${race.finding}`);
  assert.deepEqual(await marked(page), [String(race.line), String(race.other_line)]);
  const [first, second] = await page.locator('.excerpt h3').allTextContents();
  assert.ok(first.includes(`thread (${race.thread_x}, `));
  assert.ok(second.includes(`thread (${race.other_thread_x}, `));
});

test('an overrun shows its allocation, and the whole of a stack when asked', async (t) => {
  const overrun = findings.find(({ kind, space }) => kind === 'out_of_bounds' && space === 'global');
  const frames = query(`select * from check_stacks where finding = ${overrun.finding} and role = 'allocated'`);
  const page = await visit(t, server, `#/check?finding=${overrun.finding}`);
  assert.ok((await page.locator('.facts').textContent()).includes(overrun.whereabouts));
  const stack = page.getByRole('region', { name: 'Allocated by' });
  if (await stack.getByRole('button').count()) await stack.getByRole('button').click();
  assert.equal(await stack.locator('li').count(), frames.length);
});

test('keys, the choice of a tool and the back button move among findings', async (t) => {
  const page = await visit(t, server, '#/check');
  await page.keyboard.press('j');
  await settled(page);
  assert.equal(await selected(page), findings[1].message);
  await page.getByRole('button', { name: 'race', exact: true }).click();
  assert.equal(await page.getByRole('option').count(), findings.filter(({ tool }) => tool === 'race').length);
  await page.goBack();
  await settled(page);
  assert.equal(await selected(page), findings[1].message);
});

test('a profile has no such tab, and the page says how to get one', async (t) => {
  const page = await visit(t, await serve('tests/fixtures/h100-saxpy-basic.wgr'), '#/check');
  assert.match(await page.locator('.empty').textContent(), /warpglass check/);
  await page.getByRole('link', { name: 'Overview' }).click();
  assert.equal(await page.getByRole('link', { name: 'Check', exact: true }).count(), 0);
});
