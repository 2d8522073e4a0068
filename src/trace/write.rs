//! Writes a trace in version 8 of Playwright's format. The format has no specification, but the viewer upgrades old versions.

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Result, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use prost::Message;
use prost_types::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::snapshots::Packed;
use super::{Entry, Trace, TracedAction};
use crate::api::proto::ConsoleMessage;
use crate::api::to_json;
use crate::exchange::{Exchange, KeptBody, Masks};
use crate::har;
use crate::words::count;

const VERSION: u32 = 8;
/// The viewer takes a time of zero for none.
const START_MS: f64 = 1000.0;
/// The viewer draws a snapshot with these.
const DRAWN_TYPES: [&str; 3] = ["stylesheet", "image", "font"];

pub struct Written {
    pub zip: Vec<u8>,
    pub action_count: usize,
    /// What it lacks, if anything.
    pub gaps: String,
}

struct Writer {
    zip: ZipWriter<Cursor<Vec<u8>>>,
    masks: Masks,
    began: SystemTime,
    resources: HashSet<String>,
}

pub fn call_id(action: u32) -> String {
    format!("call@{action}")
}

fn page_id(tab_id: u32) -> String {
    format!("page@{tab_id}")
}

impl Trace {
    /// All text is masked only now, since a page may show a password before it is typed.
    pub fn write(&self, masks: Masks) -> Result<Written> {
        let exchanges = self.requests.exchanges();
        let (zip, resources) = (ZipWriter::new(Cursor::default()), HashSet::new());
        let mut writer = Writer { zip, masks: masks.knowing(&exchanges), began: self.began, resources };
        let mut frames = Vec::new();
        for picture in &self.film.pictures {
            let time = time_of(picture.time);
            frames.push(json!({
                "type": "screencast-frame", "pageId": page_id(picture.tab_id),
                "sha1": writer.resource(&picture.image, "image/jpeg")?,
                "width": picture.viewport_width, "height": picture.viewport_height,
                "timestamp": writer.time(time), "frameSwapWallTime": wall_time(time),
            }));
        }
        writer.requests(exchanges)?;

        writer.start("trace.trace")?;
        let viewport = json!({"width": self.viewport.width, "height": self.viewport.height});
        writer.line(json!({
            "version": VERSION, "type": "context-options", "origin": "library", "browserName": "chromium",
            "platform": std::env::consts::OS, "sdkLanguage": "javascript", "contextId": "browser-context@1",
            "wallTime": wall_time(self.began), "monotonicTime": START_MS,
            "options": {"viewport": viewport, "deviceScaleFactor": 1, "isMobile": self.viewport.mobile()},
        }))?;
        frames.into_iter().try_for_each(|frame| writer.line(frame))?;
        self.older.iter().chain(&self.newer.entries).try_for_each(|entry| writer.action(entry))?;
        self.console.iter().try_for_each(|message| writer.console(message))?;

        let dropped = [(self.dropped_actions, "early action"), (self.dropped_lines, "early console line")];
        let dropped = dropped.into_iter().filter(|(number, _)| *number > 0);
        let gaps = dropped.map(|(number, what)| format!("it had no room for {}", count(number, what)));
        Ok(Written {
            zip: writer.zip.finish()?.into_inner(),
            action_count: self.older.len() + self.newer.entries.len(),
            gaps: gaps.chain(self.requests.gap()).collect::<Vec<_>>().join("; "),
        })
    }
}

impl Writer {
    fn start(&mut self, name: &str) -> Result<()> {
        let is_compressed = [".jpeg", ".png", ".webp", ".woff2"].iter().any(|ending| name.ends_with(ending));
        let method = if is_compressed { CompressionMethod::Stored } else { CompressionMethod::Deflated };
        Ok(self.zip.start_file(name, SimpleFileOptions::default().compression_method(method))?)
    }

    fn line(&mut self, line: Value) -> Result<()> {
        self.zip.write_all(format!("{line}\n").as_bytes())
    }

    /// Returns its name.
    fn resource(&mut self, content: &[u8], mime_type: &str) -> Result<String> {
        let hash: String = Sha256::digest(content)[..20].iter().map(|byte| format!("{byte:02x}")).collect();
        let subtype =
            mime_type.rsplit(['/', '+']).next().filter(|_| mime_guess::get_mime_extensions_str(mime_type).is_some());
        let name = format!("{hash}.{}", subtype.unwrap_or("dat"));
        if self.resources.insert(name.clone()) {
            self.start(&format!("resources/{name}"))?;
            self.zip.write_all(content)?;
        }
        Ok(name)
    }

    fn time(&self, time: SystemTime) -> f64 {
        START_MS + time.duration_since(self.began).unwrap_or_default().as_secs_f64() * 1000.0
    }

    fn masked(&self, mut value: Value) -> Value {
        match &mut value {
            Value::String(text) => *text = self.masks.sent_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| *item = self.masked(item.take())),
            Value::Object(fields) => fields.values_mut().for_each(|item| *item = self.masked(item.take())),
            _ => {}
        }
        value
    }

    fn requests(&mut self, exchanges: Vec<Exchange>) -> Result<()> {
        let (mut lines, mut drawn) = (Vec::new(), HashMap::<String, String>::new());
        for exchange in exchanges {
            let mut entry = self.masked(har::entry_without_content(&exchange, &self.masks));
            let mut content =
                json!({"size": exchange.size_bytes, "mimeType": self.masks.sent_text(&exchange.mime_type)});
            let mut file = self.body(&exchange)?;
            if DRAWN_TYPES.contains(&exchange.r#type.as_str()) {
                // Chrome may not give a body that came from its cache, and the viewer looks only at the latest request.
                file = file.or_else(|| drawn.get(&exchange.url).cloned());
                drawn.extend(file.clone().map(|file| (exchange.url.clone(), file)));
            }
            if let Some(file) = file {
                content["_sha1"] = file.into();
            }
            entry["response"]["content"] = content;
            entry["pageref"] = page_id(exchange.tab_id).into();
            entry["_monotonicTime"] = self.time(exchange.started_at()).into();
            if exchange.status == 0 {
                entry["response"]["_failureText"] = entry["response"]["_error"].clone();
            }
            lines.push(json!({"type": "resource-snapshot", "snapshot": entry}));
        }
        self.start("trace.network")?;
        lines.into_iter().try_for_each(|line| self.line(line))
    }

    /// Other bytes than those of text, pictures and fonts are left out, because a secret could not be found in them.
    fn body(&mut self, exchange: &Exchange) -> Result<Option<String>> {
        let KeptBody::Whole(body) = &exchange.body else { return Ok(None) };
        match str::from_utf8(body) {
            Ok(text) => self.resource(self.masks.sent_text(text).as_bytes(), &exchange.mime_type).map(Some),
            Err(_) if ["image", "font"].contains(&&*exchange.r#type) => {
                self.resource(body, &exchange.mime_type).map(Some)
            }
            Err(_) => Ok(None),
        }
    }

    fn action(&mut self, Entry { action, snapshots }: &Entry) -> Result<()> {
        let TracedAction { title, parameters, began, ended, outcome } = action;
        let (id, page) = (call_id(outcome.started_sequence), page_id(outcome.tab_id));
        let names = ["before", "after"].map(|phase| format!("{phase}@{id}"));
        let name_of = |phase: usize| Some(&names[phase]).filter(|_| !snapshots[phase].is_empty());
        let parent = (outcome.parent_sequence > 0).then(|| call_id(outcome.parent_sequence));
        self.line(without_nulls(json!({
            "type": "before", "callId": id, "parentId": parent, "startTime": self.time(*began), "pageId": page,
            "class": "browserd", "method": outcome.action_name, "title": self.masks.sent_text(title),
            "params": self.masked(parameters.clone()), "beforeSnapshot": name_of(0),
        })))?;
        let (text, time) = (self.masks.sent_text(&outcome.text), self.time(*ended));
        self.line(json!({"type": "log", "callId": id, "time": time, "message": text}))?;
        let reason = &outcome.failure_reason;
        let error = (!reason.is_empty()).then(|| json!({"name": reason, "message": format!("{reason}: {text}")}));
        let receipt = outcome.receipt.as_ref().map(|receipt| to_json::message("Receipt", &receipt.encode_to_vec()));
        let result = receipt.map(|receipt| self.masked(without_defaults(receipt.into())));
        self.line(without_nulls(json!({
            "type": "after", "callId": id, "endTime": time, "error": error, "result": result, "afterSnapshot": name_of(1),
        })))?;
        for (name, frames) in names.iter().zip(snapshots) {
            frames.iter().try_for_each(|frame| self.snapshot(frame, name, &id, &page))?;
        }
        Ok(())
    }

    fn snapshot(&mut self, frame: &Packed, name: &str, call_id: &str, page: &str) -> Result<()> {
        let head = json!({
            "snapshotName": name, "callId": call_id, "pageId": page, "frameId": frame.frame_id, "isMainFrame": frame.is_main,
            "frameUrl": self.masks.sent_text(&frame.url), "doctype": self.masks.sent_text(&frame.doctype),
            "viewport": {"width": frame.viewport.0, "height": frame.viewport.1}, "resourceOverrides": [],
            "timestamp": self.time(frame.time), "wallTime": wall_time(frame.time), "collectionTime": 0,
        });
        let html = frame.html(|text| self.masks.sent_text(text));
        let fields = &head.to_string()[1..];
        self.zip
            .write_all(format!("{{\"type\":\"frame-snapshot\",\"snapshot\":{{\"html\":{html},{fields}}}\n").as_bytes())
    }

    fn console(&mut self, message: &ConsoleMessage) -> Result<()> {
        let (url, line) = message.source.rsplit_once(':').unwrap_or_default();
        let line = line.parse::<u32>().unwrap_or(1).saturating_sub(1);
        self.line(json!({
            "type": "console", "pageId": page_id(message.tab_id), "time": self.time(time_of(message.time)),
            "messageType": message.level, "text": self.masks.sent_text(&message.text),
            "location": {"url": self.masks.sent_text(url), "lineNumber": line, "columnNumber": 0},
        }))
    }
}

fn time_of(time: Option<Timestamp>) -> SystemTime {
    time.and_then(|time| time.try_into().ok()).unwrap_or(UNIX_EPOCH)
}

fn wall_time(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

fn without_defaults(mut object: Value) -> Value {
    let defaults = [json!(""), json!(0), json!(false), json!([])];
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !defaults.contains(value)));
    object
}
