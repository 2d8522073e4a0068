//! Expect.

use serde_json::Value;

use crate::api::phrases::element_phrase;
use crate::api::proto::{ExpectRequest, ExpectResponse};
use crate::call::Call;
use crate::error::{Error, Reason, Result};
use crate::page::Tab;
use crate::page::bridge::operations::{ElementState, ReadState};
use crate::page::read::{Moment, Observed, observe, observe_page};
use crate::selector::{Selector, collapse};
use crate::url_pattern::UrlPattern;
use crate::words::shorten;

const QUOTED_CHARACTERS: usize = 300;

/// One of the things that were given, against what the page shows.
struct Check {
    /// It is `None` if there is nothing to judge it by, which negation does not mend.
    holds: Option<bool>,
    wanted: String,
    seen: String,
}

pub async fn expect(call: &Call, tab: &Tab, mut request: ExpectRequest) -> Result<ExpectResponse> {
    let selector = Selector::optional(&request.selector)?;
    let url = (!request.url.is_empty()).then(|| UrlPattern::parse("url", &request.url)).transpose()?;
    let state = state_to_read(&request);
    let is_about_element = state.is_some() || request.count.is_some() || request.visible.is_some();
    match (&selector, url.is_some() || request.title.is_some(), is_about_element) {
        (Some(_), false, false) => request.visible = Some(true),
        (Some(_), false, true) | (None, true, false) => {}
        (Some(_), true, _) => return Err(Error::invalid("url and title are about the page, and take no selector")),
        (None, _, true) => return Err(Error::required("selector")),
        (None, false, false) => return Err(Error::invalid("give a selector, a url or a title")),
    }
    loop {
        let moment = Moment::now(tab)?;
        let (checks, element) = match &selector {
            Some(selector) => {
                let observed = observe(call, tab, selector, state.as_ref()).await?;
                (element_checks(&request, &observed), observed.best.map(|(element, _)| element))
            }
            None => (page_checks(url.as_ref(), &request, observe_page(tab, request.title.is_some()).await?), None),
        };
        let Some(problem) = problem(&checks, request.negate) else {
            return Ok(ExpectResponse { element, ..Default::default() });
        };
        let subject = element.map(|element| format!("{}: ", element_phrase(&element))).unwrap_or_default();
        call.waiting(Reason::ExpectationFailed, subject + &problem);
        moment.until_changed(tab).await;
    }
}

fn state_to_read(request: &ExpectRequest) -> Option<ReadState> {
    let with_text = request.text.is_some() || request.text_contains.is_some();
    let attribute = Some(request.attribute.clone()).filter(|name| !name.is_empty());
    let with_value = request.value.is_some() && attribute.is_none();
    let is_wanted = with_text || with_value || attribute.is_some() || request.checked.or(request.enabled).is_some();
    is_wanted.then_some(ReadState { with_text, with_value, attribute })
}

/// What stands in the way, if anything does.
fn problem(checks: &[Check], negate: bool) -> Option<String> {
    let failing = |verdict: Option<bool>| checks.iter().filter(move |check| check.holds == verdict);
    if negate && failing(Some(false)).next().is_some() {
        return None;
    }
    let told: Vec<_> = match (negate, failing(None).next()) {
        (_, Some(unknown)) => vec![unknown],
        (false, None) => failing(Some(false)).collect(),
        (true, None) => checks.iter().collect(),
    };
    let expected = if negate { "did not expect" } else { "expected" };
    let told: Vec<_> = told.iter().map(|check| format!("{expected} {}, but {}", check.wanted, check.seen)).collect();
    (!told.is_empty()).then(|| told.join("; "))
}

fn page_checks(url: Option<&UrlPattern>, request: &ExpectRequest, page: Option<(String, String)>) -> Vec<Check> {
    let Some((seen_url, title)) = page else {
        return vec![Check { holds: None, wanted: "a title".into(), seen: "the page is being replaced".into() }];
    };
    let url = url.map(|url| Check {
        holds: Some(url.matches(&seen_url)),
        wanted: format!("a URL like {}", quoted(url.as_str())),
        seen: format!("it is {}", quoted(&seen_url)),
    });
    url.into_iter()
        .chain(request.title.as_ref().map(|wanted| equal("the title", &collapse(wanted), &collapse(&title))))
        .collect()
}

fn element_checks(request: &ExpectRequest, observed: &Observed) -> Vec<Check> {
    let Observed { count, best, gap } = observed;
    let visible = |number: u32| format!("{number} visible {}", if number == 1 { "match" } else { "matches" });
    let counted = |holds: Option<bool>, wanted: String| {
        let unsure = gap.as_ref().filter(|_| holds.is_none()).map(|gap| format!(", and {gap}")).unwrap_or_default();
        Check { holds, wanted, seen: format!("it has {}{unsure}", visible(*count)) }
    };
    let mut checks = Vec::new();
    if let Some(wanted) = request.count {
        checks.push(counted((gap.is_none() || *count > wanted).then_some(*count == wanted), visible(wanted)));
    }
    if let Some(wanted) = request.visible {
        let phrase = if wanted { "it to be visible" } else { "it not to be visible" };
        checks.push(counted((gap.is_none() || *count > 0).then_some((*count > 0) == wanted), phrase.into()));
    }
    match best {
        Some((_, state)) => {
            let mut of_first = state_checks(request, state, *count > 0 || request.visible == Some(false));
            for check in of_first.iter_mut().filter(|_| *count > 1) {
                check.seen += &format!(" in the first of {}", visible(*count));
                // What the first lacks, another may have.
                if request.negate && check.holds == Some(false) {
                    (check.holds, check.seen) = (None, format!("it has {}. Narrow the selector", visible(*count)));
                }
            }
            checks.extend(of_first);
        }
        None if state_to_read(request).is_some() => {
            let wanted = if request.negate { "the element to be missing" } else { "an element" };
            checks.push(Check { holds: None, wanted: wanted.into(), seen: "nothing matches".into() });
        }
        None => {}
    }
    checks
}

fn state_checks(request: &ExpectRequest, state: &ElementState, text_counts: bool) -> Vec<Check> {
    let (text, mut checks) = (collapse(state.text.as_deref().unwrap_or_default()), Vec::new());
    // A test may have the letters as they are written, or as a style shows them.
    let folded = |text: &str| if state.is_recased { collapse(text).to_uppercase() } else { collapse(text) };
    checks.extend(
        request
            .text
            .as_ref()
            .map(|wanted| Check { holds: Some(folded(wanted) == folded(&text)), ..equal("the text", wanted, &text) }),
    );
    checks.extend(request.text_contains.as_ref().map(|part| Check {
        holds: Some(folded(&text).contains(&folded(part))),
        wanted: format!("a text with {}", quoted(part)),
        seen: format!("it is {}", quoted(&text)),
    }));
    // A message that is in the page but not shown must not pass for one that is. An empty element has no size.
    if !text_counts && !text.is_empty() {
        checks.iter_mut().for_each(|check| (check.holds, check.seen) = (Some(false), "it is not visible".into()));
    }
    let name = quoted(&request.attribute);
    let value = match (&request.value, request.attribute.is_empty(), &state.attribute) {
        (None, true, _) => None,
        (_, false, None) => {
            Some(Check { holds: Some(false), wanted: format!("the attribute {name}"), seen: "it has none".into() })
        }
        (None, false, Some(_)) => {
            Some(Check { holds: Some(true), wanted: format!("the attribute {name}"), seen: "it has that".into() })
        }
        (Some(wanted), false, Some(seen)) => Some(equal(&format!("{name} to be"), wanted, seen)),
        (Some(wanted), true, _) => Some(match state.value.as_ref().map(|control| &control.value) {
            Some(Value::String(seen)) => equal("the value", wanted, seen),
            Some(Value::Array(chosen)) => {
                equal("the value", wanted, &chosen.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "))
            }
            _ => Check { holds: None, wanted: "a value".into(), seen: "it is no control. Expect its text".into() },
        }),
    };
    let is_secret =
        state.is_secret && (request.attribute.is_empty() || request.attribute.eq_ignore_ascii_case("value"));
    checks.extend(value.map(|check| match check.holds.filter(|_| is_secret) {
        Some(holds) => Check {
            wanted: "that password".into(),
            seen: if holds { "it has that one" } else { "it has another" }.into(),
            ..check
        },
        None => check,
    }));
    let flag = |wanted: bool, seen: Option<bool>, words: [&str; 2]| Check {
        holds: seen.map(|seen| seen == wanted),
        wanted: format!("it to be {}", words[usize::from(wanted)]),
        seen: format!("it is {}", seen.map_or("nothing that can be ticked", |seen| words[usize::from(seen)])),
    };
    checks.extend(request.checked.map(|wanted| flag(wanted, state.checked, ["unchecked", "checked"])));
    checks.extend(request.enabled.map(|wanted| flag(wanted, Some(state.enabled), ["disabled", "enabled"])));
    checks
}

fn equal(what: &str, wanted: &str, seen: &str) -> Check {
    Check {
        holds: Some(wanted == seen),
        wanted: format!("{what} {}", quoted(wanted)),
        seen: format!("it is {}", quoted(seen)),
    }
}

fn quoted(text: &str) -> String {
    Value::from(shorten(text, QUOTED_CHARACTERS)).to_string()
}
