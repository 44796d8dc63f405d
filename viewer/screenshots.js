// Makes the pictures in docs/images from recordings of an H100: the named ones, or all.
import { join } from 'node:path';
import { finish, openTab, root, serve } from './tests/support/viewer.js';

const TRAINING = 'examples/reports/h100-train.wgr';
const SMALL = { width: 1280, height: 800 };

const PICTURES = {
  timeline: [TRAINING, '#/timeline?from=10005100000&to=10015900000', 'dark', { width: 1440, height: 560 }],
  overview: [TRAINING, '#/overview', 'light', SMALL],
  kernel: ['tests/fixtures/h100-full.wgr', '#/kernel?name=nvjet', 'dark', SMALL],
  source: ['tests/fixtures/h100-matmul-source.wgr', '#/source', 'dark', SMALL],
  flame: ['tests/fixtures/h100-train-stacks.wgr', '#/flame?zoom=2', 'light', SMALL],
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PICTURES)) {
  const [report, address, colorScheme, viewport] = PICTURES[name];
  const options = { colorScheme, viewport, locale: 'en-US', timezoneId: 'UTC', reducedMotion: 'reduce' };
  const { page, errors } = await openTab(await serve(report), address, options);
  errors.push(...(await page.getByRole('alert').allInnerTexts()));
  if (errors.length > 0) throw new Error(errors.join('\n'));
  await page.screenshot({ path: join(root, 'docs/images', `${name}.png`) });
}
await finish();
