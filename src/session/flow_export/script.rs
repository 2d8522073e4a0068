//! Writes a journal as a flow.

use std::collections::BTreeSet;

use serde_json::Value;

use super::literal::{Literals, object, string};
use super::{Entry, Journal, NAVIGATION, Step, free_text};
use crate::api::proto::ExportFlowResponse;
use crate::api::{Action, to_json};
use crate::secrets::Redactor;
use crate::words::count;

const TABS: &str = "agent.interact({action: \"list_tabs\"}).tabs";
/// `agent.wait` could take any other selector for an expression.
const PLAIN_LOCATORS: &[&str] = &["text=", "role=", "label=", "placeholder=", "testid=", "#"];

struct Writer<'a> {
    literals: Literals<'a>,
    lines: Vec<String>,
    notes: Vec<String>,
    /// Tabs have other ids in another session, so each that a step names gets a variable.
    undeclared_tabs: BTreeSet<u32>,
    /// So have routes. These are those that the flow has added so far.
    routes: BTreeSet<String>,
}

impl Journal {
    pub fn export(&self, redactor: Option<&Redactor>, secret_names: &[String]) -> ExportFlowResponse {
        let steps: Vec<&Step> = self.entries.iter().filter_map(Entry::step).collect();
        let query_password = if self.passwords.len() == 1 { "password" } else { "url_password" };
        let mut writer = Writer {
            literals: Literals {
                redactor,
                secret_names,
                query_password,
                arguments: Vec::new(),
                logins: Vec::new(),
                is_sent: false,
            },
            lines: Vec::new(),
            notes: Vec::new(),
            routes: BTreeSet::new(),
            undeclared_tabs: steps.iter().map(|step| step.action.options().tab_id).filter(|id| *id != 0).collect(),
        };
        if let Some(first) = steps.first() {
            let on_page = steps.iter().map(|step| step.action.description()).find(|step| step.needs_page);
            if on_page.is_some_and(|step| !step.opens_page) {
                writer.note("It starts on a page that was open already.");
            }
            writer.declare_tab(first.tab.max(1), &format!("{TABS}.find(tab => tab.active).tab_id"));
        }
        for (index, entry) in self.entries.iter().enumerate() {
            match entry {
                Entry::Gap(what) => writer.note(what),
                Entry::Step(step) => writer.step(step, self.entries.get(index + 1).and_then(Entry::step)),
            }
        }
        if self.is_full() {
            let left_out = count(self.left_out as usize, "more step");
            writer.note(&format!("The journal was full here, and the flow lacks {left_out}."));
        }
        let Writer { literals: Literals { arguments, .. }, mut lines, notes, .. } = writer;
        if !arguments.is_empty() {
            let names: Vec<_> = arguments.iter().map(|name| string(name)).collect();
            let check = [
                format!("for (const name of [{}]) {{", names.join(", ")),
                "  if (args?.[name] === undefined) throw new Error(`this flow needs the argument ${name}`);".into(),
                "}".into(),
            ];
            lines.splice(..0, check);
        }
        let body: String = lines.iter().map(|line| format!("  {line}\n")).collect();
        ExportFlowResponse {
            js: format!("function(args) {{\n{body}}}\n"),
            arguments,
            step_count: steps.len() as u32,
            truncated: self.is_full(),
            notes,
            ..Default::default()
        }
    }
}

impl Entry {
    pub(super) fn step(&self) -> Option<&Step> {
        if let Self::Step(step) = self { Some(step) } else { None }
    }
}

impl Writer<'_> {
    /// The text is ours, and never a user's or a page's.
    fn note(&mut self, text: &str) {
        self.lines.push(format!("// {text}"));
        if !self.notes.iter().any(|known| known == text) {
            self.notes.push(text.into());
        }
    }

    fn declare_tab(&mut self, id: u32, expression: &str) -> bool {
        let is_new = self.undeclared_tabs.remove(&id);
        self.lines.extend(is_new.then(|| format!("const tab{id} = {expression};")));
        is_new
    }

    fn step(&mut self, step: &Step, next: Option<&Step>) {
        let mut action = step.action.clone();
        let name = action.name();
        if matches!(&action, Action::RemoveRoute(route) if !route.route_id.is_empty() && !self.routes.contains(&route.route_id))
        {
            return;
        }
        if matches!(action, Action::SetCookies(_)) {
            self.note("The values of these cookies are in the flow, unless they are secrets of the session.");
        }
        // Whoever explored took their time, and a replay would leave the page before its requests are done.
        action.options_mut().settle |= step.action.description().submits
            && !step.loaded_page
            && next.is_some_and(|next| next.action.description().leaves_page);
        let tab_id = action.options().tab_id;
        if self.undeclared_tabs.contains(&tab_id) {
            self.note("No step was seen to open this tab, so the newest one is taken for it.");
            self.declare_tab(tab_id, &format!("Math.max(...{TABS}.map(tab => tab.tab_id))"));
        }
        step.caveat.inspect(|caveat| self.note(caveat));

        let mut argument = step.argument.clone();
        // A secret joined into a script would be code.
        if let Some(("script", script)) = free_text(&mut action).filter(|(_, text)| self.literals.has_secret(text)) {
            script.clear();
            argument = Some(format!("script_at_{}", self.lines.len() + 1));
        }
        self.literals.is_sent = matches!(action, Action::SendRequest(_));
        let mut fields = Vec::new();
        for (key, value) in to_json::fields_set(&action) {
            let written = match key.as_str() {
                "tab_id" => format!("tab{tab_id}"),
                "route_id" => format!("route_{}", value.as_str().unwrap_or_default()),
                "files" => self.files(&value, step),
                _ => self.literals.value(&key, &value),
            };
            fields.push((key, written));
        }
        if let Some((argument, (field, ending))) = argument.zip(free_text(&mut action)) {
            if field == "script" {
                self.note("This script held a password or a secret, so the whole of it is an argument.");
            }
            let ending = if ending.is_empty() { String::new() } else { format!(" + {}", string(ending)) };
            let written = self.literals.argument(&argument) + &ending;
            match fields.iter_mut().find(|(key, _)| key == field) {
                Some((_, value)) => *value = written,
                None => fields.push((field.into(), written)),
            }
        }

        let record = step.record.as_ref().and_then(|record| self.literals.record(record));
        let record = record.map(|record| format!(", {record}")).unwrap_or_default();
        let interact =
            format!("agent.interact({}{record})", object(&[&[("action".into(), string(name))], &fields[..]].concat()));
        if let Some(id) = &step.route_id {
            self.routes.insert(id.clone());
            return self.lines.push(format!("const route_{id} = {interact}.route_id;"));
        }
        let id = if matches!(action, Action::NewTab(_)) { "tab_id" } else { "receipt.new_tab.tab_id" };
        if !step.opened_tab.is_some_and(|opened| self.declare_tab(opened, &format!("{interact}.{id}"))) {
            self.lines.push(short_form(&action, &fields, &record).unwrap_or(interact) + ";");
        }
    }

    fn files(&mut self, files: &Value, step: &Step) -> String {
        let mut written = Vec::new();
        for (index, file) in files.as_array().into_iter().flatten().enumerate() {
            let given = file.as_object().into_iter().flatten();
            let mut fields: Vec<_> = given.map(|(key, value)| (key.clone(), self.literals.value(key, value))).collect();
            if let Some((_, name)) = step.file_arguments.iter().find(|(large, _)| *large == index) {
                self.note("A file was too large to keep, so its bytes are an argument, in base64.");
                fields.push(("data".into(), self.literals.argument(name)));
            }
            written.push(object(&fields));
        }
        format!("[{}]", written.join(", "))
    }
}

/// The agent's own word for a step, if it has one that says all of it.
fn short_form(action: &Action, fields: &[(String, String)], record: &str) -> Option<String> {
    use Action::*;
    let mut fields: Vec<_> = fields.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    // `agent.act` settles after these unasked.
    fields.retain(|(key, _)| *key != "settle" || !matches!(action, Click(_) | Select(_) | KeyPress(_)));
    let act = |locator: &str, verb: &str, value: Option<&str>| {
        let value = value.or((!record.is_empty()).then_some("null")).map(|value| format!(", {value}"));
        format!("agent.act({locator}, \"{verb}\"{}{record})", value.unwrap_or_default())
    };
    let is_plain =
        matches!(action, WaitFor(wait) if PLAIN_LOCATORS.iter().any(|start| wait.selector.starts_with(start)));
    Some(match (action, &fields[..]) {
        (Navigate(_), [("url", url)]) => format!("agent.go({url}{record})"),
        (ExecuteJs(_), [("script", script)]) if record.is_empty() => format!("agent.eval({script})"),
        (WaitFor(_), [("selector", locator)]) if is_plain => format!("agent.wait({locator})"),
        (WaitFor(_), [("selector", locator), ("timeout_ms", ms)]) if is_plain => format!("agent.wait({locator}, {ms})"),
        (WaitFor(_), [("script", word), ..]) if *word == string(NAVIGATION) => format!("agent.wait({word})"),
        (Click(_) | Hover(_) | Focus(_) | Check(_), [("selector", locator)]) => act(locator, action.name(), None),
        (Check(_), [("selector", locator), ("checked", checked)]) => {
            act(locator, if *checked == "true" { "check" } else { "uncheck" }, None)
        }
        (Fill(_), [("selector", locator)] | [("selector", locator), ("text", "\"\"")]) => act(locator, "clear", None),
        (Fill(_), [("selector", locator), ("text", text)]) => act(locator, "input", Some(text)),
        (Select(_), [("selector", locator), ("value", value)]) => act(locator, "select", Some(value)),
        (KeyPress(_), [("selector", locator), ("text", key)]) => act(locator, "press", Some(key)),
        _ => return None,
    })
}
