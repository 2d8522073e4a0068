import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target/', 'clients/', '.tools/'] },
  js.configs.recommended,
  { files: ['benches/**/*.js'], languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.js'],
    languageOptions: { globals: { ...globals.browser, browserdInput: 'readonly', browserdSignal: 'readonly' } },
  },
];
