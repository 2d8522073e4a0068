//! The `browserd` command.

mod doctor;
mod serve;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{Args, Parser, Subcommand};

use crate::chrome::{Launch, Source, find_chrome};
use crate::error::{Error, Result};

/// Drives a pool of Chrome sessions for programs and LLM agents.
#[derive(Parser)]
#[command(name = "browserd", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the daemon
    #[command(visible_alias = "dashboard")]
    Serve(serve::ServeArgs),
    /// Check that Chrome starts and renders a page, and say how to mend what does not
    Doctor(ChromeArgs),
}

#[derive(Args)]
struct ChromeArgs {
    /// The Chrome to start [default: found on PATH, a headless shell first]
    #[arg(long, env = "BROWSERD_CHROME", value_name = "PATH")]
    chrome: Option<PathBuf>,
    /// One more argument for Chrome, as --chrome-arg=--lang=de. Repeatable; in the variable, one a line
    #[arg(long, env = "BROWSERD_CHROME_ARG", value_name = "ARG", allow_hyphen_values = true, value_delimiter = '\n')]
    chrome_arg: Vec<String>,
    /// Show Chrome's windows
    #[arg(long, env = "BROWSERD_HEADED", value_parser = BoolishValueParser::new())]
    headed: bool,
    /// Attach to a running Chrome, such as http://localhost:9222. It is never killed
    #[arg(long, env = "BROWSERD_CDP_URL", value_name = "URL")]
    cdp_url: Option<String>,
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let runtime = tokio::runtime::Runtime::new().expect("threads can be started");
    let result = runtime.block_on(async {
        match command {
            Command::Serve(args) => serve::run(args).await,
            Command::Doctor(args) => doctor::run(args).await,
        }
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("browserd: {error}");
            ExitCode::FAILURE
        }
    }
}

impl ChromeArgs {
    fn source(self) -> Result<Source> {
        let Some(typed) = self.cdp_url else {
            let program = find_chrome(self.chrome.as_deref(), self.headed)?;
            return Ok(Source::Launch(Launch { program, extra_args: self.chrome_arg, headed: self.headed }));
        };
        let url = url::Url::parse(&if typed.contains("://") { typed } else { format!("http://{typed}") });
        let url = url.ok().filter(|url| ["http", "ws"].contains(&url.scheme()));
        url.map(Source::Attach)
            .ok_or_else(|| Error::invalid("--cdp-url must be an http or ws URL, such as http://localhost:9222"))
    }
}
