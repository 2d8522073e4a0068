//! A person's mouse and keyboard, passed on as they come.

use futures_util::future::{FutureExt, TryFutureExt, join_all};

use super::guard::Sent;
use super::key_table::{key_event, shortcut_of};
use super::pointer::{mouse_event, send_mouse};
use super::prompts::{ANSWER_TYPES, Answer};
use super::{Button, Modifiers};
use crate::api::proto::InputEvent;
use crate::chrome::Link;
use crate::chrome::protocol::input::{InsertText, KeyEvent, KeyEventType, MouseEvent, MouseEventType as Motion};
use crate::error::{Error, Result};
use crate::limits::{self, check_bytes};
use crate::page::bridge::Point;
use crate::page::bridge::clipboard::{self, Shortcut};
use crate::page::model::Tab;
use crate::words::choose;

const KEY_NAME_BYTES: usize = 64;
/// This is more keys than a person has fingers for.
const HELD_KEYS: usize = 32;
const FARTHEST: f64 = 1e6;

/// An event that has been checked.
pub enum Stroke {
    Mouse(MouseEvent),
    Key(KeyEvent),
    Text(String),
}

/// What the person holds down, and in which tab.
#[derive(Default)]
pub struct HeldInput {
    buttons: Vec<(Link, Button)>,
    keys: Vec<(Link, KeyEvent)>,
    pointer: Point,
}

#[derive(Clone)]
enum Kind {
    Mouse(Motion),
    Key { down: bool },
    Text,
    Answer,
}

pub enum PersonInput {
    Stroke(Stroke),
    Answer(Answer),
}

impl PersonInput {
    pub fn parse(event: InputEvent) -> Result<Self> {
        let kinds = [
            ("mouse_move", Kind::Mouse(Motion::Moved)),
            ("mouse_down", Kind::Mouse(Motion::Pressed)),
            ("mouse_up", Kind::Mouse(Motion::Released)),
            ("wheel", Kind::Mouse(Motion::Wheel)),
            ("key_down", Kind::Key { down: true }),
            ("key_up", Kind::Key { down: false }),
            ("text", Kind::Text),
        ];
        let kinds: Vec<_> = kinds.into_iter().chain(ANSWER_TYPES.map(|name| (name, Kind::Answer))).collect();
        let modifiers = Modifiers::parse(&event.modifiers)?;
        let stroke = match choose("type", &event.r#type, &kinds)?.ok_or_else(|| Error::required("type"))? {
            Kind::Answer => return Answer::parse(event).map(Self::Answer),
            Kind::Mouse(motion) => Stroke::mouse(motion, &event, modifiers),
            Kind::Key { .. } if event.key.is_empty() => Err(Error::required("key")),
            Kind::Key { down } => {
                check_bytes("key", event.key.len(), KEY_NAME_BYTES)?;
                check_bytes("code", event.code.len(), KEY_NAME_BYTES)?;
                Ok(Stroke::Key(key_event(&event.key, &event.code, down, modifiers)))
            }
            Kind::Text => {
                let text = event.text.ok_or_else(|| Error::required("text"))?;
                check_bytes("text", text.len(), limits::TEXT_BYTES).map(|()| Stroke::Text(text))
            }
        };
        stroke.map(Self::Stroke)
    }
}

impl Stroke {
    /// Whether the person begins something with it, as against moving or letting go.
    pub fn is_press(&self) -> bool {
        match self {
            Self::Mouse(event) => event.r#type == Motion::Pressed,
            Self::Key(event) => {
                event.r#type != KeyEventType::Up && !["Alt", "Control", "Meta", "Shift"].contains(&&*event.key)
            }
            Self::Text(_) => true,
        }
    }

    pub fn may_open_picker(&self) -> bool {
        match self {
            Self::Mouse(event) => matches!(event.r#type, Motion::Pressed | Motion::Released),
            Self::Key(event) => [" ", "Enter", "ArrowDown", "ArrowUp", "F4"].contains(&&*event.key),
            Self::Text(_) => false,
        }
    }

    fn mouse(motion: Motion, event: &InputEvent, modifiers: Modifiers) -> Result<Self> {
        if ![event.x, event.y, event.delta_x, event.delta_y].iter().all(|number| number.abs() <= FARTHEST) {
            return Err(Error::invalid(format!("x, y, delta_x and delta_y are between -{FARTHEST} and {FARTHEST}")));
        }
        let buttons = [("left", Button::Left), ("right", Button::Right), ("middle", Button::Middle)];
        let button = choose("button", &event.button, &buttons)?.unwrap_or(Button::Left);
        let (is_wheel, is_click) = (motion == Motion::Wheel, matches!(motion, Motion::Pressed | Motion::Released));
        Ok(Self::Mouse(MouseEvent {
            modifiers: modifiers.bits(),
            click_count: is_click.then_some(event.click_count.clamp(1, 3)),
            delta_x: is_wheel.then_some(event.delta_x),
            delta_y: is_wheel.then_some(event.delta_y),
            ..mouse_event(motion, Point { x: event.x, y: event.y }, is_click.then_some(button))
        }))
    }
}

/// If one of the strokes pastes, gives the session's clipboard to whichever frame may take it.
pub async fn prepare_strokes(tab: &Tab, strokes: &[Stroke]) {
    let mut shortcuts =
        strokes.iter().filter_map(|stroke| if let Stroke::Key(key) = stroke { shortcut_of(key) } else { None });
    if let Some(paste) = shortcuts.find(|shortcut| shortcut.pastes()) {
        prepare_shortcut(tab, paste).await;
    }
}

/// Gets every frame ready for a shortcut. True if the page runs no scripts, and so has carried it out already.
pub async fn prepare_shortcut(tab: &Tab, shortcut: Shortcut) -> bool {
    let frames = tab.frames();
    let done = join_all(frames.iter().map(|frame| clipboard::prepare(frame, shortcut)).collect::<Vec<_>>()).await;
    frames.iter().zip(done).any(|(frame, done)| frame.is_main() && done.unwrap_or(false))
}

impl HeldInput {
    /// Sends at once. The result ends when the page has had the event.
    pub fn send(&mut self, tab: &Tab, stroke: Stroke) -> Sent {
        match stroke {
            Stroke::Mouse(event) => {
                self.pointer = Point { x: event.x, y: event.y };
                send_mouse(tab, vec![self.with_held_buttons(&tab.link, event)])
            }
            Stroke::Key(event) => {
                let is_same =
                    |held: &KeyEvent| held.code == event.code && (!held.code.is_empty() || held.key == event.key);
                self.keys.retain(|(_, held)| !is_same(held));
                if event.r#type != KeyEventType::Up && self.keys.len() < HELD_KEYS {
                    self.keys.push((tab.link.clone(), event.clone()));
                }
                tab.link.call(event).map_ok(drop).boxed()
            }
            Stroke::Text(text) => tab.link.call(InsertText { text }).map_ok(drop).boxed(),
        }
    }

    pub fn let_go(&mut self) {
        for (link, button) in self.buttons.drain(..) {
            link.post(mouse_event(Motion::Released, self.pointer, Some(button)));
        }
        for (link, down) in self.keys.drain(..).rev() {
            let KeyEvent { key, code, windows_virtual_key_code, location, .. } = down;
            let up = KeyEvent { r#type: KeyEventType::Up, ..Default::default() };
            link.post(KeyEvent { key, code, windows_virtual_key_code, location, ..up });
        }
    }

    /// Chrome does not remember the buttons: a movement drags only if it names them.
    fn with_held_buttons(&mut self, link: &Link, mut event: MouseEvent) -> MouseEvent {
        if let Some(button) = event.button {
            self.buttons.retain(|(_, held)| *held != button);
            self.buttons.extend((event.r#type == Motion::Pressed).then(|| (link.clone(), button)));
        } else if event.r#type == Motion::Moved {
            event.button = self.buttons.first().map(|(_, button)| *button);
        }
        let bit = |(_, button): &(Link, Button)| mouse_event(Motion::Pressed, self.pointer, Some(*button)).buttons;
        event.buttons = self.buttons.iter().map(bit).sum();
        event
    }
}
