// Runs the named test files, or all, in one process, so that they share one browser.
import { readdirSync } from 'node:fs';
import { after, describe } from 'node:test';
import { finish } from './support/viewer.js';

const all = readdirSync(import.meta.dirname).filter((name) => name.endsWith('.test.js'));
const wanted = process.argv.slice(2).map((name) => `${name}.test.js`);

describe('viewer', () => {
  after(finish);
  for (const name of wanted.length ? wanted : all) describe(name, () => import(`./${name}`));
});
