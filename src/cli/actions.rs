//! A command for every RPC, made from the descriptors.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use futures_util::TryStreamExt;
use prost_reflect::Kind;
use serde_json::{Map, Value, json};
use tokio::io::AsyncWriteExt;

use super::options::Common;
use super::output::{note, print};
use super::{input, watch};
use crate::api::help::{self, Parameter, Topic};
use crate::api::proto::{
    CreateSessionRequest, Download, ReadDownloadRequest, SendInputRequest, StopHarResponse, StopRecordingResponse,
    StopTraceResponse,
};
use crate::api::{Action, Reply, from_json, to_json, to_text};
use crate::client::ClientError;
use crate::daemon::{Daemon, Remote};
use crate::error::{Error, Result};
use crate::words::{count, quote};

const POSITIONALS: &str = "ARGUMENTS";
const OUTPUT: &str = "output";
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

pub async fn run(name: &str, given: &ArgMatches, common: Common) -> std::result::Result<ExitCode, ClientError> {
    let topic = help::topics().find(|topic| topic.name == name).expect("each command is made from a topic");
    let mut request = request(&topic, given)?;
    let mut output = given.try_get_one::<PathBuf>(OUTPUT).ok().flatten().cloned();
    if name == "screenshot" {
        name_image(&mut request, &mut output, given.value_source("selector").is_none());
    }
    let remote = Remote::new(common.addr);
    match name {
        "read_download" => {
            let request = ReadDownloadRequest {
                session_id: common.session,
                ..from_json::request("ReadDownloadRequest", request)?
            };
            report_file(
                &save_download(&remote, request, output).await?,
                Map::from_iter([("success".into(), true.into())]),
                common.json,
            );
        }
        "watch_events" | "watch_screen" | "send_input" => {
            request.insert("session_id".into(), common.session.into());
            match name {
                "watch_events" => {
                    watch::events(&remote, &from_json::request("WatchEventsRequest", request)?, common.json).await?
                }
                "watch_screen" => {
                    watch::screen(&remote, &from_json::request("WatchScreenRequest", request)?, common.json).await?
                }
                _ => {
                    remote.unary(from_json::request::<SendInputRequest>("SendInputRequest", request)?).await?;
                    print(if common.json { r#"{"success":true}"# } else { "sent the input" });
                }
            }
        }
        "create_session" => {
            let chosen = given.value_source("session") != Some(ValueSource::DefaultValue);
            let session_id = if chosen { common.session } else { String::new() };
            let session = Daemon::Remote(remote)
                .create(CreateSessionRequest { session_id, ..from_json::request("CreateSessionRequest", request)? })
                .await?;
            print(&if common.json { to_json::session(&session).to_string() } else { session.id });
        }
        "list_sessions" => {
            let listed = Daemon::Remote(remote).list(from_json::request("ListSessionsRequest", request)?).await?;
            if common.json {
                print(&to_json::sessions(&listed).to_string());
            } else {
                listed.sessions.iter().for_each(|session| print(&to_text::session(session)));
                if !listed.next_page_token.is_empty() {
                    note(&format!("there are more: add --page-token {}", listed.next_page_token));
                }
            }
        }
        _ => {
            request.extend([("action".into(), name.into()), ("session_id".into(), common.session.as_str().into())]);
            let daemon = Daemon::Remote(remote);
            let mut action = from_json::action(request)?;
            action.insist_on_png();
            let (reply, _) = daemon.run_making_session(&action, &Default::default()).await?;
            if let (Some((download, rest)), Daemon::Remote(remote)) = (as_download(&reply), &daemon)
                && (output.is_some() || !common.json)
            {
                let saved = save_own_download(remote, common.session, download, output).await?;
                report_file(&saved, to_json::reply(rest.clone()), common.json);
                to_text::reply(rest).said.iter().filter(|_| !common.json).for_each(|said| note(said));
                return Ok(ExitCode::SUCCESS);
            }
            if let (Reply::StopRecording(stopped), Daemon::Remote(remote)) = (&reply, &daemon)
                && (output.is_some() || !common.json)
            {
                save_recording(remote, common.session, stopped.clone(), output, common.json).await?;
                return Ok(ExitCode::SUCCESS);
            }
            return Ok(show(reply, output, common.json)?);
        }
    }
    Ok(ExitCode::SUCCESS)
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
fn request(topic: &Topic, given: &ArgMatches) -> Result<Map<String, Value>> {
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
fn name_image(request: &mut Map<String, Value>, output: &mut Option<PathBuf>, by_position: bool) {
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

fn show(mut reply: Reply, output: Option<PathBuf>, as_json: bool) -> Result<ExitCode> {
    let failed = matches!(&reply, Reply::Batch(batch) if batch.failure.is_some());
    let wants_file = output.is_some() || !as_json;
    let file = match &mut reply {
        Reply::Screenshot(shot) if wants_file => {
            Some((shot.mime_type.replace("image/", "screenshot."), std::mem::take(&mut shot.image)))
        }
        Reply::Pdf(document) if wants_file => Some(("page.pdf".into(), std::mem::take(&mut document.pdf))),
        Reply::ExportState(exported) if output.is_some() => {
            Some((String::new(), std::mem::take(&mut exported.content).into()))
        }
        _ => None,
    };
    let wrote_file = file.is_some();
    if let Some((name, bytes)) = file {
        let path = output.unwrap_or_else(|| name.into());
        // An exported state is a login.
        let mode = if matches!(reply, Reply::ExportState(_)) { 0o600 } else { 0o666 };
        let file = std::fs::File::options().write(true).create(true).truncate(true).mode(mode).open(&path);
        file.and_then(|mut file| file.write_all(&bytes)).map_err(|error| unwritable(&path, &error))?;
        report_file(&(path, bytes.len()), to_json::reply(reply.clone()), as_json);
    } else if as_json {
        print(&json!(to_json::reply(reply.clone())).to_string());
    }
    if !as_json {
        let text = to_text::reply(reply);
        // What was read is the output, and what is said of it must not get into a pipe.
        text.said.iter().for_each(|said| if text.page.is_empty() && !failed { print(said) } else { note(said) });
        text.page.iter().filter(|page| !page.is_empty() || !wrote_file).for_each(|page| print(page));
        text.more.inspect(|more| note(more));
    }
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The download that holds a reply's file, and the reply without the file.
fn as_download(reply: &Reply) -> Option<(Download, Reply)> {
    match reply {
        Reply::StopHar(stopped) => {
            Some((stopped.download.clone()?, StopHarResponse { har: String::new(), ..stopped.clone() }.into()))
        }
        Reply::StopTrace(stopped) => {
            Some((stopped.download.clone()?, StopTraceResponse { trace: Vec::new(), ..stopped.clone() }.into()))
        }
        _ => None,
    }
}

/// Writes the video, and its subtitles beside it if it has any.
async fn save_recording(
    remote: &Remote,
    session_id: String,
    stopped: StopRecordingResponse,
    output: Option<PathBuf>,
    as_json: bool,
) -> std::result::Result<(), ClientError> {
    let saved = save_own_download(remote, session_id, stopped.download.clone().unwrap_or_default(), output).await?;
    let subtitles = saved.0.with_extension("vtt");
    let has_subtitles = stopped.webvtt.contains("-->") && subtitles != saved.0;
    if has_subtitles {
        std::fs::write(&subtitles, &stopped.webvtt).map_err(|error| unwritable(&subtitles, &error))?;
    }
    report_file(&saved, to_json::reply(StopRecordingResponse { video: Vec::new(), ..stopped.clone() }.into()), as_json);
    if !as_json {
        if has_subtitles {
            report_file(&(subtitles, stopped.webvtt.len()), Map::new(), false);
        }
        to_text::reply(stopped.into()).said.iter().for_each(|said| note(said));
    }
    Ok(())
}

/// Saves a file that the daemon has made, and so has named.
async fn save_own_download(
    remote: &Remote,
    session_id: String,
    Download { id, name, .. }: Download,
    output: Option<PathBuf>,
) -> std::result::Result<(PathBuf, usize), ClientError> {
    let request = ReadDownloadRequest { session_id, download_id: id.clone(), options: None };
    let saved = save_download(remote, request, output.or(Some(name.into()))).await;
    saved.inspect_err(|_| note(&format!("the file is kept; `browserd read_download {id}` fetches it")))
}

pub async fn save_download(
    remote: &Remote,
    request: ReadDownloadRequest,
    output: Option<PathBuf>,
) -> std::result::Result<(PathBuf, usize), ClientError> {
    let request = &request;
    let mut pieces = std::pin::pin!(remote.call(|client| async move { client.stream(request.clone()).await }).await?);
    let download = pieces.try_next().await?.and_then(|piece| piece.download).unwrap_or_default();
    // The site chose this name, so it replaces nothing and hides nowhere.
    let mut file = tokio::fs::File::options();
    file.write(true).create(true).truncate(true).create_new(output.is_none());
    let path = output.unwrap_or_else(|| download.name.trim_start_matches('.').into());
    let mut file = file.open(&path).await.map_err(|error| unwritable(&path, &error))?;
    while let Some(piece) = pieces.try_next().await? {
        file.write_all(&piece.data).await.map_err(|error| unwritable(&path, &error))?;
    }
    file.flush().await.map_err(|error| unwritable(&path, &error))?;
    Ok((path, download.size_bytes as usize))
}

fn report_file((path, bytes): &(PathBuf, usize), mut reply: Map<String, Value>, as_json: bool) {
    reply.insert("path".into(), path.to_string_lossy().into());
    print(&if as_json {
        json!(reply).to_string()
    } else {
        format!("wrote {} ({})", path.display(), count(*bytes, "byte"))
    });
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::invalid(format!("cannot write {}: {error}. Name another file with --output", path.display()))
}
