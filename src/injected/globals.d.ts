// What the scripts share in the isolated world. The types that they share with the daemon are in bridge.d.ts.

/** The binding that carries a `Signal` to the daemon. */
declare function browserdSignal(json: string): void;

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

/** See standalone/clipboard.js. */
declare var browserdClipboard: {
  /** Comes before a shortcut's keys. True if the document runs no listeners, and it has been carried out at once. */
  prepare(json: string): boolean;
  /** Answers a script of the page that reads the clipboard. */
  answer(json: string): void;
};

/** Draws for people. See standalone/overlay.js. */
interface Overlay {
  document: Document;
  /** Whether this is a node that it has put into the document. */
  owns(node: Node): boolean;
  /** Reads the document with those nodes taken out. */
  without<T>(read: () => T): T;
  /** Brings all but the highlights up to date. `cue` says what has changed. */
  show(scene: {
    subtitle: string;
    toast: { number: number; text: string; ms: number } | null;
    pointer: Point | null;
    cue: 'scene' | 'move' | 'press';
  }): void;
  highlight(element: Element, ms: number): void;
}
declare var browserdOverlay: Overlay | null;

/** Makes one of the calls of main.js. See standalone/loader.js. */
type Library = (name: keyof Calls, request: any, target?: Node) => unknown;
declare var browserd: Library | null;
declare var browserdCall: (name: keyof Calls, json: string, target?: Node) => string | Promise<string>;

/** A matching element. Lower `quality` is better, and 0 is exact. One that `nth` counted out has no rival. */
type Match = { element: Element; quality: number; counted?: boolean; isPartial?: boolean };

/** See standalone/timers.js. A timer is `due` in so many milliseconds. With a rhythm, the page works by itself. */
type PageTimers = { own: { due: number; isSteady: boolean }[]; hasRhythm: boolean };

type Root = Document | ShadowRoot;
type Scope = Document | Element;
type Item = Partial<ItemFields> & { name: string };

type Obstacle = Exclude<Outcome<never>, { done: unknown }>;

/** `actOn` names the element really acted on, where that is not the one found. */
type Operation<Request, Done> = (found: Element, request: Request, actOn: (element: Element) => void) => Outcome<Done>;

/** `changed` is a control whose page has yet to hear of its new value. */
type Acted<Done> = Obstacle | { done: Done; changed?: Element };

/** It only gets ready, and gives the function that acts, because a try that began too late must not act. */
type ActingOperation<Request, Done> = (
  ...parameters: Parameters<Operation<Request, Done>>
) => Outcome<Done> | (() => Acted<Done>);
