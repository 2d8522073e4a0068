// Generated from src/page/bridge/ by `make bundle`. Do not edit.

interface Calls {
  attempt: (request: Attempt, target: any) => Attempted | null;
  survey: (request: Survey, target: any) => Findings | null;
  begin: (request: Begin, target: any) => Description | null;
  collect: (request: Collect, target: any) => ActionReport | null;
  collectOnce: (request: CollectOnce, target: any) => ActionReport | null;
  resume: (request: Resume, target: any) => void;
  focusMovesOn: (request: FocusMovesOn, target: any) => Promise<boolean | null>;
  nextStep: (request: NextStep, target: any) => Promise<Step | null>;
  relay: (request: Relay, target: any) => Outcome<Array<FramePoint>> | null;
  screenCorner: (request: ScreenCorner, target: any) => Point | null;
  watchForDrag: (request: WatchForDrag, target: any) => void;
  dragStarted: (request: DragStarted, target: any) => boolean | null;
  sameElementPoint: (request: SameElementPoint, target: any) => Point | null;
  addPiece: (request: AddPiece, target: any) => void;
  setChosenFiles: (request: SetChosenFiles, target: any) => Outcome<null> | null;
  cancelChooser: (request: CancelChooser, target: any) => void;
  takePicker: (request: TakePicker, target: any) => Picker | null;
  pick: (request: PickValue, target: any) => Outcome<null> | null;
  addOwner: (request: AddOwner, target: any) => void;
  addClosedRoot: (request: AddClosedRoot, target: any) => boolean | null;
  addListenedTo: (request: AddListenedTo, target: any) => void;
  learnListeners: (request: LearnListeners, target: any) => boolean | null;
  mayHaveMadeClosedRoots: (request: MayHaveMadeClosedRoots, target: any) => boolean | null;
  watchEverything: (request: WatchEverything, target: any) => void;
  silentStateChanged: (request: SilentStateChanged, target: any) => boolean | null;
  comeToRest: (request: ComeToRest, target: any) => Promise<boolean | null>;
  nextFrame: (request: NextFrame, target: any) => Promise<void>;
  setResting: (request: SetResting, target: any) => void;
  outline: (request: ReadOutline, target: any) => Promise<Outline | null>;
  formsOf: (request: FormsOf, target: any) => Array<FieldOf> | null;
  content: (request: ReadContent, target: any) => Promise<Content | null>;
  records: (request: ReadRecords, target: any) => Promise<Outcome<Records> | null>;
  table: (request: ReadTable, target: any) => Promise<Table | null>;
  wholeValue: (request: ReadWholeValue, target: any) => Promise<string | null>;
  pane: (request: FindPane, target: any) => Pane | null;
  paneOverflow: (request: PaneOverflow, target: any) => number | null;
  scrollPane: (request: ScrollPane, target: any) => void;
  listInteractive: (request: ListInteractive, target: any) => InteractiveElements | null;
  listLocators: (request: ListLocators, target: any) => LocatorList | null;
  frameSelectors: (request: FrameSelectors, target: any) => { [key in string]: string } | null;
  selectorOfNode: (request: SelectorOfNode, target: any) => string | null;
  selectorAtPoint: (request: SelectorAtPoint, target: any) => AtPoint | null;
  findSuccessor: (request: FindSuccessor, target: any) => string | null;
  snapshot: (request: TakeSnapshot, target: any) => DomSnapshot | null;
  saveView: (request: SaveView, target: any) => SavedView | null;
  restoreView: (request: RestoreView, target: any) => ViewLosses | null;
  annotate: (request: Annotate, target: any) => Promise<string | null>;
  cornersOfAll: (request: CornersOfAll, target: any) => Array<FramePoint> | null;
  readyToDraw: (request: ReadyToDraw, target: any) => Promise<string | null>;
  overridePage: (request: OverridePage, target: any) => boolean | null;
  highlight: (request: DrawHighlight, target: any) => boolean | null;
}

interface Operations {
  exists: Operation<Exists, null>;
  visible: Operation<IsVisible, null>;
  text: Operation<ReadText, RenderedText>;
  value: Operation<ReadValue, ControlValue>;
  attribute: Operation<ReadAttribute, string | null>;
  state: Operation<ReadState, ElementState>;
  markup: Operation<ReadMarkup, string>;
  checked: Operation<IsChecked, null>;
  corners: Operation<Corners, Array<FramePoint>>;
  aim: Operation<Aim, Spot | null>;
  prepareField: Operation<PrepareField, PreparedField>;
  focus: Operation<Focus, null>;
  setPicker: ActingOperation<SetPicker, PreparedField>;
  selectOptions: ActingOperation<SelectOptions, boolean>;
  scroll: ActingOperation<ScrollBy, ScrolledTo | null>;
  scrollTo: ActingOperation<ScrollIntoView, null>;
  setAttribute: ActingOperation<SetAttribute, null>;
  setFiles: ActingOperation<SetFiles, null>;
}

/**
 * What the page tells of an action.
 */
type ActionReport = { guard: GuardReport | null,
/**
 * The element's value, unless that is secret.
 */
value: string | null, valueLength: number,
/**
 * How the value departs from what was entered.
 */
remark: string | null, dropped: boolean, domChanges: number, reacted: boolean, downloading: boolean,
/**
 * A `javascript:` link was clicked, which runs in a later task.
 */
deferred: boolean, closing: boolean,
/**
 * The fields that kept a form from being sent, in words.
 */
invalid: Array<string>, title: string, };

/**
 * Is called on a closed shadow root, and tells whether it is new.
 */
type AddClosedRoot = Record<symbol, never>;

/**
 * Is called on an element that the page listens to for clicks.
 */
type AddListenedTo = Record<symbol, never>;

/**
 * Is called on the element that holds a child frame.
 */
type AddOwner = { frame: string, };

/**
 * Brings the next bytes of the files that are to be set.
 */
type AddPiece = { isFirst: boolean, base64: string, };

/**
 * Gives where to point, or null if the goal needs no click.
 */
type Aim = { goal: AimGoal, guard: PointerGuard,
/**
 * How many tries of this action were blocked or missed.
 */
tries: number,
/**
 * A frame around this one found the point hidden.
 */
realign: boolean,
/**
 * Where in the box to try first, as fractions of its size.
 */
near: Point | null, };

type AimGoal = { "kind": "element" } | { "kind": "check", checked: boolean, } | { "kind": "upload" };

/**
 * Draws labelled boxes on an image and paints over the masks, and gives it back in base64.
 */
type Annotate = { base64: string, type: string, quality: number, marks: Array<Mark>, masks: Array<[number, number, number, number]>, };

type AtPoint = { selector: string, } | { frame: string, point: Point, };

/**
 * Finds the best match and runs an operation on it.
 */
type Attempt = { query: Query, operation: keyof Operations, request: any,
/**
 * The page's reaction is recorded from here on.
 */
records: boolean,
/**
 * Without this, an operation that is the action itself only says that it is ready.
 */
mayAct: boolean,
/**
 * Another frame might have a better match, so only one that none can beat is taken.
 */
onlyUnbeatable: boolean,
/**
 * The input that follows is to send its own report.
 */
report: ReportRequest | null,
/**
 * The answer is to have a `Naming`.
 */
names: boolean,
/**
 * Several visible matches in this frame are refused.
 */
mustBeAlone: boolean, };

type Attempted = { "kind": "invalid", problem: string, } | { "kind": "stale" } | { "kind": "missing" } | { "kind": "ambiguous", rivals: Array<Rival>, } | { "kind": "several", count: number, examples: Array<string>, } | { "kind": "found", outcome: Outcome<unknown>, element: Description, matched: number, placeInSnapshot: number | null, naming: Naming | null, };

/**
 * Begins an action that has no selector, and describes what is at its point.
 */
type Begin = { point: Point | null, };

/**
 * So is this.
 */
type CancelChooser = Record<symbol, never>;

type Candidate = { text: string, score: number, };

/**
 * A child frame in which a query goes on.
 */
type ChildFrame = { frame: string, starts: Array<number>, visible: boolean, };

/**
 * What was copied, in one format.
 */
type ClipboardPart = { type: string,
/**
 * Text, or an image in base64.
 */
data: string, };

/**
 * Ends the guard and reports on the action so far. With `go_on`, the recording goes on.
 */
type Collect = { goOn: boolean, };

/**
 * As `collect`, for when the page's own report may be on its way.
 */
type CollectOnce = { goOn: boolean, };

/**
 * Tells whether the action's work has ended.
 */
type ComeToRest = {
/**
 * How long the DOM must be still at the least.
 */
quietMs: number,
/**
 * The page may be working in a way that cannot be followed, such as in a worker.
 */
isBlind: boolean,
/**
 * The action's timers and animations are waited for, and not only changes.
 */
follows: boolean, };

type Compound = { combinator: string, css: string,
/**
 * What `:has-text()` and `:visible` ask, which Chrome does not know.
 */
texts: Array<string>, visible: boolean, };

type Content = {
/**
 * The content, cut at each child frame.
 */
pieces: Array<string>,
/**
 * The ids of the frames that stand between the pieces.
 */
frames: Array<string>, title: string,
/**
 * What it has only a part of, such as `19 of 300 rows`.
 */
partial: Array<string>, };

type ControlValue = { value: string | string[] | null, checked: boolean | null,
/**
 * It is only the lines that an editor has drawn.
 */
isPartial: boolean, };

/**
 * Scrolls the element into view, and gives the corners of its boxes.
 */
type Corners = Record<symbol, never>;

/**
 * Gives two corners for each box of each match.
 */
type CornersOfAll = { query: Query, };

/**
 * What the daemon is told of an element.
 */
type Description = { node: number, tag: string, type: string, role: string, name: string, visible: boolean, context: string, label?: string, selector?: string, };

type Detail = "plain" | "unabridged" | "places" | "forms";

/**
 * A document for a trace.
 */
type DomSnapshot = { nodes: Array<SnapshotNode>, url: string, doctype: string, viewport: [number, number],
/**
 * The ids of its child frames.
 */
frames: Array<string>,
/**
 * The values of its password fields, which `nodes` lacks.
 */
passwords: Array<string>, };

type DragStarted = Record<symbol, never>;

/**
 * Tells whether the element was still there.
 */
type DrawHighlight = { node: number, ms: number, };

/**
 * What Expect compares. What was not asked for, or does not apply to the element, is `None`.
 */
type ElementState = { text: string | null,
/**
 * A style changes the letter case of some of its text.
 */
isRecased: boolean, value: ControlValue | null, attribute: string | null, checked: boolean | null, enabled: boolean,
/**
 * Its value must not be shown.
 */
isSecret: boolean, };

type Exists = Record<symbol, never>;

type ExtractedRecord = Record<string, string | string[] | null>;

/**
 * A control as a field of a form.
 */
type FieldOf = { name: string, id: string, form: FormOf | null, };

/**
 * Tells of the pane that scrolls in the page's place, if one does.
 */
type FindPane = Record<symbol, never>;

/**
 * Gives a selector for the one element that is clearly the recorded one.
 */
type FindSuccessor = { traits: Traits, };

type Findings = {
/**
 * What is wrong with the selector, if anything.
 */
invalid: string | null,
/**
 * The rank of the best match. Lower is better.
 */
rank: number | null, matched: number,
/**
 * How many matches are visible. Only a strict query is told this and the examples.
 */
visible: number,
/**
 * As `visible`, but as a look would judge it.
 */
seen: number, examples: Array<string>, rivals: Array<Rival>, nearest: Array<Candidate>, children: Array<ChildFrame>, };

type Finished = { value: string | null,
/**
 * How the outcome departs from what was asked.
 */
remark: string | null, scrolled: ScrolledTo | null, };

type Focus = { forKeys: boolean, whereFocused: boolean, };

/**
 * Waits for the page to move the focus out of a full box, and tells whether there is room for another key.
 */
type FocusMovesOn = Record<symbol, never>;

type FormOf = { node: number, name: string, url: string, method: string, box: [number, number, number, number], };

type FormsOf = { nodes: Array<number>, };

/**
 * A point in some frame's viewport, and the size of that viewport.
 */
type FramePoint = { x: number, y: number, viewport: Point, };

/**
 * Gives a selector for the element of each child frame, by the frame's id.
 */
type FrameSelectors = { bySource: boolean, };

/**
 * What a guard saw of the input.
 */
type GuardReport = { verdict: Verdict,
/**
 * It missed only after some keys had arrived.
 */
cut: boolean,
/**
 * No event can have passed unseen.
 */
sure: boolean,
/**
 * The press and the release made a click on the element.
 */
clicked: boolean,
/**
 * The page drew the element anew between press and release, through no doing of the press.
 */
lost: boolean,
/**
 * The element slid from under the pointer between press and release.
 */
moved: boolean, };

type InteractiveElements = { visible: number, hidden: number, elements: Array<Description>, };

type IsChecked = { checked: boolean, };

type IsVisible = Record<symbol, never>;

/**
 * The page leaves out the fields that it has nothing for.
 */
type ItemFields = {
/**
 * The node's number in the page, and after the scan its ref.
 */
node: number | null,
/**
 * Text has none.
 */
role: string, name: string, tag: string, type: string, value: string | null, states: Array<string>, options: Array<string>, optionCount: number, context: string, url: string,
/**
 * The text on a control, where that is not its name.
 */
shown: string | null,
/**
 * Its place in its frame's viewport, and after the scan in the main frame's.
 */
box: [number, number, number, number] | null,
/**
 * It changes when a canvas is drawn again.
 */
digest: number,
/**
 * The id of the frame that it holds.
 */
frame: string | null, };

/**
 * The event with which some input ends, and how many of that type it has.
 */
type LastEvent = { type: string, count: number, };

/**
 * Has the page's own world tell which elements those are. It answers false if only DevTools can.
 */
type LearnListeners = Record<symbol, never>;

type Line = {
/**
 * It is `##` for a heading or `-` for a list's item, for example.
 */
mark: string, inDialog: boolean,
/**
 * Stands for the element that it begins in. After the scan, no other frame has the same.
 */
anchor: number,
/**
 * Something in it changes by itself, as a clock does.
 */
isRestless: boolean, items: Item[], };

/**
 * Counts the interactive elements and describes a run of them, visible ones first.
 */
type ListInteractive = { skip: number, take: number, };

type ListLocators = { most: number, };

type LocatedControl = { element: Description, value: string | null, states: Array<string>, };

type LocatorList = { total: number, elements: Array<LocatedControl>, };

type Mark = { label: string,
/**
 * Left, top, right and bottom, as fractions of the image.
 */
box: [number, number, number, number], };

/**
 * Tells whether there may be a closed root that was not in the document's first markup.
 */
type MayHaveMadeClosedRoots = Record<symbol, never>;

/**
 * How a flow finds an element again.
 */
type Naming = {
/**
 * There is none if the exact form of the given selector will do.
 */
selector: string | null, traits: Traits | null, };

type NextFrame = Record<symbol, never>;

/**
 * Goes on with the routine that an operation has started.
 */
type NextStep = { hasLanded: boolean, timeMs: number, };

/**
 * How an operation on an element went.
 */
type Outcome<T> = { blocked: string, retry?: Retry, } | { refused: string, } | { done: T, };

type Outline = { lines: Array<Line>,
/**
 * The anchors of lines from earlier looks that have left the view, but not the page.
 */
outOfView: number[],
/**
 * What the page draws only a part of, such as `19 of 300 rows`.
 */
partial: Array<string>, title: string,
/**
 * The position of the page, or of the pane that scrolls in its place.
 */
scroll: Scroll,
/**
 * Where the viewport is on the page.
 */
origin: Point, };

/**
 * Puts these declarations before the document's own `@page` rules, until it is called with none.
 */
type OverridePage = { declarations: string, };

type Pane = { node: number, top: number,
/**
 * The height of its content that does not fit into it.
 */
hidden: number, };

type PaneOverflow = { node: number, };

/**
 * One step of a selector.
 */
type Part = { "kind": "css", css: string, paths: Array<Array<Compound>>, } | { "kind": "xpath", xpath: string, } | { "kind": "text" } & WantedText | { "kind": "label" } & WantedText | { "kind": "placeholder" } & WantedText | { "kind": "alt" } & WantedText | { "kind": "title" } & WantedText | { "kind": "testid" } & WantedText | { "kind": "aria_label" } & WantedText | { "kind": "role", role: string, name: string | null, exact: boolean,
/**
 * With these, the name is a regular expression.
 */
flags?: string, states: Array<[string, string]>, } | { "kind": "tag", tag: string, text: string, exact: boolean, index: number | null, } | { "kind": "nth", index: number, } | { "kind": "node", node: number, } | { "kind": "focus" };

/**
 * The value of a select is the index of an option.
 */
type PickValue = { node: number, value: string, };

/**
 * A field for which Chrome draws something outside the page.
 */
type Picker = { node: number, type: string, name: string, value: string,
/**
 * Each has its label, the label of its group, and whether it is disabled.
 */
options: Array<[string, string, boolean]>, };

/**
 * CSS pixels from the top left of a viewport, which is the main frame's unless said otherwise.
 */
type Point = { x: number, y: number, };

type PointerGuard = "press" | "hover" | "drop" | "none";

type PrepareField = { entry: TextEntry, };

type PreparedField = { "kind": "keys", empty: boolean, paced: boolean, password: boolean, rich: boolean,
/**
 * The page listens only for its `change`.
 */
unheard: boolean, } | { "kind": "routine", password: boolean, } | { "kind": "picker" } | { "kind": "set" } | { "kind": "none" } | { "kind": "foreign", origin: string, };

type Purpose = "opening" | "choice" | "addition";

/**
 * A selector as one frame sees it.
 */
type Query = { parts: Array<Part>,
/**
 * The parts at which it may begin here.
 */
starts: Array<number>, strict: boolean, };

type ReadAttribute = { name: string, };

/**
 * Gives text, or with `tag_depth` HTML that nests no deeper. These readings may scroll for `scroll_ms`.
 */
type ReadContent = { node: number | null, tagDepth: number | null, scrollMs: number | null, isArticle: boolean, };

type ReadMarkup = Record<symbol, never>;

/**
 * `part` is the fractions of the viewport to look through, or null for the whole page.
 */
type ReadOutline = { node: number | null, part: [number, number, number, number] | null, detail: Detail, };

type ReadRecords = { query: Query, fields: Array<RecordField>, scrollMs: number | null, };

type ReadState = { withText: boolean, withValue: boolean, attribute: string | null, };

type ReadTable = { node: number, scrollMs: number | null, };

type ReadText = Record<symbol, never>;

type ReadValue = Record<symbol, never>;

/**
 * Reads an editor that gives away only the lines that it draws. It gives nothing if the time does not suffice.
 */
type ReadWholeValue = { node: number, scrollMs: number, };

/**
 * Waits for the fonts, and for the images within these edges of the page or else in view. Names what is lacking.
 */
type ReadyToDraw = { within: [number, number, number, number] | null, loadingImages: Array<string>, timeMs: number, };

type RecordField = { name: string, parts: Array<Part>, attribute: string, all: boolean, };

type Records = { records: Array<ExtractedRecord>, partial: Array<string>, };

/**
 * Carries points from a child frame into this one. With `reachable`, nothing may cover them.
 */
type Relay = { frame: string, points: Array<FramePoint>, reachable: boolean, };

type RenderedText = { text: string,
/**
 * A closed root that nobody has looked for yet may add to it.
 */
partial: boolean,
/**
 * What is in the element and draws only a part of itself.
 */
parts: Array<string>, };

type ReportRequest = { after: LastEvent, goOn: boolean, };

type RestoreView = { view: SavedView, };

/**
 * Guards the keys that follow the first.
 */
type Resume = { anywhere: boolean, };

/**
 * When another try is worthwhile. Without one, that is after the page has changed.
 */
type Retry = "now" | "next_frame" | "after_scroll";

/**
 * One of the best matches, where these are all partial.
 */
type Rival = { text: string, phrase: string, };

/**
 * Gives `near` if it is on the same element as `point`, and otherwise `point`.
 */
type SameElementPoint = { point: Point, near: Point, };

type SaveView = Record<symbol, never>;

/**
 * A page's scroll position and form values. The daemon only stores it, so its shape is part of a state's format.
 */
type SavedView = { x: number, y: number, fields: { field: string, value: string | boolean | string[] }[], hidden?: Record<string, number> };

/**
 * Gives the place in the viewport where the part begins that a phone's screen shows.
 */
type ScreenCorner = Record<symbol, never>;

type Scroll = { x: number, y: number, maxX: number, maxY: number, width: number, height: number, };

/**
 * Gives nothing if it has only started a routine.
 */
type ScrollBy = { x: number | null, y: number | null, relative: boolean, };

type ScrollIntoView = Record<symbol, never>;

type ScrollPane = { node: number, top: number, };

type ScrolledTo = { x: number, y: number, maxX: number, maxY: number, };

/**
 * False if it has only started a routine.
 */
type SelectOptions = { values: Array<string>, };

/**
 * Gives nothing where the very spot matters.
 */
type SelectorAtPoint = { point: Point, };

type SelectorOfNode = { node: number, };

type SetAttribute = { name: string, value: string | null, };

/**
 * Is called on the input behind a file chooser.
 */
type SetChosenFiles = { files: Array<UploadedFile>, };

type SetFiles = { files: Array<UploadedFile>, };

/**
 * As `prepareField`, but a field that takes no keys is given the value.
 */
type SetPicker = { entry: TextEntry, };

type SetResting = { isResting: boolean, };

type Signal = { "kind": "changed" } | { "kind": "cookies" } | { "kind": "verdict", hit: boolean, } | { "kind": "answer", answer: unknown, } | { "kind": "report", report: ActionReport, } | { "kind": "message", text: string, } | { "kind": "copied", origin: string, parts: Array<ClipboardPart>, } | { "kind": "clipboard_wanted", id: number, origin: string, is_activated: boolean, };

type SilentStateChanged = Record<symbol, never>;

/**
 * A snapshot lists them in document order.
 */
type SnapshotNode = string | [string, Array<[string, string]>, number];

type Spot = { point: FramePoint,
/**
 * It is not on the element, but where a hover will show the element.
 */
reveals: boolean,
/**
 * The page should see the pointer move where it rests, before it arrives here.
 */
nudges: boolean, };

/**
 * What a routine in the page wants next. The keys go where it has put the focus, and its guard is armed.
 */
type Step = { "kind": "click", node: number, purpose: Purpose, } | { "kind": "wheel", node: number, x: number, y: number, } | { "kind": "press", key: string, count: number, } | { "kind": "keys", text: string, } | { "kind": "insert", text: string, } | { "kind": "finished" } & Finished | { "kind": "refused", problem: string, };

/**
 * Tells how well a query matches here and where it goes on, for the daemon to choose a frame.
 */
type Survey = { query: Query, withNearest: boolean, };

type Table = { records: Array<ExtractedRecord>,
/**
 * How many tables there were, of which it is the first.
 */
tables: number, partial: Array<string>, };

/**
 * Closes the list or the picker that Chrome has opened for a field, and describes it.
 */
type TakePicker = Record<symbol, never>;

type TakeSnapshot = Record<symbol, never>;

type TextEntry = { text: string,
/**
 * With a secret in the text, the origins that may receive it.
 */
origins: Array<string> | null, replace: boolean, atOnce: boolean, whereFocused: boolean,
/**
 * The field is to be treated as an editor with a model of its own.
 */
byKeys: boolean, };

/**
 * What an element is known by, beside its selector.
 */
type Traits = {
/**
 * Its role or else its tag, and the type of a text field.
 */
role: string, name: string,
/**
 * Such as `name=total`.
 */
key: string, row: string,
/**
 * The names of the elements of its kind on either side of it.
 */
after: string, before: string, };

type UploadedFile = { name: string, type: string,
/**
 * How many of the pieces that `addPiece` has brought are its own.
 */
pieces: number, };

type Verdict = "hit" | "miss" | "unseen";

/**
 * What a page lacks of its saved view.
 */
type ViewLosses = {
/**
 * How many fields with a value it no longer has.
 */
missing: number,
/**
 * The names of the hidden fields that now have another value.
 */
changed: Array<string>, };

type WantedText = { text: string, exact: boolean,
/**
 * With these, the text is a regular expression.
 */
flags?: string, };

/**
 * Marks the start of an action that will settle, and asks for one signal at the next change.
 */
type WatchEverything = Record<symbol, never>;

type WatchForDrag = Record<symbol, never>;
