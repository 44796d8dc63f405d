import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

const asMarkup = 'Names in a report are text: never parse them as markup.';

export default [
  js.configs.recommended,
  ...typescript.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    files: ['src/**'],
    rules: {
      eqeqeq: ['error', 'smart'],
      'no-restricted-syntax': [
        'error',
        { selector: 'JSXIdentifier[name=dangerouslySetInnerHTML]', message: asMarkup },
        { selector: 'Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]', message: asMarkup },
      ],
    },
  },
];
