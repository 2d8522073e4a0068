// Code editors, which have no standard. Each draws its lines apart from the control that takes the keys.
import { askPageWorld } from './page_world.js';
import { closestMatching } from './tree.js';

/** @typedef {{root: Element, content: Element, input: Element, line: string}} Editor */

const KINDS = [
  { root: '.cm-editor', content: '.cm-content', line: '.cm-line', input: '.cm-content' },
  { root: '.monaco-editor', content: '.view-lines', line: '.view-line', input: '.native-edit-context, .inputarea' },
  { root: '.CodeMirror', content: '.CodeMirror-code', line: '.CodeMirror-line', input: 'textarea, [contenteditable]' },
  { root: '.ace_editor', content: '.ace_text-layer', line: '.ace_line', input: 'textarea' },
];
const ROOTS = KINDS.map(kind => kind.root).join();
const ROOT_CLASS = new RegExp(KINDS.map(kind => kind.root.slice(1)).join('|'));
/** What an editor draws beside its lines, or to measure them. */
export const EDITOR_TRIM =
  '.cm-gutters, .cm-announced, .margin, .CodeMirror-gutters, .CodeMirror-measure, .ace_gutter, .minimap, .decorationsOverviewRuler, .ime-text-area';
/** What stands in a line without being in the document. */
const WIDGETS = '[contenteditable=false], .CodeMirror-widget, .ace_invisible, [class*=ghost-text], .mtkoverflow';
/** Monaco keeps a second textarea for input methods, which is a part of it. */
const OTHER_CONTROLS = 'input, textarea:not(.ime-text-area), select, button';
/** What a scroll has read of editors that do not give their text away, for the reading that follows. */
export const scrolledTexts = /** @type {Map<Element, string>} */ (new Map());
const closestRoot = closestMatching(ROOTS);

/**
 * The editor whose outermost element this is.
 * @param {Element} root
 * @param {string} classes Its own.
 * @returns {Editor | null}
 */
export function editorAt(root, classes) {
  const kind = ROOT_CLASS.test(classes) ? KINDS.find(kind => root.matches(kind.root)) : undefined;
  const [content, input] = kind ? [root.querySelector(kind.content), root.querySelector(kind.input)] : [];
  return kind && content && input ? { root, content, input, line: kind.line } : null;
}

/**
 * The editor that an element stands for: as its control, as a part of its text, or as the whole.
 * @param {Element} element
 */
export function editorOf(element) {
  const root = closestRoot(element);
  const editor = root && editorAt(root, root.getAttribute('class') ?? '');
  return editor && (element === editor.input || !element.matches(OTHER_CONTROLS)) ? editor : null;
}

/** @param {Element} element */
export function editorsIn(element) {
  return [...element.querySelectorAll(ROOTS)].flatMap(root => editorOf(root) ?? []);
}

/**
 * The lines that it has drawn, from the top.
 * @param {Editor} editor
 */
export function drawnLinesOf({ content, line }) {
  const lines = [...content.querySelectorAll(line)].map(element => {
    const widgets = [...element.querySelectorAll(WIDGETS)];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    let text = '';
    for (let node; (node = walker.nextNode());)
      if (!widgets.some(widget => widget.contains(node))) text += node.nodeValue;
    return {
      element,
      box: element.getBoundingClientRect(),
      text: text.replaceAll('\u00a0', ' ').replaceAll('\u200b', ''),
    };
  });
  return lines.sort((a, b) => a.box.top - b.box.top);
}

/**
 * All of its text, if the editor gives that away.
 * @param {Editor} editor
 */
export function documentOf({ root }) {
  const text = askPageWorld(root, 'document');
  return typeof text === 'string' ? text : (scrolledTexts.get(root) ?? null);
}

/**
 * Whether only its drawn lines are known, and those may differ from its text. Monaco draws a tab as spaces, and a
 * wrapped line as several.
 * @param {Editor} editor
 */
export function drawsInexactly(editor) {
  return editor.root.matches('.monaco-editor') && documentOf(editor) === null;
}
