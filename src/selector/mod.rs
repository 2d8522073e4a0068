//! The selector grammar. It is parsed here once; the page gets the parts as JSON.

mod css;
mod scan;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, Reason};
use crate::words::{quote, suggestion};

const ENGINES: &[&str] =
    &["text", "role", "label", "placeholder", "alt", "title", "testid", "aria-label", "xpath", "css", "nth"];
const ROLE_STATES: &[&str] = &["checked", "disabled", "expanded", "level", "pressed", "selected"];

#[derive(Clone, Debug, PartialEq)]
pub struct Selector {
    pub parts: Vec<Part>,
}

/// One step of a selector.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Part {
    Css {
        css: String,
        paths: Vec<Vec<css::Compound>>,
    },
    Xpath {
        xpath: String,
    },
    Text(Text),
    Label(Text),
    Placeholder(Text),
    Alt(Text),
    Title(Text),
    Testid(Text),
    AriaLabel(Text),
    Role {
        role: String,
        name: Option<String>,
        exact: bool,
        /// With these, the name is a regular expression.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        flags: Option<String>,
        states: Vec<(String, String)>,
    },
    Tag {
        tag: String,
        text: String,
        exact: bool,
        index: Option<u32>,
    },
    Nth {
        index: i32,
    },
    /// A ref as the caller knows it. It becomes a `Node` before it goes to the page.
    #[cfg_attr(test, ts(skip))]
    Ref {
        number: u32,
    },
    Node {
        node: u32,
    },
    Focus,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "WantedText"))]
pub struct Text {
    text: String,
    exact: bool,
    /// With these, the text is a regular expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    flags: Option<String>,
}

type Parsed<T> = Result<T, String>;

impl Selector {
    /// Whatever has the keyboard focus.
    pub fn focus() -> Self {
        Self { parts: vec![Part::Focus] }
    }

    /// The root element of the main frame.
    pub fn root() -> Self {
        Self { parts: vec![Part::Css { css: ":root".into(), paths: Vec::new() }] }
    }

    /// The body of the main frame, or the root of a document that has none.
    pub fn body() -> Self {
        Self {
            parts: vec![
                Part::Css { css: ":root > body, :root:not(:has(> body))".into(), paths: Vec::new() },
                Part::Nth { index: 0 },
            ],
        }
    }

    /// Parses a selector that may be left out.
    pub fn optional(text: &str) -> Result<Option<Self>, Error> {
        (!text.is_empty()).then(|| text.parse()).transpose()
    }
}

/// The same selector with its last text in quotes, so that only an exact match is one. `findsExactly` in
/// src/injected/look/durable.js does this to the parts.
pub fn exact_form(selector: &str) -> String {
    let Ok(Selector { parts }) = selector.parse() else { return selector.into() };
    let last = parts.iter().rposition(|part| !matches!(part, Part::Nth { .. })).unwrap_or_default();
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let by_text =
        |engine: &str, wanted: &Text| wanted.flags.is_none().then(|| format!("{engine}={}", quoted(&wanted.text)));
    let exact = match &parts[last] {
        Part::Text(wanted) => by_text("text", wanted),
        Part::Label(wanted) => by_text("label", wanted),
        Part::Placeholder(wanted) => by_text("placeholder", wanted),
        Part::Alt(wanted) => by_text("alt", wanted),
        Part::Title(wanted) => by_text("title", wanted),
        Part::AriaLabel(wanted) => by_text("aria-label", wanted),
        Part::Role { role, name: Some(name), flags: None, states, .. } => {
            let states: String = states.iter().map(|(state, value)| format!("[{state}={value}]")).collect();
            Some(format!("role={role}[name={}]{states}", quoted(name)))
        }
        Part::Tag { tag, text, exact: false, index } => {
            Some(format!("{{{tag}{}}}{text}", index.map(|index| format!(":{index}")).unwrap_or_default()))
        }
        _ => None,
    };
    let Some(exact) = exact else { return selector.into() };
    let pieces = scan::split(selector, ">>");
    let after = if last + 1 < parts.len() { &pieces[last + 1..] } else { &[] };
    [&pieces[..last], &[&exact], after].concat().iter().map(|piece| piece.trim()).collect::<Vec<_>>().join(" >> ")
}

/// The selector with another in the place of its last part. What it had to be inside tells it from look-alikes, and so
/// stays. `None` if it counts its matches, since then nothing else tells them apart.
pub fn with_last_part(selector: &str, last: &str) -> Option<String> {
    let Selector { parts } = selector.parse().ok()?;
    let (own, scopes) = parts.split_last()?;
    let pieces = scan::split(selector, ">>");
    let scope: String = pieces[..scopes.len()].iter().map(|piece| format!("{} >> ", piece.trim())).collect();
    let is_counted = matches!(own, Part::Nth { .. } | Part::Tag { index: Some(_), .. });
    (!is_counted).then(|| format!("{scope}{}", last.strip_prefix(&scope).unwrap_or(last)))
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.is_empty() {
            return Err(Error::required("selector"));
        }
        let mut pieces = scan::split(text, ">>");
        // A >> with nothing after it is part of the text, as in `text=Next >>`.
        if let [.., before, last] = pieces[..]
            && last.trim().is_empty()
            && matches!(part(before.trim()), Ok(Part::Text(_) | Part::Label(_) | Part::Tag { .. }))
        {
            pieces.truncate(pieces.len() - 2);
            pieces.push(&text[text.len() - (before.len() + ">>".len() + last.len())..]);
        }
        let parts = pieces.into_iter().enumerate().map(|(index, piece)| match part(piece.trim())? {
            Part::Nth { .. } if index == 0 => Err("nth= follows a selector, as in li >> nth=0".to_owned()),
            Part::Ref { .. } if index > 0 => Err("a ref comes first".to_owned()),
            part => Ok(part),
        });
        let parts = parts.collect::<Parsed<_>>();
        parts.map(|parts| Self { parts }).map_err(|problem| Error::new(Reason::InvalidSelector, problem))
    }
}

fn part(piece: &str) -> Parsed<Part> {
    let ref_number = |text: &str| text.strip_prefix('e').filter(|digits| !digits.starts_with('+'))?.parse().ok();
    if piece.is_empty() {
        return Err("a part of the selector is empty. If >> belongs to the text, put the text in quotes".into());
    }
    if let Some(number) = ref_number(piece.strip_prefix('@').unwrap_or(piece)) {
        return Ok(Part::Ref { number });
    }
    if piece.starts_with('@') {
        return Err("a ref is written like @e12".into());
    }
    if let Some(rest) = piece.strip_prefix('{') {
        return tag(rest);
    }
    if piece.trim_start_matches('(').starts_with('/') || piece.starts_with("./") || piece.starts_with("..") {
        return Ok(Part::Xpath { xpath: piece.into() });
    }
    let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte));
    match piece.split_once('=') {
        Some((engine, value)) if is_word(engine.trim_end()) => with_engine(engine.trim_end(), value.trim()),
        _ => css::part(piece),
    }
}

fn with_engine(engine: &str, value: &str) -> Parsed<Part> {
    let text = || match unquote(value) {
        (text, _) if text.is_empty() => Err(format!("{engine}= needs some text")),
        (text, exact) => Ok(Text { text, exact, flags: None }),
    };
    let text_or_pattern = || pattern(value).map_or_else(text, |(text, flags)| Ok(Text { text, exact: false, flags }));
    match engine.to_ascii_lowercase().as_str() {
        "text" => text_or_pattern().map(Part::Text),
        "label" => text_or_pattern().map(Part::Label),
        "placeholder" => text().map(Part::Placeholder),
        "alt" => text().map(Part::Alt),
        "title" => text().map(Part::Title),
        "testid" | "data-testid" => text().map(Part::Testid),
        "aria-label" => text().map(Part::AriaLabel),
        "role" => role(value),
        "nth" => value.parse().map(|index| Part::Nth { index }).map_err(|_| "nth= takes a whole number".into()),
        "xpath" | "css" if value.is_empty() => Err(format!("nothing follows {engine}=")),
        "xpath" => Ok(Part::Xpath { xpath: value.into() }),
        "css" => css::part(value),
        _ => Err(format!("{} is no kind of selector. {}", quote(engine), suggestion(engine, ENGINES))),
    }
}

/// `button[name="Save"][disabled]`
fn role(value: &str) -> Parsed<Part> {
    const FORM: &str = "a role is written like role=button or role=button[name=\"Save\"]";
    let (role, mut rest) = value.split_at(value.find('[').unwrap_or(value.len()));
    let role = role.trim().to_ascii_lowercase();
    if role.is_empty() || !role.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') {
        return Err(FORM.into());
    }
    let (mut name, mut exact, mut flags, mut states) = (None, false, None, Vec::new());
    while !rest.is_empty() {
        let (attribute, after) = scan::bracketed(rest).ok_or(FORM)?;
        let (key, value) = attribute.split_once('=').unwrap_or((attribute, "true"));
        let (key, pattern, (value, is_quoted)) =
            (key.trim().to_ascii_lowercase(), pattern(value.trim()), unquote(value.trim()));
        match key.as_str() {
            "name" if attribute.contains('=') => {
                exact = is_quoted;
                (name, flags) = pattern.map_or((Some(value), None), |(text, flags)| (Some(text), flags))
            }
            state if ROLE_STATES.contains(&state) => states.push((key, value.to_ascii_lowercase())),
            _ => return Err(format!("{FORM}; besides name it takes {}", ROLE_STATES.join(", "))),
        }
        rest = after.trim_start();
    }
    Ok(Part::Role { role, name, exact, flags, states })
}

/// What follows the `{` of `{^a:2}More`.
fn tag(rest: &str) -> Parsed<Part> {
    const FORM: &str = "this form is written like {button}Sign in, {a:2}More or {^span}Tex, and counts from 1";
    let (head, text) = rest.split_once('}').ok_or(FORM)?;
    let (head, exact) = head.trim().strip_prefix('^').map_or((head, true), |head| (head, false));
    let (tag, index) = match head.split_once(':') {
        Some((tag, index)) => (tag, Some(index.trim().parse().ok().filter(|index| *index > 0).ok_or(FORM)?)),
        None => (head, None),
    };
    let tag = if tag.trim() == "*" { String::new() } else { tag.trim().to_ascii_lowercase() };
    if !tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(FORM.into());
    }
    Ok(Part::Tag { tag, text: collapse(text), exact, index })
}

/// The source and the flags of `/regular expression/i`.
fn pattern(value: &str) -> Option<(String, Option<String>)> {
    let (source, flags) = value.strip_prefix('/')?.rsplit_once('/')?;
    let is_pattern =
        !source.is_empty() && flags.chars().all(|flag| "imsu".contains(flag) && flags.matches(flag).count() == 1);
    is_pattern.then(|| (source.into(), Some(flags.into())))
}

/// The text, and whether it stood in quotes.
fn unquote(value: &str) -> (String, bool) {
    let Some(inner) = scan::quoted(value) else { return (collapse(value), false) };
    let mut characters = inner.chars();
    let unescaped = std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next().map(|escaped| if "ntr".contains(escaped) { ' ' } else { escaped }),
        character => Some(character),
    });
    (collapse(&unescaped.collect::<String>()), true)
}

/// It does what `collapse` in src/injected/dom/strings.js does.
pub fn collapse(text: &str) -> String {
    let is_invisible = |letter| matches!(letter, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{2066}'..='\u{2069}');
    let text = text.replace(is_invisible, "").replace('\u{feff}', " ");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
