// Reading and using a page as a person does.
import { settled } from './viewer.js';

/** The text of each match, with its white space made plain. */
export const texts = async (locator) => (await locator.allInnerTexts()).map((one) => one.replace(/\s+/g, ' ').trim());
export const text = async (locator) => (await texts(locator.first()))[0];

export const card = (page, title) => page.getByRole('region', { name: title, exact: true });
export const tile = (page, label) => text(page.locator(`.tile[data-label="${label}"] strong`));
export const figure = (within, id) => text(within.locator(`[data-figure="${id}"]`));
export const hash = (page) => decodeURIComponent(new URL(page.url()).hash);

export async function click(locator) {
  await locator.click();
  await settled(locator.page());
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

export async function goTo(page, address) {
  await page.evaluate((to) => (location.hash = to), address);
  await settled(page);
}

/** What the tooltip says about an element. */
export async function explanation(locator) {
  await locator.scrollIntoViewIfNeeded();
  await settled(locator.page());
  await locator.hover();
  return text(locator.page().getByRole('tooltip'));
}

/** Opens every page that has a tab, and gives their titles. None may show an error, or a value that is none. */
export async function openEveryPage(page, check = () => {}) {
  const tabs = await page
    .getByRole('navigation', { name: 'Pages' })
    .getByRole('link')
    .evaluateAll((links) => links.map((link) => [link.textContent, link.hash]));
  for (const [title, address] of tabs) {
    await goTo(page, address);
    const [alerts, markup] = await page.evaluate(() => [
      document.querySelectorAll('[role=alert]').length,
      document.querySelector('main').innerHTML,
    ]);
    const fault = /.{0,80}(\bNaN|undefined|Infinity|\[object).{0,80}/.exec(markup);
    if (alerts > 0 || fault) throw new Error(`${title}: ${fault?.[0] ?? (await text(page.getByRole('alert')))}`);
    await check(title);
  }
  return tabs.map(([title]) => title);
}
