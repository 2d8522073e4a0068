//! What a session tells its watchers before each action: the subtitle and the toast.

use super::Session;
use crate::api::Action;
use crate::api::proto::Options;
use crate::page::watch::overlay;
use crate::profile::Control;
use crate::timeline::Event;
use crate::words::shorten;

/// This is more than fits on a screen.
const SUBTITLE_CHARACTERS: usize = 1000;
const TOAST_CHARACTERS: usize = 200;

impl Session {
    pub fn narrate(&self, action: &Action) {
        let options = action.options();
        match action {
            Action::Subtitle(request) => {
                self.set_subtitle(request.text.as_deref().or(options.subtitle.as_deref()).or(Some("")), options)
            }
            _ => self.set_subtitle(options.subtitle.as_deref(), options),
        }
        let Some(context) = self.living_context() else { return };
        let is_seen = self.watchers.screen.is_watched() || context.is_headed();
        overlay::begin_action(&context, is_seen, self.watchers.screen.note_action());
        let is_refused = action.description().has_receipt() && self.profile.control() != Control::Agent;
        if !is_refused
            && self.profile.toasts().unwrap_or(is_seen)
            && let Some(toast) = toast(action)
        {
            overlay::toast(&context, options.tab_id, self.fit_to_show(&toast, TOAST_CHARACTERS));
        }
    }

    /// `None` leaves it.
    pub fn set_subtitle(&self, text: Option<&str>, options: &Options) {
        let Some(text) = text.map(|text| self.fit_to_show(text, SUBTITLE_CHARACTERS)) else { return };
        if self.profile.set_subtitle(&text) {
            drop(self.apply_profile());
            self.watchers.recorder.set_caption(&text);
            let correlation_id = options.correlation_id.clone();
            self.publish(Event { correlation_id, ..Event::new("subtitle", options.tab_id, text) });
        }
    }

    fn fit_to_show(&self, text: &str, characters: usize) -> String {
        let mut text = text.trim().to_owned();
        self.profile.redact(&mut text);
        shorten(&text, characters)
    }
}

/// The action's `reason`, or else such as `Click: #submit-btn`. What is typed, or pressed, is never part of it.
fn toast(action: &Action) -> Option<String> {
    let reason = action.options().reason.trim();
    if !reason.is_empty() {
        return Some(reason.into());
    }
    if !action.description().toasts {
        return None;
    }
    let name = action.name().replace('_', " ").replace(" js", " JS");
    let name = name[..1].to_uppercase() + &name[1..];
    let target = action.texts().into_iter().find_map(|(field, texts)| match (field, texts) {
        (_, [text]) if text.is_empty() => None,
        ("selector", [selector]) => Some(selector.clone()),
        ("url", [url]) => Some(place(url)),
        _ => None,
    });
    Some(target.map_or_else(|| name.clone(), |target| format!("{name}: {target}")))
}

/// A URL without the parts that may hold a password or a token.
fn place(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::proto::*;

    #[test]
    fn a_toast_names_the_target_and_nothing_that_could_be_a_password() {
        let typed = || Some("hunter2".to_owned());
        let go = |url: &str| Action::Navigate(NavigateRequest { url: url.into(), ..Default::default() });
        for (action, expected) in [
            (
                Action::Click(ClickRequest { selector: "#submit-btn".into(), ..Default::default() }),
                "Click: #submit-btn",
            ),
            (Action::Fill(FillRequest { selector: "#pw".into(), text: typed(), ..Default::default() }), "Fill: #pw"),
            (Action::KeyPress(KeyPressRequest { text: typed(), ..Default::default() }), "Key press"),
            (go("https://ada:hunter2@example.com/@ada?token=1#key"), "Navigate: https://example.com/@ada"),
            (go("ada:hunter2@localhost:3000"), "Navigate: localhost:3000"),
        ] {
            assert_eq!(toast(&action).as_deref(), Some(expected));
        }
    }
}
