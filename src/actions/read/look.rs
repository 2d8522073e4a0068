//! Look, and the lists that come from the same scan of a page.

use super::paging::Page;
use super::readings::{Baseline, Content, Piece, Readings, View, budget};
use crate::api::proto::*;
use crate::call::Call;
use crate::error::Result;
use crate::look::{Filter, Look, NO_CHANGE};
use crate::page::Tab;
use crate::page::bridge::{Detail, Point, rectangle};
use crate::page::read::{self, Scope};
use crate::selector::Selector;
use crate::words::{choose, count};

const LOOK_BYTES: usize = 8000;
/// Room in a look's budget for the note on how to get the rest.
const NOTE_BYTES: usize = 72;
const VIEWPORT_TEXT_BYTES: usize = 100_000;
const VIEWPORT_CONTROLS: usize = 2000;
const FORM_FIELDS: usize = 500;
const FIELD_ROLES: &[&str] =
    &["textbox", "searchbox", "spinbutton", "combobox", "listbox", "checkbox", "radio", "switch", "slider"];

pub async fn look(call: &Call, tab: &Tab, request: LookRequest, readings: &mut Readings) -> Result<LookResponse> {
    let budget = budget(request.max_bytes, LOOK_BYTES)?;
    let as_elements = choose("format", &request.format, &[("text", false), ("elements", true)])?.unwrap_or(false);
    if let Some(piece) = readings.later_piece("look", &request.page_token, budget - NOTE_BYTES)? {
        return Ok(response(piece, false));
    }
    let find = request.find.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let narrowed = !request.selector.is_empty() || !find.is_empty();
    let view = View {
        tab: tab.id,
        scope: scope(&request.scope)?.unwrap_or(if narrowed { Scope::Page } else { Scope::Viewport }),
        selector: request.selector,
        filter: Filter { find, interactive_only: request.interactive_only },
    };
    if !as_elements {
        return look_at(call, tab, view, request.full, Some(budget), readings).await;
    }
    let scan =
        read::scan(call, tab, Selector::optional(&view.selector)?.as_ref(), view.scope, view.filter.detail()).await?;
    let elements = view.filter.apply(&scan).into_iter().flat_map(|(line, items)| {
        items.into_iter().filter(|item| item.role != "cell").map(|item| match item.element(Point::default()) {
            text if item.role.is_empty() && line.mark.starts_with('#') => Element { role: "heading".into(), ..text },
            other => other,
        })
    });
    Ok(response(readings.first_piece("look", Content::of_messages(elements), budget), false))
}

/// What the option `look` adds to a reply. `dom_changes` is from the action's receipt.
pub async fn look_after(call: &Call, tab: &Tab, dom_changes: u32, readings: &mut Readings) -> Result<String> {
    let plain = View { tab: tab.id, selector: String::new(), scope: Scope::Viewport, filter: Filter::default() };
    let view = readings.latest_view(tab.id).unwrap_or(plain);
    let maybe_elsewhere = view.scope == Scope::Viewport && dom_changes > 0;
    let text = look_at(call, tab, view, false, None, readings).await?.text;
    Ok(if text == NO_CHANGE && maybe_elsewhere {
        format!("{NO_CHANGE} in view, though {}", count(dom_changes as usize, "DOM change"))
    } else {
        text
    })
}

pub async fn viewport_text(
    call: &Call,
    tab: &Tab,
    request: ViewportTextRequest,
    readings: &mut Readings,
) -> Result<ViewportTextResponse> {
    let budget = budget(request.max_bytes, VIEWPORT_TEXT_BYTES)?;
    let mut response = ViewportTextResponse::default();
    let piece = match readings.later_piece("viewport_text", &request.page_token, budget)? {
        Some(piece) => piece,
        None => {
            let scan = read::scan(call, tab, None, Scope::Viewport, Detail::Places).await?;
            let lines = scan.lines.iter().map(|line| {
                let shown = line.items.iter().filter(|item| item.role.is_empty() || item.edges.is_some());
                let texts = shown
                    .flat_map(|item| [item.shown.as_ref().unwrap_or(&item.name)].into_iter().chain(&item.value))
                    .filter(|text| !text.is_empty());
                texts.map(String::as_str).collect::<Vec<_>>().join(" ")
            });
            let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            let controls = scan.items().filter(|item| item.edges.is_some()).take(VIEWPORT_CONTROLS);
            response.elements = controls.map(|item| item.element(Point::default())).collect();
            (response.scroll, response.url, response.title) = (Some(scan.scroll.into()), scan.url, scan.title);
            readings.first_piece("viewport_text", Content::Text(text), budget)
        }
    };
    Ok(ViewportTextResponse {
        text: piece.content.into_parts::<()>().0,
        next_page_token: piece.next_page_token,
        ..response
    })
}

pub async fn list_links(call: &Call, tab: &Tab, request: ListLinksRequest) -> Result<ListLinksResponse> {
    let page = Page::new(request.page_size, &request.page_token, 10_000)?;
    let scan = read::scan(call, tab, None, scope(&request.scope)?.unwrap_or(Scope::Page), Detail::Places).await?;
    let links = scan.items().filter(|item| item.role == "link" && item.edges.is_some()).map(|item| {
        let Element { r#ref, name, r#box, .. } = item.element(scan.origin);
        Link { r#ref, text: name, url: item.url.clone(), r#box }
    });
    let all: Vec<_> = links.collect();
    let total = all.len() as u32;
    let (links, next_page_token) = page.of(all);
    Ok(ListLinksResponse { links, total, next_page_token, ..Default::default() })
}

pub async fn list_forms(call: &Call, tab: &Tab, request: ListFormsRequest) -> Result<ListFormsResponse> {
    let page = Page::new(request.page_size, &request.page_token, 100)?;
    let scan = read::scan(call, tab, None, scope(&request.scope)?.unwrap_or(Scope::Page), Detail::Forms).await?;
    let mut all: Vec<Form> = Vec::new();
    for (item, field) in scan.items().filter_map(|item| Some((item, item.field.as_ref()?))) {
        let is_field = FIELD_ROLES.contains(&item.role.as_str()) || item.r#type == "file";
        if !(is_field || (item.role == "button" && field.form.is_some())) {
            continue;
        }
        let form = field.form.as_ref().map_or_else(Form::default, |form| Form {
            r#ref: format!("e{}", form.reference),
            name: form.name.clone(),
            url: form.url.clone(),
            method: form.method.clone(),
            r#box: Some(rectangle(form.edges, scan.origin)),
            fields: Vec::new(),
        });
        let index = all.iter().rposition(|known| known.r#ref == form.r#ref).unwrap_or_else(|| {
            all.push(form);
            all.len() - 1
        });
        if all[index].fields.len() < FORM_FIELDS {
            let element = Some(item.element(scan.origin));
            all[index].fields.push(FormField {
                element,
                name: field.name.clone(),
                id: field.id.clone(),
                options: item.options.clone(),
            });
        }
    }
    let total = all.len() as u32;
    let (forms, next_page_token) = page.of(all);
    Ok(ListFormsResponse { forms, total, next_page_token, ..Default::default() })
}

async fn look_at(
    call: &Call,
    tab: &Tab,
    view: View,
    full: bool,
    asked_for: Option<usize>,
    readings: &mut Readings,
) -> Result<LookResponse> {
    let scan =
        read::scan(call, tab, Selector::optional(&view.selector)?.as_ref(), view.scope, view.filter.detail()).await?;
    let look = Look::new(&scan, view.scope, &view.filter);
    let (whole, budget) = (look.whole(), asked_for.unwrap_or(LOOK_BYTES));
    // Whoever comes back with a larger budget wants what the smaller one cut off.
    let comparable = |old: &Baseline| {
        !full
            && old.document == scan.document
            && old.cut_at.zip(asked_for).is_none_or(|(cut_at, budget)| budget <= cut_at)
    };
    let change = readings
        .take_baseline(&view)
        .filter(comparable)
        .map(|old| look.since(&old.look))
        .filter(|change| change.len() < whole.len());
    readings.keep_baseline(Baseline {
        view,
        document: scan.document,
        look,
        cut_at: (whole.len() > budget).then_some(budget),
    });
    let (is_diff, text) = (change.is_some(), change.unwrap_or(whole));
    let room = if text.len() > budget { budget - NOTE_BYTES } else { budget };
    Ok(response(readings.first_piece("look", Content::Text(text), room), is_diff))
}

fn response(Piece { content, remaining, next_page_token, .. }: Piece, is_diff: bool) -> LookResponse {
    let (mut text, _, elements) = content.into_parts();
    if remaining > 0 && !text.is_empty() {
        text = format!("{}\n[{remaining} more bytes: look with page_token={next_page_token}]", text.trim_end());
    }
    LookResponse { text, elements, is_diff, next_page_token, ..Default::default() }
}

fn scope(word: &str) -> Result<Option<Scope>> {
    choose("scope", word, &[("viewport", Scope::Viewport), ("page", Scope::Page)])
}
