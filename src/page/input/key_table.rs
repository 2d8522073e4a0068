//! The US keyboard, and the names that people give its keys.

use std::str::FromStr;

use crate::chrome::protocol::input::{KeyEvent, KeyEventType};
use crate::error::{Error, Result};
use crate::page::bridge::clipboard::Shortcut;
use crate::words::{quote, suggestion};

/// Name, Windows key code, and the other names that people use.
const NAMED: &[(&str, i64, &[&str])] = &[
    ("Backspace", 8, &[]),
    ("Tab", 9, &[]),
    ("Enter", 13, &["return"]),
    ("Shift", 16, &[]),
    ("Control", 17, &["ctrl"]),
    ("Alt", 18, &["option"]),
    ("Pause", 19, &[]),
    ("CapsLock", 20, &[]),
    ("Escape", 27, &["esc"]),
    ("Space", 32, &["spacebar"]),
    ("PageUp", 33, &["pgup"]),
    ("PageDown", 34, &["pgdn"]),
    ("End", 35, &[]),
    ("Home", 36, &[]),
    ("ArrowLeft", 37, &["left"]),
    ("ArrowUp", 38, &["up"]),
    ("ArrowRight", 39, &["right"]),
    ("ArrowDown", 40, &["down"]),
    ("Insert", 45, &[]),
    ("Delete", 46, &["del"]),
    ("Meta", 91, &["cmd", "command", "super", "win"]),
    ("ContextMenu", 93, &[]),
];
/// Plain character, shifted character, physical key, Windows key code.
const PUNCTUATION: &[(char, char, &str, i64)] = &[
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
const SHIFTED_DIGITS: &[u8; 10] = b")!@#$%^&*(";
const MODIFIERS: &[(&str, i64)] = &[("Alt", 1), ("Control", 2), ("Meta", 4), ("Shift", SHIFT)];
const SHIFT: i64 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Modifiers(i64);

/// Keys that go down in turn and then come up.
#[derive(Clone, Debug, PartialEq)]
pub struct Chord(Vec<Key>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Key {
    name: String,
    code: String,
    key_code: i64,
    text: Option<char>,
    needs_shift: bool,
}

impl Modifiers {
    pub fn parse(names: &[String]) -> Result<Self> {
        names.iter().try_fold(Self(0), |held, name| match Key::named(name).map_or(0, |key| key.modifier()) {
            0 => Err(Error::invalid(format!(
                "modifiers cannot hold {}; they are alt, control, meta and shift",
                quote(name)
            ))),
            bit => Ok(Self(held.0 | bit)),
        })
    }

    pub fn bits(self) -> i64 {
        self.0
    }
}

impl Chord {
    /// The key that types a character.
    pub fn typing(character: char) -> Self {
        Self(vec![Key::typing(character)])
    }

    pub(crate) fn events(&self) -> Vec<KeyEvent> {
        let mut held = 0;
        let mut events = Vec::new();
        for key in &self.0 {
            held |= key.modifier();
            events.push(key.under(held).event(true, held));
        }
        for key in self.0.iter().rev() {
            held &= !key.modifier();
            events.push(key.under(held).event(false, held));
        }
        events
    }
}

/// A key event as a DevTools client sends it.
#[derive(Default, serde::Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ForeignKey {
    r#type: String,
    modifiers: i64,
    windows_virtual_key_code: i64,
    key: String,
    commands: Vec<String>,
}

/// What a key does to the clipboard, if Chrome binds it to that.
pub fn shortcut_of(event: &KeyEvent) -> Option<Shortcut> {
    let pastes = event.commands.iter().flatten().any(|command| *command == "paste");
    shortcut(event.modifiers, event.windows_virtual_key_code, &event.key, pastes)
        .filter(|_| event.r#type != KeyEventType::Up)
}

impl ForeignKey {
    pub fn shortcut(&self) -> Option<Shortcut> {
        let pastes = self.commands.iter().any(|command| command.to_lowercase().starts_with("paste"));
        shortcut(self.modifiers, self.windows_virtual_key_code, &self.key, pastes).filter(|_| self.r#type != "keyUp")
    }
}

fn shortcut(modifiers: i64, key_code: i64, key: &str, has_paste_command: bool) -> Option<Shortcut> {
    const CONTROL: i64 = 2;
    const CONTROL_SHIFT: i64 = CONTROL | SHIFT;
    match (modifiers, char::from_u32(key_code as u32).filter(char::is_ascii_uppercase), key) {
        (CONTROL, Some('C'), _) | (CONTROL, _, "Insert") => Some(Shortcut::Copy),
        (CONTROL, Some('X'), _) | (SHIFT, _, "Delete") => Some(Shortcut::Cut),
        (CONTROL, Some('V'), _) | (SHIFT, _, "Insert") => Some(Shortcut::Paste),
        (CONTROL_SHIFT, Some('V'), _) => Some(Shortcut::PasteText),
        _ => has_paste_command.then_some(Shortcut::Paste),
    }
}

/// One event of a real keyboard of any layout, given as the DOM names it.
pub fn key_event(name: &str, code: &str, down: bool, Modifiers(held): Modifiers) -> KeyEvent {
    let mut key = Key::named(name).unwrap_or_else(|_| Key { name: name.into(), ..Key::default() });
    if !code.is_empty() {
        key.code = code.into();
    }
    if key.key_code == 0 {
        key.key_code = Key::named(code).map_or(0, |physical| physical.key_code);
    }
    // AltGr counts as Control and Alt, and with it or a Mac's Option key many layouts type signs.
    let is_shortcut = match held & !SHIFT {
        0 => false,
        1 | 3 => key.text.is_some_and(|text| text.is_ascii_alphanumeric() || text.is_whitespace()),
        _ => true,
    };
    // Chrome would not type the sign with those two held.
    let held = if key.text.is_some() && !is_shortcut { held & SHIFT } else { held };
    let event = Key { text: key.text.filter(|_| !is_shortcut), needs_shift: false, ..key }.event(down, held);
    KeyEvent { location: event.location.map(|left| left + i64::from(code.ends_with("Right"))), ..event }
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::required("text"));
        }
        // The last character is never a separator, so that `Control++` has the plus key.
        let last = text.char_indices().next_back().map_or(0, |(index, _)| index);
        let (held, main) = text[..last].rfind('+').map_or((None, text), |at| (Some(&text[..at]), &text[at + 1..]));
        let names = held.into_iter().flat_map(|held| held.split('+')).chain([main]);
        let mut keys = names.take(9).map(Key::named).collect::<Result<Vec<_>>>()?;
        if keys.len() > 8 {
            return Err(Error::limit("a chord has at most 8 keys"));
        }
        // `Control+A` means the A key, and not Shift as well.
        if keys.iter().any(|key| key.modifier() != 0) {
            for key in keys.iter_mut().filter(|key| key.code.starts_with("Key")) {
                *key = Key::typing(key.text.unwrap_or_default().to_ascii_lowercase());
            }
        }
        Ok(Self(keys))
    }
}

impl Key {
    fn named(typed: &str) -> Result<Self> {
        let name = if typed.trim().is_empty() { typed } else { typed.trim() };
        let mut characters = name.chars();
        if let (Some(character), None) = (characters.next(), characters.next()) {
            return Ok(Self::typing(character));
        }
        let lower = name.to_ascii_lowercase().replace(['_', ' '], "");
        let lower =
            if lower == "controlormeta" { if cfg!(target_os = "macos") { "meta" } else { "control" } } else { &lower };
        if let Some(&(name, key_code, _)) =
            NAMED.iter().find(|(name, _, others)| name.eq_ignore_ascii_case(lower) || others.contains(&lower))
        {
            let is_modifier = MODIFIERS.iter().any(|(modifier, _)| *modifier == name);
            let code = if is_modifier { format!("{name}Left") } else { name.to_owned() };
            let (name, text) = match name {
                "Space" => (" ", Some(' ')),
                "Enter" => (name, Some('\r')),
                _ => (name, None),
            };
            return Ok(Self { name: name.into(), code, key_code, text, needs_shift: false });
        }
        if let Some(number @ 1..=24) = lower.strip_prefix('f').and_then(|digits| digits.parse::<i64>().ok()) {
            return Ok(Self {
                name: format!("F{number}"),
                code: format!("F{number}"),
                key_code: 111 + number,
                ..Self::default()
            });
        }
        // The name of a physical key, such as KeyA or Slash.
        (' '..='~').map(Self::typing).find(|key| !key.needs_shift && key.code.eq_ignore_ascii_case(lower)).ok_or_else(
            || {
                let names: Vec<_> = NAMED.iter().map(|(name, ..)| *name).collect();
                Error::invalid(format!(
                    "{} is not a key; to enter text, use type. {}",
                    quote(typed),
                    suggestion(name, &names)
                ))
            },
        )
    }

    fn typing(character: char) -> Self {
        let named = |name| Self::named(name).expect("this key is in the table");
        let (code, key_code, needs_shift) = match character {
            '\n' | '\r' => return named("Enter"),
            '\t' => return named("Tab"),
            ' ' => return named("Space"),
            'a'..='z' | 'A'..='Z' => {
                let upper = character.to_ascii_uppercase();
                (format!("Key{upper}"), upper as i64, upper == character)
            }
            '0'..='9' => (format!("Digit{character}"), character as i64, false),
            _ => match SHIFTED_DIGITS.iter().position(|shifted| char::from(*shifted) == character) {
                Some(digit) => (format!("Digit{digit}"), '0' as i64 + digit as i64, true),
                None => (PUNCTUATION.iter().find(|(plain, shifted, ..)| character == *plain || character == *shifted))
                    .map(|(_, shifted, code, key_code)| ((*code).to_owned(), *key_code, character == *shifted))
                    .unwrap_or_default(),
            },
        };
        Self { name: character.into(), code, key_code, text: Some(character), needs_shift }
    }

    fn modifier(&self) -> i64 {
        MODIFIERS.iter().find(|(name, _)| *name == self.name).map_or(0, |(_, bit)| *bit)
    }

    /// What this key gives while those modifiers are held.
    fn under(&self, held: i64) -> Self {
        let shifted = || ('!'..='~').map(Self::typing).find(|key| key.needs_shift && key.code == self.code);
        let key = (held & SHIFT != 0).then(shifted).flatten().unwrap_or_else(|| self.clone());
        Self { text: key.text.filter(|_| held & !SHIFT == 0), ..key }
    }

    fn event(&self, down: bool, held: i64) -> KeyEvent {
        let text = self.text.filter(|_| down).map(String::from);
        let kind = match (down, &text) {
            (true, Some(_)) => KeyEventType::Down,
            (true, None) => KeyEventType::RawDown,
            (false, _) => KeyEventType::Up,
        };
        KeyEvent {
            modifiers: if self.needs_shift { held | SHIFT } else { held },
            key: self.name.clone(),
            code: self.code.clone(),
            windows_virtual_key_code: self.key_code,
            location: (self.modifier() != 0).then_some(1),
            commands: self
                .macos_command(held)
                .filter(|_| down && cfg!(target_os = "macos"))
                .map(|command| vec![command]),
            unmodified_text: text.clone(),
            text,
            r#type: kind,
        }
    }

    /// On macOS the editing shortcuts belong to the menu, which these events never reach.
    fn macos_command(&self, held: i64) -> Option<&'static str> {
        match (held, self.code.as_str()) {
            (2 | 4, "KeyA") => Some("selectAll"),
            (2 | 4, "KeyC") => Some("copy"),
            (2 | 4, "KeyX") => Some("cut"),
            (2 | 4, "KeyV") => Some("paste"),
            (2 | 4, "KeyZ") => Some("undo"),
            (10 | 12, "KeyZ") => Some("redo"),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::proptest;

    use super::*;
    use crate::properties::{config, text_of};

    /// Each key that goes down, as `key code modifiers text`.
    fn pressed(chord: &str) -> Vec<String> {
        let events =
            chord.parse::<Chord>().unwrap().events().into_iter().filter(|event| event.r#type != KeyEventType::Up);
        events.map(|event| format!("{} {} {} {:?}", event.key, event.code, event.modifiers, event.text)).collect()
    }

    #[test]
    fn chords_press_what_a_keyboard_would() {
        assert_eq!(pressed("ENTER"), ["Enter Enter 0 Some(\"\\r\")"]);
        assert_eq!(pressed("A"), ["A KeyA 8 Some(\"A\")"]);
        assert_eq!(pressed("+"), ["+ Equal 8 Some(\"+\")"]);
        assert_eq!(pressed("arrow_down"), ["ArrowDown ArrowDown 0 None"]);
        assert_eq!(pressed("ctrl + A"), ["Control ControlLeft 2 None", "a KeyA 2 None"]);
        assert_eq!(pressed("Control++"), ["Control ControlLeft 2 None", "+ Equal 10 None"]);
        assert_eq!(pressed("Shift+digit1"), ["Shift ShiftLeft 8 None", "! Digit1 8 Some(\"!\")"]);
    }

    #[test]
    fn a_wrong_name_gets_the_nearest() {
        assert!("Entr".parse::<Chord>().unwrap_err().message.contains("Did you mean \"Enter\""));
    }

    #[test]
    fn any_chord_is_refused_or_releases_all_of_its_keys() {
        const PIECES: &[&str] = &["+", "+", "Shift", "ctrl", "a", "Z", "é", "😀", " ", "F1", "f", "Tab", "\n"];
        proptest!(config(5_000), |(text in text_of(PIECES, 0..6))| {
            let Ok(chord) = text.parse::<Chord>() else { return Ok(()) };
            let events = chord.events();
            let (down, up) = events.split_at(events.len() / 2);
            assert!(down.iter().zip(up.iter().rev()).all(|(down, up)| down.code == up.code), "{text}");
            assert!(up.iter().all(|event| event.r#type == KeyEventType::Up), "{text}");
        });
    }
}
