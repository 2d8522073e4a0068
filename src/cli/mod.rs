//! The `browserd` command.

mod action_flags;
mod actions;
#[cfg(feature = "mcp")]
mod bridge;
#[cfg(feature = "mcp")]
mod bridge_lines;
mod demo;
mod doctor;
mod flow;
mod init;
mod input;
mod itb;
mod options;
mod output;
mod overview;
mod saving;
mod serve;
mod signals;
mod skill;
mod store;
mod token;
mod watch;
mod xml;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use options::{ChromeArgs, Common};
use tokio::runtime;

use crate::daemon::{Daemon, Remote};

/// Drives a pool of Chrome sessions for programs and LLM agents.
#[derive(Parser)]
#[command(name = "browserd", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Run the daemon, which also serves the dashboard
    #[command(visible_alias = "dashboard")]
    Serve(Box<serve::ServeArgs>),
    /// Run a narrated tour of a built-in site, and print where to watch it
    Demo(demo::DemoArgs),
    /// Check that Chrome starts and renders a page, and say how to mend what does not
    Doctor(ChromeArgs),
    /// Create, list and revoke the tokens of tenants
    Token(token::TokenArgs),
    /// Move a daemon's store to PostgreSQL
    #[command(subcommand)]
    Store(store::Command),
    /// Run flow files from disk
    #[command(subcommand)]
    Flow(flow::Command),
    /// Print a SKILL.md that teaches a coding agent these commands
    Skill {
        /// Write it into this folder instead, such as .claude/skills/browserd
        #[arg(long, value_name = "DIR")]
        install: Option<PathBuf>,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Make the text browser's nine itb_* commands, as links to this program
    LinkItb {
        /// Where to put them [default: beside this program]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
    #[command(flatten)]
    Itb(itb::Command),
}

pub fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    // Called through one of its links, the program's name is the command.
    let link = arguments
        .first()
        .and_then(|program| Path::new(program).file_name())
        .filter(|name| name.as_encoded_bytes().starts_with(b"itb_"));
    if let Some(name) = link.map(OsString::from) {
        arguments.splice(..1, ["browserd".into(), name]);
    }
    // A node starts it for itself, so it is in no help and no completion.
    if arguments.get(1).is_some_and(|name| name == "watchdog") {
        return crate::cluster::watchdog::watch().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let matches = parse(&arguments);
    let (name, given) = matches.subcommand().expect("a command is required");
    let common = Common::from_arg_matches(given).unwrap_or_else(|error| error.exit());
    refuse_unused_addr(name, given);
    let as_json = common.json;
    if name == "serve" && std::process::id() == 1 {
        return init::supervise().unwrap_or_else(|error| output::fail(&error.into(), as_json));
    }
    let result = block_on(["serve", "demo"].contains(&name), async {
        if !Command::has_subcommand(name) {
            return actions::run(name, given, common).await;
        }
        match Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()) {
            Command::Serve(args) => serve::run(*args).await?,
            Command::Demo(args) => demo::run(args, common.addr).await?,
            Command::Flow(command) => {
                let is_named = given.value_source("session") != Some(ValueSource::DefaultValue);
                return Ok(flow::run(command, common.addr, is_named.then_some(common.session), as_json).await?);
            }
            Command::Doctor(args) => doctor::run(args).await?,
            Command::Token(args) => token::run(args, as_json).await?,
            Command::Store(command) => store::run(command, as_json).await?,
            Command::Skill { install } => skill::run(install)?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command(), "browserd", &mut script);
                output::print(&String::from_utf8_lossy(&script));
            }
            Command::LinkItb { folder } => itb::link(folder)?,
            Command::Itb(command) => itb::run(command, &Daemon::Remote(Remote::new(common.addr))).await?,
        }
        Ok(ExitCode::SUCCESS)
    });
    result.unwrap_or_else(|error| output::fail(&error, as_json))
}

#[cfg(feature = "mcp")]
pub fn mcp_main() -> ExitCode {
    drop_empty_variables();
    block_on(false, bridge::run()).map_or_else(|error| output::fail(&error, false), |()| ExitCode::SUCCESS)
}

fn parse(arguments: &[OsString]) -> ArgMatches {
    drop_empty_variables();
    let matches = command().get_matches_from(arguments);
    let (_, given) = matches.subcommand().expect("a command is required");
    let is_typed =
        |flag| given.try_contains_id(flag).is_ok() && given.value_source(flag) == Some(ValueSource::CommandLine);
    // What is typed also wins over another flag's variable.
    let outranked = [("listen", "BROWSERD_PORT"), ("chrome", "BROWSERD_CDP_URL")];
    let Some((_, variable)) =
        outranked.iter().find(|(flag, variable)| is_typed(flag) && std::env::var_os(variable).is_some())
    else {
        return matches;
    };
    // SAFETY: no other thread has been started yet.
    unsafe { std::env::remove_var(variable) };
    parse(arguments)
}

/// Compose and systemd pass on a setting that was left out as an empty variable.
fn drop_empty_variables() {
    for (name, value) in std::env::vars_os() {
        if value.is_empty() && name.as_encoded_bytes().starts_with(b"BROWSERD_") {
            // SAFETY: no other thread has been started yet.
            unsafe { std::env::remove_var(name) };
        }
    }
}

fn command() -> clap::Command {
    overview::with_overview(Cli::command().subcommands(action_flags::commands()))
}

/// `--addr` is global, but these commands call no daemon, and would act on another than the one that was meant.
fn refuse_unused_addr(name: &str, given: &ArgMatches) {
    let instead = match name {
        "serve" => "--listen sets its address",
        "token" => "it works on a --data-dir or a --store",
        "store" => "it works on a --data-dir",
        "doctor" => "it tries this machine's Chrome",
        _ => return,
    };
    if given.value_source("addr") == Some(ValueSource::CommandLine) {
        command().error(ErrorKind::ArgumentConflict, format!("{name} takes no --addr: {instead}")).exit();
    }
}

fn block_on<T>(threaded: bool, work: impl Future<Output = T>) -> T {
    let mut builder =
        if threaded { runtime::Builder::new_multi_thread() } else { runtime::Builder::new_current_thread() };
    // Unoptimised, an action inside a script can need more than the usual 2 MiB.
    if cfg!(debug_assertions) {
        builder.thread_stack_size(8 << 20);
    }
    let runtime = builder.enable_all().build().expect("threads can be started");
    let result = runtime.block_on(work);
    // A read of stdin cannot be cancelled, and would hold up the exit.
    runtime.shutdown_background();
    result
}
