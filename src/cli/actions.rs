//! Runs the command of an RPC, and shows its reply.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;
use clap::parser::ValueSource;
use serde_json::{Map, json};

use super::action_flags::{OUTPUT, name_image, request};
use super::options::Common;
use super::output::{note, print};
use super::saving::{as_download, report_file, save_download, save_own_download, save_recording, unwritable};
use super::watch;
use crate::api::proto::{CreateSessionRequest, ReadDownloadRequest, SendInputRequest};
use crate::api::{Reply, from_json, help, to_json, to_text};
use crate::client::ClientError;
use crate::daemon::{Daemon, Remote};
use crate::error::Result;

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
