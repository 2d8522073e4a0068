//! Reads a call's body into steps, so that a bad one is refused before anything has run.

use serde_json::{Map, Value, json};

use super::form::Field;
use crate::api::{Action, from_json};
use crate::error::{Error, Result};
use crate::limits;
use crate::session::Turn;

pub const ACTIONS: [(&str, &str); 7] = [
    ("navigate", "load a URL"),
    ("screenshot", "capture a whole page as a base64 PNG"),
    ("click", "click an element"),
    ("type", "type text into a field"),
    ("extract", "read the text of a page or an element"),
    ("fill-form", "set a form's fields and click its buttons"),
    ("automate", "run a list of actions"),
];
pub const INVALID_BODY: &str = "Invalid request body";

pub struct Plan {
    pub name: &'static str,
    pub url: Option<url::Url>,
    pub steps: Vec<Step>,
    /// What a success answers, before the results are added.
    pub reply: Map<String, Value>,
}

pub enum Step {
    Action(Box<Action>),
    Field(Field),
}

impl Plan {
    pub fn read(body: &Map<String, Value>, turn: &Turn) -> Result<Self> {
        let names = ACTIONS.map(|(name, _)| name);
        let name = names.into_iter().find(|name| body.get("action").is_some_and(|given| given == name));
        let name =
            name.ok_or_else(|| Error::invalid(format!("Invalid action. Must be one of: {}", names.join(", "))))?;
        let given = |key: &str| body.get(key).filter(|value| !value.is_null());
        let word = |key: &str| match given(key) {
            Some(Value::String(word)) => Ok(Some(word.as_str()).filter(|word| !word.is_empty())),
            Some(_) => Err(Error::invalid(INVALID_BODY)),
            None => Ok(None),
        };
        let (url, selector) = (word("url")?, word("selector")?);
        let listed = given("steps").map(|steps| steps.as_array().ok_or_else(|| Error::invalid(INVALID_BODY)));
        let listed = listed.transpose()?.map_or(&[][..], Vec::as_slice);

        let needs = [
            ("url", url.is_none(), &["navigate", "screenshot", "extract", "fill-form"][..]),
            ("selector", selector.is_none(), &["click", "type"]),
            ("text", given("text").is_none(), &["type"]),
            ("steps", listed.is_empty(), &["fill-form", "automate"]),
        ];
        let missing = needs.iter().filter(|(_, is_missing, actions)| *is_missing && actions.contains(&name));
        match missing.map(|(key, ..)| *key).collect::<Vec<_>>()[..] {
            [] => {}
            [key] => return Err(Error::invalid(format!("{key} is required for {name}"))),
            ref keys => return Err(Error::invalid(format!("{} are required for {name}", keys.join(" and ")))),
        }

        let (place, target) = (url.unwrap_or_default(), selector.unwrap_or("body"));
        let one = |flat: Value| action_step(&flat, turn).map(|step| vec![step]);
        let (steps, message) = match name {
            "navigate" => (Vec::new(), format!("Navigated to {place}")),
            "screenshot" => (one(json!({"action": name}))?, format!("Screenshot taken of {place}")),
            "click" => (one(json!({"action": name, "selector": target}))?, format!("Clicked {target}")),
            "type" => (
                one(json!({"action": name, "selector": target, "text": body["text"]}))?,
                format!("Typed text into {target}"),
            ),
            "extract" => {
                (one(json!({"action": "get_text", "selector": target}))?, format!("Extracted content from {place}"))
            }
            "fill-form" => (numbered(listed, |step| form_step(step, turn))?, format!("Form filled on {place}")),
            _ => (
                numbered(listed, |step| action_step(step, turn))?,
                format!("Automation workflow completed with {} steps", listed.len()),
            ),
        };

        let head = [("success", json!(true)), ("action", json!(name)), ("message", json!(message))];
        let echoes = ["url", "selector", "steps"].into_iter().filter_map(|key| Some((key, given(key)?.clone())));
        let default = (name == "extract").then(|| ("selector", json!(target)));
        let reply = head.into_iter().chain(echoes).chain(default).map(|(key, value)| (key.into(), value)).collect();
        limits::check_bytes("url", place.len(), limits::URL_BYTES)?;
        Ok(Self { name, url: url.map(|url| turn.page_url(url)).transpose()?, steps, reply })
    }
}

fn numbered(listed: &[Value], read: impl Fn(&Value) -> Result<Step>) -> Result<Vec<Step>> {
    if listed.len() > limits::BATCH_STEPS {
        return Err(Error::limit(format!("there are {} steps; the limit is {}", listed.len(), limits::BATCH_STEPS)));
    }
    let read = |(step, number)| read(step).map_err(|error| error.about(format!("step {number}")));
    listed.iter().zip(1..).map(read).collect()
}

fn action_step(flat: &Value, turn: &Turn) -> Result<Step> {
    let flat = flat.as_object().ok_or_else(|| Error::invalid("it must be an object"))?;
    let mut action = from_json::action(flat.clone())?;
    turn.check(&mut action)?;
    if let Action::Screenshot(shot) = &mut action {
        shot.full_page |= shot.selector.is_empty() && !flat.contains_key("full_page") && !flat.contains_key("fullPage");
        if shot.format.is_empty() && shot.quality == 0 {
            shot.format = "png".into();
        }
    }
    Ok(Step::Action(Box::new(action)))
}

fn form_step(step: &Value, turn: &Turn) -> Result<Step> {
    let selector = step["selector"].as_str().filter(|selector| !selector.is_empty());
    let selector = selector.ok_or_else(|| Error::required("selector"))?;
    let click = action_step(&json!({"action": "click", "selector": selector}), turn)?;
    match (&step["action"], &step["value"]) {
        (action, _) if action == "click" => Ok(click),
        (_, Value::Null) => Err(Error::invalid("value is required, or \"action\": \"click\"")),
        (_, value) => Field::new(selector, value).map(Step::Field),
    }
}
