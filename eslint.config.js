import js from '@eslint/js';
import globals from 'globals';

const message = 'Ask src/injected/visible/ instead, so that all readers agree on what a person sees.';

export default [
  { ignores: ['target/', 'clients/', '.tools/', 'src/bundles/', 'tests/widgets/pages/'] },
  js.configs.recommended,
  { files: ['benches/**/*.js', 'scripts/*.js', 'tests/widgets/build.js'], languageOptions: { globals: globals.node } },
  { files: ['tests/devtools/*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ['tests/widgets/src/*.{js,jsx}', 'benches/*.jsx'],
    languageOptions: { globals: globals.browser, parserOptions: { ecmaFeatures: { jsx: true } } },
  },
  {
    files: ['src/**/*.js'],
    languageOptions: { globals: { ...globals.browser, browserdInput: 'readonly', browserdSignal: 'readonly' } },
  },
  {
    files: ['src/injected/**/*.js'],
    ignores: ['src/injected/visible/**', 'src/injected/aria/names.js', 'src/injected/dom/{editors,recycling}.js'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['checkVisibility', 'innerText', 'outerText', 'SHOW_TEXT'].map(property => ({ property, message })),
      ],
    },
  },
];
