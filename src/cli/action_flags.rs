//! The flags and arguments of each RPC's command, made from the descriptors, and the request that they give.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use prost_reflect::Kind;
use serde_json::{Map, Value};

use super::input;
use crate::api::Action;
use crate::api::help::{self, Parameter, Topic};
use crate::error::{Error, Result};
use crate::words::quote;

const POSITIONALS: &str = "ARGUMENTS";
pub const OUTPUT: &str = "output";
/// The field `json`, whose own name the flag for the output has.
const JSON_BODY: &str = "json_body";
/// These fields are given as paths.
const FILE_FIELDS: &[&str] = &["content", "har"];
/// These are given as they stand, as `@FILE`, or as `-` for stdin.
const LONG_FIELDS: &[&str] = &["html", "body", "header_html", "footer_html", "init_scripts"];
const IMAGE_ENDINGS: &[&str] = &["png", "jpg", "jpeg", "webp"];

pub fn commands() -> Vec<Command> {
    let options: Vec<_> =
        help::options().iter().map(|option| flag(option).help_heading("Options of every action")).collect();
    help::topics().map(|topic| command(&topic).args(options.iter().filter(|_| topic.takes_options()))).collect()
}

fn command(topic: &Topic) -> Command {
    let parameters = topic.parameters();
    let mut command =
        Command::new(topic.name.clone()).about(topic.summary().to_owned()).long_about(topic.comment.clone());
    command = command
        .args(parameters.iter().map(flag))
        .aliases(topic.name.contains('_').then(|| topic.name.replace('_', "-")));
    let positionals: Vec<_> = parameters.iter().filter(|parameter| parameter.is_positional()).collect();
    if !positionals.is_empty() {
        let word = |parameter: &&Parameter| {
            let (name, more) = (parameter.name().to_uppercase(), if parameter.field.is_list() { "..." } else { "" });
            if parameter.is_required() { format!("<{name}>{more}") } else { format!("[{name}]{more}") }
        };
        let usage = positionals.iter().map(word).collect::<Vec<_>>().join(" ");
        command = command.override_usage(format!("browserd {} [OPTIONS] {usage}", topic.name));
        command = command.arg(
            Arg::new(POSITIONALS)
                .num_args(0..)
                .action(ArgAction::Append)
                .allow_negative_numbers(true)
                .help(format!("{usage}, as described below")),
        );
    }
    let action = Action::decode(&topic.name, &[][..]).and_then(Result::ok);
    if action.map_or(topic.name == "read_download", |action| action.description().gives_file) {
        command = command.arg(
            Arg::new(OUTPUT)
                .short('o')
                .long(OUTPUT)
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf))
                .help("Where to write the file"),
        );
    }
    command
}

fn flag(parameter: &Parameter) -> Arg {
    let name = flag_name(parameter).to_owned();
    let flag = Arg::new(name.clone())
        .long(name.replace('_', "-"))
        .aliases(name.contains('_').then_some(name))
        .help(parameter.comment.clone());
    let flag = flag.action(if parameter.field.is_list() { ArgAction::Append } else { ArgAction::Set });
    match (parameter.field.kind(), parameter.message()) {
        (Kind::Bool, _) => flag.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("BOOL"),
        (_, Some(message)) if message.name() == "File" => flag.value_name("PATH"),
        (Kind::Message(_), _) => flag.value_name("JSON").help(format!(
            "{} As JSON, @FILE or - for stdin: {}",
            parameter.comment,
            parameter.shape()
        )),
        _ if FILE_FIELDS.contains(&parameter.name()) => {
            flag.value_name("PATH").help(format!("{} Give its path, or - for stdin.", parameter.comment))
        }
        _ if LONG_FIELDS.contains(&parameter.name()) => flag
            .value_name("TEXT")
            .allow_hyphen_values(true)
            .help(format!("{} Or @FILE, or - for stdin.", parameter.comment)),
        (Kind::Bytes, _) => flag.value_name("BASE64"),
        (Kind::String, _) => flag.value_name("TEXT").allow_hyphen_values(true),
        _ => flag.value_name("N").allow_negative_numbers(true),
    }
}

fn flag_name(parameter: &Parameter) -> &str {
    if parameter.name() == "json" { JSON_BODY } else { parameter.name() }
}

/// The request as flat JSON.
pub fn request(topic: &Topic, given: &ArgMatches) -> Result<Map<String, Value>> {
    let words = |id: &str| -> Vec<&String> { given.try_get_many(id).ok().flatten().into_iter().flatten().collect() };
    let parameters: Vec<_> = topic.parameters().into_iter().chain(help::options()).collect();
    let mut positionals = words(POSITIONALS).into_iter();
    let is_open = |parameter: &&Parameter| parameter.is_positional() && words(parameter.name()).is_empty();
    // The required ones are served first, so that `key_press Enter` needs no selector.
    let mut spare = positionals
        .len()
        .saturating_sub(parameters.iter().filter(is_open).filter(|parameter| parameter.is_required()).count());
    let mut request = Map::new();
    for parameter in &parameters {
        let mut words = words(flag_name(parameter));
        if is_open(&parameter) && (parameter.is_required() || spare > 0) {
            spare -= usize::from(!parameter.is_required());
            words.extend(positionals.by_ref().take(if parameter.field.is_list() { usize::MAX } else { 1 }));
        }
        let values = words.into_iter().map(|word| match parameter.message() {
            Some(message) if message.name() == "File" && !word.starts_with('{') => input::upload(word),
            Some(_) if parameter.name() == "json" => {
                input::json_value(word).map_err(|error| error.about("--json-body"))
            }
            Some(message) if message.name() == "Value" => {
                Ok(serde_json::from_str(word).unwrap_or(word.as_str().into()))
            }
            Some(_) => input::json(word).map_err(|error| error.about(parameter.name())),
            None if parameter.field.is_map() => input::json(word).map_err(|error| error.about(parameter.name())),
            None if FILE_FIELDS.contains(&parameter.name()) => input::text_file(word).map(Value::from),
            None if LONG_FIELDS.contains(&parameter.name()) && (word == "-" || word.starts_with('@')) => {
                input::text_file(word).map(|text| text.trim_start_matches('\u{feff}').into())
            }
            None => Ok(word.as_str().into()),
        });
        let mut values = values.collect::<Result<Vec<_>>>()?;
        if !values.is_empty() {
            request.insert(parameter.name().into(), if values.len() == 1 { values.remove(0) } else { values.into() });
        }
    }
    match positionals.next() {
        Some(extra) => Err(Error::invalid(format!(
            "{} is one argument too many for {}. Put text with spaces in quotes{}",
            quote(extra),
            topic.name,
            if given.try_contains_id(OUTPUT).is_ok() { ", and name the file to write with -o" } else { "" }
        ))),
        None => Ok(request),
    }
}

/// `browserd screenshot shot.jpg` means a file and a format, and not a selector.
pub fn name_image(request: &mut Map<String, Value>, output: &mut Option<PathBuf>, by_position: bool) {
    let ending = |path: &Path| {
        Some(path.extension()?.to_str()?.to_lowercase()).filter(|ending| IMAGE_ENDINGS.contains(&ending.as_str()))
    };
    if output.is_none() && by_position {
        *output =
            request.get("selector").and_then(Value::as_str).map(PathBuf::from).filter(|path| ending(path).is_some());
        request.retain(|key, _| key != "selector" || output.is_none());
    }
    if let Some(format) = output.as_deref().and_then(ending) {
        request.entry("format").or_insert(format.into());
    }
}
