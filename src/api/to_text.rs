//! Writes replies as short text, for a person at a shell or for a model.

use std::collections::BTreeMap;

use serde_json::Value;

use super::proto::*;
use super::{Reply, to_json};
use crate::api::phrases::{contents_phrase, element_phrase};
use crate::words::{count, quote, shorten};

/// A reply in words. What the page wrote is kept apart from what we say of it.
#[derive(Default)]
pub struct Text {
    pub said: Vec<String>,
    pub page: Vec<String>,
    /// How to get what was left out.
    pub more: Option<String>,
    pub is_paged: bool,
}

pub fn reply(mut reply: Reply) -> Text {
    use Reply::*;
    let mut text = Text::default();
    let (notice, look) = (std::mem::take(reply.notice_mut()), std::mem::take(reply.look_mut()));
    text.said.extend((!notice.is_empty()).then(|| format!("notice: {notice}")));
    let summary = reply.receipt_mut().map(|receipt| receipt.summary.clone());
    let bodies = reply.receipt_mut().map(bodies_in).unwrap_or_default();
    // Unasked, it is not worth a reader's attention or a model's tokens.
    let perf_diff = reply.perf_diff_mut().and_then(Option::take).filter(|diff| diff.analyzed);
    let (mut next_page_token, mut is_paged) = (String::new(), false);
    let mut list = |lines: Vec<String>, token: String| {
        (next_page_token, is_paged) = (token, true);
        or_none(lines)
    };
    if let GetValue(GetValueResponse { checked: Some(checked), .. }) = reply {
        text.said.push(if checked { "it is checked" } else { "it is not checked" }.into());
    }
    text.page = match reply {
        Look(look) if look.text.is_empty() => list(look.elements.iter().map(element).collect(), look.next_page_token),
        Look(look) => vec![look.text],
        GetText(GetTextResponse { value, .. })
        | GetValue(GetValueResponse { value, .. })
        | GetAttribute(GetAttributeResponse { value, .. })
        | GetClipboard(GetClipboardResponse { value, .. })
        | Count(CountResponse { value, .. })
        | ExecuteJs(ExecuteJsResponse { value, .. }) => vec![match value.map_or(Value::Null, to_json::value) {
            Value::String(text) => text,
            other => other.to_string(),
        }],
        Eval(EvalResponse { value, log, json, .. }) => script(&mut text.said, log, value, json),
        RunFlow(RunFlowResponse { value, log, .. }) => script(&mut text.said, log, value, String::new()),
        Extract(ExtractResponse { content, records, next_page_token, .. }) => {
            let record = |record| to_json::value(prost_types::value::Kind::StructValue(record).into()).to_string();
            list(
                records.into_iter().map(record).chain((!content.is_empty()).then_some(content)).collect(),
                next_page_token,
            )
        }
        ViewportText(viewport) => list(vec![viewport.text], viewport.next_page_token),
        GetResponseBody(body) if body.data.is_empty() => list(vec![body.text], body.next_page_token),
        GetResponseBody(body) => vec![format!("({} bytes of {})", body.total, body.mime_type)],
        ListLinks(links) => list(
            links
                .links
                .iter()
                .map(|link| format!("{} {} {}", link.r#ref, quote(&link.text), shorten(&link.url, 2000)))
                .collect(),
            links.next_page_token,
        ),
        ListForms(forms) => list(forms.forms.iter().map(form).collect(), forms.next_page_token),
        ListInteractive(listed) => list(listed.elements.iter().map(element).collect(), listed.next_page_token),
        ListTabs(tabs) => tabs.tabs.iter().map(tab).collect(),
        ListConsole(console) => list(
            console
                .messages
                .iter()
                .map(|message| format!("{}: {} {}", message.level, message.text, message.source).trim_end().into())
                .collect(),
            console.next_page_token,
        ),
        ListRequests(requests) => list(requests.requests.iter().map(request).collect(), requests.next_page_token),
        GetRequest(got) => vec![exchange(got)],
        SendRequest(sent) => (!sent.body.is_empty()).then_some(sent.body).into_iter().collect(),
        ListRoutes(listed) => {
            let route = |route: &Route| {
                let (methods, hits) =
                    (route.methods.iter().map(|method| format!("{method} ")), count(route.hits as usize, "hit"));
                format!(
                    "{} {}{} {}, {hits}",
                    route.route_id,
                    methods.collect::<String>(),
                    quote(&route.url),
                    route.summary
                )
            };
            let held = |held: &HeldRequest| {
                format!("request {} is held: {} {}", held.id, held.method, shorten(&held.url, 200))
            };
            or_none(listed.routes.iter().map(route).chain(listed.held_requests.iter().map(held)).collect())
        }
        ListCookies(listed) => or_none(listed.cookies.iter().map(cookie).collect()),
        ResolveRequest(_) => say(&mut text, "resolved the request"),
        StartHar(_) => say(&mut text, "recording a HAR"),
        StopHar(stopped) => {
            let (requests, id) =
                (count(stopped.entry_count as usize, "request"), stopped.download.unwrap_or_default().id);
            say(&mut text, format!("recorded {requests} as download {id}"))
        }
        StartTrace(_) => say(&mut text, "tracing"),
        StopTrace(stopped) => {
            let (actions, id) =
                (count(stopped.action_count as usize, "action"), stopped.download.unwrap_or_default().id);
            say(&mut text, format!("traced {actions} as download {id}"))
        }
        Expect(_) => say(&mut text, "it holds"),
        ListDownloads(listed) => {
            let download = |download: &Download| {
                format!(
                    "{} {} {}, {}",
                    download.id,
                    quote(&download.name),
                    download.state,
                    count(download.size_bytes as usize, "byte")
                )
            };
            list(listed.downloads.iter().map(download).collect(), listed.next_page_token)
        }
        Screenshot(shot) => (!shot.legend.is_empty()).then_some(shot.legend).into_iter().collect(),
        Batch(batch) => {
            let steps = batch.results.into_iter().filter_map(|result| result.reply).map(self::reply).zip(1..);
            steps
                .flat_map(|(step, number)| {
                    text.said.extend(step.said.iter().chain(&step.more).map(|said| format!("{number}. {said}")));
                    step.page.into_iter().map(move |page| format!("{number}. {page}"))
                })
                .collect()
        }
        GetSession(GetSessionResponse { session, .. }) | UpdateSession(UpdateSessionResponse { session, .. }) => {
            text.said.extend(session.iter().map(self::session));
            Vec::new()
        }
        ListStates(listed) => {
            let state = |state: &State| {
                format!(
                    "{} {} {} {}",
                    quote(&state.name),
                    state.saved_at.unwrap_or_default(),
                    quote(&state.title),
                    shorten(&state.url, 200)
                )
            };
            list(listed.states.iter().map(state).collect(), listed.next_page_token)
        }
        ExportFlow(ExportFlowResponse { js, notes, path, .. }) => {
            text.said.extend(notes.into_iter().chain((!path.is_empty()).then(|| format!("stored as {path}"))));
            vec![js.trim_end().into()]
        }
        ExportState(exported) => vec![exported.content],
        SaveState(SaveStateResponse { state, contents, .. })
        | ImportState(ImportStateResponse { state, contents, .. }) => {
            text.said.push(format!(
                "saved {}: {}",
                quote(&state.unwrap_or_default().name),
                contents_phrase(&contents.unwrap_or_default())
            ));
            Vec::new()
        }
        StartRecording(_) => say(&mut text, "recording"),
        StopRecording(stopped) => {
            text.said.push(format!(
                "recorded {}{} as download {}",
                crate::words::duration(std::time::Duration::from_millis(stopped.duration_ms.into())),
                if stopped.truncated { ", where a limit ended it," } else { "" },
                stopped.download.unwrap_or_default().id
            ));
            Vec::new()
        }
        DeleteState(_) => say(&mut text, "deleted the state"),
        ForkSession(fork) => {
            text.said.extend(fork.sessions.iter().map(session));
            Vec::new()
        }
        Subtitle(_) => say(&mut text, "set the subtitle"),
        CloseSession(_) => say(&mut text, "closed the session"),
        WaitFor(waited) => {
            text.said.push(waited.element.map_or_else(
                || "the wait is over".into(),
                |found| format!("found {} {}", found.r#ref, element_phrase(&found)),
            ));
            Vec::new()
        }
        // Their receipts say it all, and a PDF is a file.
        Navigate(_) | Refresh(_) | Back(_) | Forward(_) | NewTab(_) | SwitchTab(_) | CloseTab(_) | Click(_)
        | Hover(_) | Drag(_) | Type(_) | Fill(_) | Select(_) | Check(_) | KeyPress(_) | Focus(_) | ScrollTo(_)
        | Scroll(_) | SetAttribute(_) | Upload(_) | SetClipboard(_) | Highlight(_) | LoadState(_) | Pdf(_)
        | SetContent(_) | SetClock(_) | AddRoute(_) | RemoveRoute(_) | SetCookies(_) | DeleteCookies(_) => Vec::new(),
    };
    text.page.extend(bodies);
    // A script's result speaks for itself.
    text.said.extend(summary.filter(|summary| summary != "ran the script"));
    text.said.extend(perf_diff.iter().map(self::perf_diff));
    let label = if text.page.is_empty() { "" } else { "[the page since the last look]\n" };
    text.page.extend((!look.is_empty()).then(|| format!("{label}{look}")));
    text.is_paged = is_paged;
    text.more =
        (!next_page_token.is_empty()).then(|| format!("[there is more: repeat with page_token={next_page_token}]"));
    text
}

/// For a reply that has nothing of the page's in it.
fn say(text: &mut Text, said: impl Into<String>) -> Vec<String> {
    text.said.push(said.into());
    Vec::new()
}

fn or_none(lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() { vec!["(none)".into()] } else { lines }
}

fn bodies_in(receipt: &mut Receipt) -> Vec<String> {
    const CHARACTERS: usize = 4000;
    let held = receipt.held_requests.iter().map(|held| ("request", held.id, &held.body));
    let all =
        held.chain(receipt.response.iter().map(|response| ("the answer to request", response.id, &response.body)));
    all.filter(|(.., body)| !body.is_empty())
        .map(|(what, id, body)| format!("[{what} {id}]\n{}", shorten(body, CHARACTERS)))
        .collect()
}

fn exchange(got: GetRequestResponse) -> String {
    let headers = |headers: &BTreeMap<String, String>| -> String {
        headers
            .iter()
            .flat_map(|(name, values)| values.lines().map(move |value| format!("\n{name}: {value}")))
            .collect()
    };
    let body = if got.body.is_empty() { got.body } else { format!("\n\n{}", got.body) };
    let outcome = match got.http_status {
        0 if got.failure.is_empty() => "no answer yet".into(),
        0 => got.failure,
        status => format!("{status} after {:.0} ms", got.timing.unwrap_or_default().total_ms),
    };
    format!(
        "{} {}{}{body}\n\n{outcome}{}",
        got.method,
        got.url,
        headers(&got.request_headers),
        headers(&got.response_headers)
    )
}

fn cookie(cookie: &Cookie) -> String {
    let flags = [(cookie.http_only, "; HttpOnly"), (cookie.secure, "; Secure")];
    let flags: String = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).collect();
    format!("{}={}; Domain={}; Path={}{flags}", cookie.name, cookie.value, cookie.domain, cookie.path)
}

/// A script's result, which is `json` if it has no `value`.
fn script(said: &mut Vec<String>, log: Vec<String>, value: Option<prost_types::Value>, json: String) -> Vec<String> {
    said.extend(log.iter().map(|line| format!("log: {}", Value::from(line.as_str()))));
    vec![match value.map(to_json::value) {
        None => json,
        Some(Value::String(text)) => text,
        Some(other) => other.to_string(),
    }]
}

pub fn session(session: &Session) -> String {
    let secrets: String = session.secret_names.iter().map(|name| format!(" {{{{{name}}}}}")).collect();
    let secrets = if secrets.is_empty() { secrets } else { format!(", secrets{secrets}") };
    let hosts = shorten(&session.allowed_hosts.join(" "), 200);
    let hosts = if hosts.is_empty() { hosts } else { format!(", reaches only {hosts}") };
    let control = if session.control == "human" { ", a person has control" } else { "" };
    format!(
        "session {}: {}, {}, at {}{secrets}{hosts}{control}",
        session.id,
        session.status,
        count(session.tab_count as usize, "tab"),
        shorten(&session.url, 200)
    )
}

fn perf_diff(diff: &PerfDiff) -> String {
    const LISTED: usize = 3;
    let metric = |(name, metric): (&String, &PerfMetric)| {
        let value = if metric.unit == "ms" { format!("{:.0} ms", metric.after) } else { metric.after.to_string() };
        match metric.rating.as_str() {
            "" | "good" => format!("{name} {value}"),
            rating => format!("{name} {value} ({rating})"),
        }
    };
    let mut lines = vec![format!("performance {}", diff.summary)];
    lines.extend((!diff.metrics.is_empty()).then(|| diff.metrics.iter().map(metric).collect::<Vec<_>>().join(", ")));
    let ResourceChanges { added, removed, resized, omitted } = diff.resources.clone().unwrap_or_default();
    let mut more = omitted as usize;
    for (verb, changes) in [("added", added), ("removed", removed), ("resized", resized)] {
        more += changes.len().saturating_sub(LISTED);
        lines.extend(changes.iter().take(LISTED).map(|change| {
            let growth = i64::from(change.after_bytes) - i64::from(change.before_bytes);
            format!("{verb} {} ({growth:+} bytes)", shorten(&change.url, 200))
        }));
    }
    lines.extend((more > 0).then(|| format!("and {}", count(more, "more changed request"))));
    lines.join("\n  ")
}

fn element(element: &Element) -> String {
    let mut words: Vec<String> = (!element.r#ref.is_empty()).then(|| element.r#ref.clone()).into_iter().collect();
    words.push(element_phrase(element));
    words.extend(element.value.iter().map(|value| format!("= {}", quote(value))));
    words.extend(element.states.iter().cloned());
    words.extend((!element.visible).then(|| "hidden".into()));
    words.extend((!element.selector.is_empty()).then(|| format!("-> {}", element.selector)));
    words.join(" ")
}

fn form(form: &Form) -> String {
    let heading = match form.r#ref.as_str() {
        "" => "outside any form".into(),
        reference => format!("{reference} form {} {} {}", quote(&form.name), form.method.to_uppercase(), form.url),
    };
    let fields = form.fields.iter().filter_map(|field| {
        let name = if field.name.is_empty() { String::new() } else { format!(" name={}", quote(&field.name)) };
        let options = if field.options.is_empty() {
            String::new()
        } else {
            format!(" options={}", Value::from(field.options.clone()))
        };
        Some(format!("\n  {}{name}{options}", element(field.element.as_ref()?)))
    });
    heading + &fields.collect::<String>()
}

fn tab(tab: &Tab) -> String {
    format!(
        "{}{} {} {}",
        tab.tab_id,
        if tab.active { " (active)" } else { "" },
        quote(&tab.title),
        shorten(&tab.url, 200)
    )
}

fn request(request: &NetworkRequest) -> String {
    let outcome = match request.http_status {
        0 if request.finished => request.failure.clone(),
        0 => "pending".into(),
        status => format!("{status} {}", request.failure).trim_end().into(),
    };
    format!("{} {} {} {outcome} {}", request.id, request.method, shorten(&request.url, 200), request.r#type)
}
