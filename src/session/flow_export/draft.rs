//! An action on its way into the journal. Refs and points are put into words while the page is as it was.

use std::sync::Arc;
use std::time::SystemTime;

use futures_util::future::join_all;
use tokio::time::timeout;

use super::{Effects, Record, Step};
use crate::api::proto::{File, Options, Receipt, UploadRequest};
use crate::api::{Action, Changes, Description};
use crate::call::Call;
use crate::page::bridge::{Point, Traits};
use crate::page::find::targets::{self, Target};
use crate::page::{Context, find};
use crate::secrets::Redactor;
use crate::selector::{Part, Selector, exact_form};

/// A larger file becomes an argument.
const INLINE_FILE_BYTES: usize = 16 * 1024;
/// What the daemon allows a step unasked.
const DEFAULT_TIMEOUT_MS: u32 = 5000;
/// How agent/js/wait.js asks for a later page. It holds a time and a URL of this session.
const NAVIGATION_TEST: &str = "performance.timeOrigin > ";

pub struct Draft {
    step: Step,
    /// Its selectors as they were given.
    given: Vec<Option<Selector>>,
    page_url: String,
    began: SystemTime,
}

impl Draft {
    /// `None` for an action that a replay has no use for.
    pub fn of(context: &Arc<Context>, action: &Action) -> Option<Self> {
        if !action.description().replays {
            return None;
        }
        let (mut action, file_arguments) = without_large_files(action);
        action.session_id_mut().clear();
        let options = replayed(std::mem::take(action.options_mut()));
        let tab = if options.tab_id == 0 { context.active_tab_id() } else { options.tab_id };
        *action.options_mut() = options;
        if let Action::WaitFor(wait) = &mut action
            && wait.script.starts_with(NAVIGATION_TEST)
        {
            wait.script = super::NAVIGATION.into();
        }
        if let Some(url) = url_mut(&mut action) {
            hide_passwords(url, context.profile().redactor().as_deref());
        }
        let given = selectors_mut(&mut action).into_iter().map(|selector| selector.parse().ok()).collect();
        let page_url = context.find_tab(tab).and_then(|tab| tab.url().ok()).unwrap_or_default();
        let step = Step {
            record: (action.description().changes == Changes::Page).then(Record::default),
            action,
            tab,
            opened_tab: None,
            loaded_page: false,
            route_id: None,
            argument: None,
            file_arguments,
            is_keyed_password: false,
            caveat: None,
        };
        Some(Self { step, given, page_url, began: SystemTime::now() })
    }

    pub fn description(&self) -> Description {
        self.step.action.description()
    }

    /// A check that something is absent, or how many there are, would be weaker with an exact selector.
    pub fn wants_names(&self) -> bool {
        match &self.step.action {
            Action::WaitFor(wait) => ["", "visible", "attached"].contains(&wait.state.as_str()),
            Action::Expect(expect) => expect.count.is_none() && !expect.negate && expect.visible != Some(false),
            _ => true,
        }
    }

    /// Makes its selectors exact and unique, once it has run. Returns the URL of its page and when it acted.
    pub(super) fn use_targets(&mut self, context: &Context) -> (String, SystemTime) {
        let (found, mut acted_at) = (targets::found(context), self.began);
        for (index, (selector, given)) in selectors_mut(&mut self.step.action).into_iter().zip(&self.given).enumerate()
        {
            let target = found.iter().find(|target| Some(&target.selector) == given.as_ref());
            let Some(Target { naming: Some(naming), path, has_twins, found_at, .. }) = target else { continue };
            *selector = match &naming.selector {
                Some(better) => format!("{path}{better}"),
                None if *has_twins && !selector.contains(">>") => format!("{path}{}", exact_form(selector)),
                None => exact_form(selector),
            };
            if let Some(record) = self.step.record.as_mut().filter(|_| index == 0) {
                (record.element, acted_at) = (naming.traits.clone(), *found_at);
            }
        }
        (std::mem::take(&mut self.page_url), acted_at)
    }

    /// Puts a selector in the place of a point, before the action runs. The time that this takes is not the action's.
    pub async fn name_point(&mut self, context: &Arc<Context>, call: &Call) -> Option<()> {
        let (selector, x, y) = point_mut(&mut self.step.action)?;
        // The action itself reports what is wrong with its tab.
        let (tab, point) = (context.find_tab(call.options.tab_id)?, Point { x: (*x)?, y: (*y)? });
        let named = timeout(call.time_left() / 2, find::selector_at(&tab, point)).await;
        call.restart();
        (*selector, *x, *y) = (named.ok()?.ok()??, None, None);
        Some(())
    }

    /// Puts selectors in the place of refs. It runs beside the action, and must be polled first.
    pub async fn name_refs(&mut self, context: &Arc<Context>, call: &Call) {
        let name = async |selector: &mut String| {
            let (number, tab) = (ref_in(selector)?, context.find_tab(call.options.tab_id)?);
            let rest = selector.find(">>").map(|at| format!(" {}", &selector[at..])).unwrap_or_default();
            let named = timeout(call.time_left() / 2, find::selector_of_ref(&tab, number)).await;
            *selector = named.ok()?.ok()?? + &rest;
            Some(())
        };
        join_all(selectors_mut(&mut self.step.action).into_iter().map(name).collect::<Vec<_>>()).await;
    }

    pub(super) fn finish(self, receipt: &Receipt) -> Step {
        let mut step = self.step;
        let has_selector = selectors_mut(&mut step.action).first().is_some_and(|selector| !selector.is_empty());
        if let Some(record) = &mut step.record {
            record.effects = Effects::of(receipt, step.action.description().submits);
            let element = receipt.element.clone().filter(|_| has_selector && record.element.is_none());
            let traits = element.map(|element| Traits { role: element.role, name: element.name, ..Default::default() });
            record.element = record.element.take().or(traits);
        }
        step.loaded_page = receipt.navigation.as_ref().is_some_and(|navigation| !navigation.same_document);
        for (index, selector) in selectors_mut(&mut step.action).into_iter().enumerate() {
            if ref_in(selector).is_some() {
                let element = receipt.element.as_ref().filter(|element| index == 0 && !element.role.is_empty());
                *selector = element.map_or_else(
                    || "text=?".into(),
                    |element| format!("role={}[name={}]", element.role, serde_json::Value::from(element.name.as_str())),
                );
                step.caveat = Some("Check this selector: the page could not be asked for one.");
            }
        }
        let has_point = matches!(&step.action, Action::Drag(drag) if drag.x.or(drag.to_x).is_some());
        if has_point || point_mut(&mut step.action).is_some() {
            step.caveat = Some("No selector stands for this spot, so it depends on the viewport and the layout.");
        }
        step
    }
}

fn ref_in(selector: &str) -> Option<u32> {
    match Some(selector).filter(|selector| selector.contains('@'))?.parse::<Selector>().ok()?.parts[0] {
        Part::Ref { number } => Some(number),
        _ => None,
    }
}

fn selectors_mut(action: &mut Action) -> Vec<&mut String> {
    action
        .texts_mut()
        .into_iter()
        .filter(|(field, _)| ["selector", "target"].contains(field))
        .flat_map(|(_, texts)| texts)
        .collect()
}

fn point_mut(action: &mut Action) -> Option<(&mut String, &mut Option<f64>, &mut Option<f64>)> {
    match action {
        Action::Click(click) if click.x.is_some() => Some((&mut click.selector, &mut click.x, &mut click.y)),
        Action::Hover(hover) if hover.x.is_some() => Some((&mut hover.selector, &mut hover.x, &mut hover.y)),
        _ => None,
    }
}

fn url_mut(action: &mut Action) -> Option<&mut String> {
    action.texts_mut().into_iter().find(|(field, _)| *field == "url")?.1.first_mut()
}

/// Leaves `***` where a URL had a password.
fn hide_passwords(url: &mut String, redactor: Option<&Redactor>) {
    if let Some(mut parsed) = url::Url::parse(url).ok().filter(|parsed| parsed.password().is_some()) {
        let _ = parsed.set_password(Some("***"));
        *url = parsed.into();
    }
    redactor.inspect(|redactor| redactor.redact(url));
}

fn without_large_files(action: &Action) -> (Action, Vec<(usize, String)>) {
    let Action::Upload(upload) = action else { return (action.clone(), Vec::new()) };
    let is_large = |file: &File| file.data.len() + file.text.len() > INLINE_FILE_BYTES;
    let kept = |file: &File| File {
        name: file.name.clone(),
        mime_type: file.mime_type.clone(),
        data: if is_large(file) { Vec::new() } else { file.data.clone() },
        text: if is_large(file) { String::new() } else { file.text.clone() },
    };
    let request = UploadRequest {
        selector: upload.selector.clone(),
        options: upload.options.clone(),
        files: upload.files.iter().map(kept).collect(),
        ..Default::default()
    };
    let large = upload.files.iter().enumerate().filter(|(_, file)| is_large(file));
    (Action::Upload(request), large.map(|(index, _)| (index, String::new())).collect())
}

/// The options that bear on what happens, as against those about this one call.
fn replayed(options: Options) -> Options {
    let Options {
        tab_id,
        timeout_ms,
        strict,
        dialog,
        dialog_text,
        settle,
        subtitle,
        wait_for_response,
        wait_for_download,
        ..
    } = options;
    let timeout_ms = if timeout_ms > DEFAULT_TIMEOUT_MS { timeout_ms } else { 0 };
    Options {
        tab_id,
        timeout_ms,
        strict,
        dialog,
        dialog_text,
        settle,
        subtitle,
        wait_for_response,
        wait_for_download,
        ..Options::default()
    }
}
