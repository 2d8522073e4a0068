// What the daemon and the scripts share in the isolated world.

/** The binding that raises an event in the daemon. */
declare function browserdSignal(name: string): void;

/** Sees trusted input before any listener of the page. See standalone/input_filter.js. */
interface InputFilter {
  /** Called with each trusted input event while an action is under way. */
  inspect: ((event: Event) => void) | null;
  /** Keeps an event from the page and from its default action. */
  swallow(event: Event): void;
  /** Whether the filter is known to be the first listener, so that no input passes unseen. */
  isFirst(): boolean;
  /** Makes the frame ignore input, or stop doing so. */
  block(blocked: boolean): void;
}
declare var browserdInput: InputFilter;

/** Draws for people. See standalone/overlay.js. */
interface Overlay {
  document: Document;
  /** Whether this is a node that it has put into the document. */
  owns(node: Node): boolean;
  /** Reads the document with those nodes taken out. */
  without<T>(read: () => T): T;
  /** Brings all but the highlights up to date. `cue` says what has changed. */
  show(scene: { subtitle: string; toast: { number: number; text: string; ms: number } | null; pointer: Point | null; cue: 'scene' | 'move' | 'press' }): void;
  highlight(element: Element, ms: number): void;
}
declare var browserdOverlay: Overlay | null;

/** Makes one of the calls of main.js. See standalone/loader.js. */
type Library = (name: string, argument: unknown) => unknown;
declare var browserd: Library | null;
declare var browserdCall: (name: string, json: string, self?: Node) => string | Promise<string>;

/** One step of a selector, as src/selector.rs parsed it. */
type Part =
  | { kind: 'css'; css: string; paths: Compound[][] }
  | { kind: 'xpath'; xpath: string }
  | { kind: 'text' | 'label' | 'placeholder' | 'testid' | 'aria_label'; text: string; exact: boolean }
  | { kind: 'role'; role: string; name: string | null; states: [string, string][] }
  | { kind: 'tag'; tag: string; text: string; exact: boolean; index: number | null }
  | { kind: 'nth'; index: number }
  | { kind: 'node'; node: number }
  | { kind: 'focus' };

/** A compound CSS selector and the combinator before it. */
type Compound = { combinator: string; css: string };

/** A selector as one frame sees it: `starts` are the parts at which it may begin here. */
type Query = { parts: Part[]; starts: number[]; strict: boolean };

/** A matching element. Lower `quality` is better, and 0 is exact. One that `nth` counted out has no rival. */
type Match = { element: Element; quality: number; counted?: boolean };

/** The event with which some input ends, and how many of that type it has. */
type LastEvent = { type: string; count: number };

type Point = { x: number; y: number };
type Root = Document | ShadowRoot;
type Scope = Document | Element;

/** What the daemon is told of an element. */
type Description = { node: number; tag: string; type: string; role: string; name: string; visible: boolean; context: string };

/**
 * How an operation on an element went: done; blocked for now (`soon` asks for another try after a
 * frame rather than after a change); or refused for good. `changed` is a control whose page has yet
 * to hear of its new value.
 */
type Outcome = { done: unknown; changed?: Element } | { blocked: string; soon?: boolean } | { refused: string };
