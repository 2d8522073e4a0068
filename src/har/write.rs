//! Writes a recording as HAR 1.2.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use url::Url;

use super::Recording;
use crate::exchange::{Exchange, KeptBody, Masks};
use crate::http_message::Headers;
use crate::words::count;

pub struct Written {
    pub text: String,
    pub entry_count: usize,
    /// What the file lacks, if anything.
    pub gaps: String,
}

impl Recording {
    pub fn write(&self, masks: Masks) -> Written {
        let mut exchanges = self.exchanges();
        // A request that a service worker has passed on would be there twice, which upsets a replay's order.
        let passed_on = exchanges.iter().filter(|exchange| exchange.is_from_service_worker);
        let passed_on: HashSet<_> = passed_on.map(|exchange| (exchange.method.clone(), exchange.url.clone())).collect();
        exchanges.retain(|exchange| {
            exchange.tab_id != 0
                || exchange.is_from_service_worker
                || !passed_on.contains(&(exchange.method.clone(), exchange.url.clone()))
        });
        let masks = &masks.knowing(&exchanges);
        let entries: Vec<_> = exchanges.iter().map(|exchange| entry(exchange, masks)).collect();
        let has_comment = |entry: &&Value| {
            [&entry["response"]["content"], &entry["request"]["postData"]]
                .iter()
                .any(|part| part["comment"].is_string())
        };
        let cut = entries.iter().filter(has_comment).count();
        let gaps = [
            self.gap(),
            (cut > 0).then(|| {
                format!("it lacks the body of {}, as a comment in each such entry says", count(cut, "request"))
            }),
        ];
        let gaps = gaps.into_iter().flatten().collect::<Vec<_>>().join("; ");
        let (name, version) = self.browser.split_once('/').unwrap_or((&self.browser, ""));
        let comment = format!(
            "Cookies, authorization, secrets and known tokens are masked{}{gaps}.",
            if gaps.is_empty() { "" } else { "; " }
        );
        let entry_count = entries.len();
        let mut log = json!({
            "version": "1.2",
            "creator": {"name": "browserd", "version": env!("CARGO_PKG_VERSION")},
            "browser": {"name": name, "version": version},
            "comment": comment,
            "pages": [],
        });
        log["entries"] = entries.into();
        Written { text: Value::from_iter([("log", log)]).to_string(), entry_count, gaps }
    }
}

fn entry(exchange: &Exchange, masks: &Masks) -> Value {
    let mut entry = entry_without_content(exchange, masks);
    entry["response"]["content"] = content(exchange, masks);
    entry
}

pub fn entry_without_content(exchange: &Exchange, masks: &Masks) -> Value {
    let (url, timing) = (masks.text(&exchange.url), &exchange.timing);
    let pair = |name: &str, value: &str| json!({"name": name, "value": value});
    let pairs = |headers: &Headers| headers.0.iter().map(|(name, value)| pair(name, value)).collect::<Value>();
    let query =
        Url::parse(&url).map(|url| url.query_pairs().map(|(name, value)| pair(&name, &value)).collect::<Vec<_>>());
    let (sent, received) = (masks.headers(&exchange.request_headers), masks.headers(&exchange.response_headers));
    let version = match exchange.protocol.as_str() {
        "h2" => "HTTP/2".into(),
        "" => "HTTP/1.1".into(),
        other => other.to_uppercase(),
    };
    let location = received.get("location").filter(|_| (300..400).contains(&exchange.status));
    let redirect = location.and_then(|location| Url::parse(&url).ok()?.join(location).ok()).map(String::from);
    let known_ms = timing.dns_ms + timing.connect_ms + timing.wait_ms + timing.receive_ms;
    let blocked_ms = (timing.total_ms - known_ms).max(0.0);
    let mut entry = json!({
        "startedDateTime": humantime::format_rfc3339_millis(exchange.started_at()).to_string(),
        "time": known_ms + blocked_ms,
        "request": {
            "method": exchange.method, "url": url, "httpVersion": version, "cookies": [], "headers": pairs(&sent),
            "queryString": query.unwrap_or_default(), "headersSize": -1, "bodySize": exchange.request_body.len(),
        },
        "response": {
            "status": exchange.status, "statusText": exchange.status_text, "httpVersion": version, "cookies": [],
            "headers": pairs(&received), "redirectURL": redirect.unwrap_or_default(), "headersSize": -1, "bodySize": -1,
            "_transferSize": exchange.size_bytes,
        },
        "cache": {},
        "timings": {
            "blocked": blocked_ms, "dns": timing.dns_ms, "connect": timing.connect_ms, "ssl": -1, "send": 0,
            "wait": timing.wait_ms, "receive": timing.receive_ms,
        },
        "_resourceType": exchange.r#type,
    });
    if exchange.status == 0 {
        let failure = if exchange.is_finished { exchange.failure.as_str() } else { "no answer had come" };
        // Playwright replays -1 as a failure, and 0 as an answer.
        (entry["response"]["status"], entry["response"]["_error"]) = ((-1).into(), masks.text(failure).into());
    }
    if !exchange.request_body.is_empty() || exchange.is_request_cut {
        let kind = sent.get("content-type").unwrap_or_default();
        entry["request"]["postData"] = json!({"mimeType": kind, "text": masks.sent_text(&exchange.request_body)});
        if exchange.is_request_cut {
            entry["request"]["postData"]["comment"] = "The body is cut, because it was large or held a file.".into();
        }
    }
    entry
}

fn content(exchange: &Exchange, masks: &Masks) -> Value {
    let kind = exchange.response_headers.get("content-type").unwrap_or(&exchange.mime_type);
    let mut content = json!({"size": 0, "mimeType": masks.text(kind)});
    match &exchange.body {
        _ if !exchange.may_have_body() => {}
        KeptBody::Whole(body) => {
            content["size"] = body.len().into();
            match str::from_utf8(body) {
                Ok(text) => content["text"] = masks.text(text).into(),
                Err(_) => (content["text"], content["encoding"]) = (STANDARD.encode(body).into(), "base64".into()),
            }
        }
        KeptBody::TooLarge(bytes) => {
            content["size"] = (*bytes).into();
            content["comment"] = "The body is cut out, because it was past a limit on size.".into();
        }
        KeptBody::None => {
            content["size"] = exchange.size_bytes.max(1).into();
            content["comment"] = "The body is left out, because it had not ended or Chrome did not keep it.".into();
        }
    }
    content
}
