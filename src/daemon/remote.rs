//! Finds the daemon, and starts one if the user has named none and none answers.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::Mutex;

use crate::api::Rpc;
use crate::client::{Client, ClientError, UNREACHABLE};
use crate::error::{Error, Input, Reason};
use crate::locations;

const START_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Remote {
    /// The address that the user named, if any.
    named: Option<String>,
    client: Mutex<Option<Client>>,
}

impl Remote {
    pub fn new(named: Option<String>) -> Self {
        Self { named: named.filter(|address| !address.is_empty()), client: Mutex::default() }
    }

    /// The client, if there has been a call. It starts nothing.
    #[cfg(feature = "mcp")]
    pub async fn connected(&self) -> Option<Client> {
        self.client.lock().await.clone()
    }

    pub async fn unary<R: Rpc + Clone>(&self, request: R) -> Result<R::Response, ClientError> {
        let request = &request;
        self.call(|client| async move { client.call(request.clone()).await }).await
    }

    /// Makes a call, and makes it again if it found the daemon gone before anything was sent.
    pub async fn call<T, F: Future<Output = Result<T, ClientError>>>(
        &self,
        call: impl Fn(Client) -> F,
    ) -> Result<T, ClientError> {
        match call(self.client().await?).await {
            Err(error) if error.reason == UNREACHABLE => {
                *self.client.lock().await = None;
                if error.input == Input::NotSent.name() { call(self.client().await?).await } else { Err(error) }
            }
            result => result,
        }
    }

    async fn client(&self) -> Result<Client, ClientError> {
        let mut cached = self.client.lock().await;
        if let Some(client) = &*cached {
            return Ok(client.clone());
        }
        let client = match &self.named {
            Some(address) => Client::connect(address).await?,
            None => connect_or_start().await?,
        };
        Ok(cached.insert(client).clone())
    }
}

async fn connect_or_start() -> Result<Client, ClientError> {
    let address = locations::own_address()?.to_string();
    if let Ok(client) = Client::connect(&address).await {
        return Ok(client);
    }
    // Of two daemons that start together, one gets the port and the other exits. Both callers then find the first.
    let started =
        tokio::time::timeout(START_TIMEOUT, start()).await.unwrap_or_else(|_| Err("it did not start in time".into()));
    Client::connect(&address).await.map_err(|error| match started {
        Ok(()) => error,
        Err(cause) => Error::new(
            Reason::BrowserUnavailable,
            format!("no daemon answers at {address}, and starting one failed: {cause}"),
        )
        .into(),
    })
}

/// Starts a daemon that outlives this process, and returns once it listens.
async fn start() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let log = locations::make_data_dir(std::env::var_os("BROWSERD_DATA_DIR").map(Into::into))?.join("daemon.log");
    let program = std::env::current_exe()?.canonicalize()?.with_file_name("browserd");
    let mut command = std::process::Command::new(&program);
    command
        .arg("serve")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(File::options().create(true).append(true).mode(0o600).open(&log)?);
    // SAFETY: setsid is safe between fork and exec. It takes the daemon out of reach of the terminal's signals.
    unsafe { command.pre_exec(|| if libc::setsid() < 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }) };
    let mut daemon =
        tokio::process::Command::from(command).spawn().map_err(|error| format!("{}: {error}", program.display()))?;
    if BufReader::new(daemon.stdout.take().expect("stdout is piped")).lines().next_line().await?.is_some() {
        return Ok(());
    }
    let logged = String::from_utf8_lossy(&std::fs::read(&log)?).into_owned();
    Err(format!(
        "{} (see {})",
        logged.lines().rfind(|line| line.starts_with("browserd: ") || line.starts_with("error")).unwrap_or("it exited"),
        log.display()
    )
    .into())
}
