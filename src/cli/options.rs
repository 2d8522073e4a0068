//! The flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::BoolishValueParser;

use crate::chrome::{Launch, Source, find_chrome};
use crate::error::{Error, Result};

#[derive(Args)]
#[command(next_help_heading = "Client options")]
pub struct Common {
    /// The daemon, as host:port or a URL [default: this machine's, started if none answers]
    #[arg(long, global = true, env = "BROWSERD_ADDR", value_name = "ADDR")]
    pub addr: Option<String>,
    /// The session to act on, made on first use
    #[arg(long, global = true, env = "BROWSERD_SESSION", value_name = "ID", default_value = "default")]
    pub session: String,
    /// Print the reply as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Args)]
pub struct ChromeArgs {
    /// The Chrome to start [default: found on PATH, a headless shell first]
    #[arg(long, env = "BROWSERD_CHROME", value_name = "PATH")]
    pub chrome: Option<PathBuf>,
    /// One more argument for Chrome, as --chrome-arg=--lang=de. Repeatable; in the variable, one a line
    #[arg(long, env = "BROWSERD_CHROME_ARG", value_name = "ARG", allow_hyphen_values = true, value_delimiter = '\n')]
    pub chrome_arg: Vec<String>,
    /// Show Chrome's windows
    #[arg(long, env = "BROWSERD_HEADED", value_parser = BoolishValueParser::new())]
    pub headed: bool,
    /// Attach to a running Chrome, such as http://localhost:9222. It is never killed
    #[arg(long, env = "BROWSERD_CDP_URL", value_name = "URL")]
    pub cdp_url: Option<String>,
}

impl ChromeArgs {
    pub fn source(self) -> Result<Source> {
        let Some(typed) = self.cdp_url else {
            let program = find_chrome(self.chrome.as_deref(), self.headed)?;
            return Ok(Source::Launch(Launch {
                program,
                extra_args: self.chrome_arg,
                headed: self.headed,
                closed_port: 0,
                last_ending: Default::default(),
            }));
        };
        let url = url::Url::parse(&if typed.contains("://") { typed } else { format!("http://{typed}") });
        let url = url.ok().filter(|url| ["http", "ws"].contains(&url.scheme()));
        url.map(Source::Attach)
            .ok_or_else(|| Error::invalid("--cdp-url must be an http or ws URL, such as http://localhost:9222"))
    }
}
