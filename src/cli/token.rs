//! `browserd token`.

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::output::print;
use super::store::StoreArgs;
use crate::error::{Error, Result};
use crate::store::{TokenRecord, Tokens};
use crate::words::{is_plain_id, quote};

#[derive(Args)]
pub struct TokenArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Make a token and print it, this once. From then on every call needs a token, for good
    Create {
        /// Whose sessions, states and files it opens. `default` has those from before there were tokens
        #[arg(long, value_name = "NAME")]
        tenant: String,
    },
    /// List the tokens by id
    List,
    /// Shut a token out, at once
    Revoke {
        /// The token, or its id from the list
        #[arg(value_name = "ID")]
        token: String,
    },
}

pub async fn run(args: TokenArgs, as_json: bool) -> Result<()> {
    let tokens = Tokens::open(&args.store.make_folder()?, args.store.url()?.as_ref()).await?;
    let (text, json) = match args.command {
        Command::Create { tenant } if !is_plain_id(&tenant) => {
            return Err(Error::invalid(format!("--tenant {} must be 1 to 64 letters, digits, _ or -", quote(&tenant))));
        }
        Command::Create { tenant } => {
            let token = tokens.create(&tenant).await?;
            (token.clone(), json!({"token": token, "tenant": tenant}))
        }
        Command::List => {
            let records = tokens.list().await?;
            let lines: Vec<_> = records.iter().map(line).collect();
            let text = if lines.is_empty() { "(none)".into() } else { lines.join("\n") };
            (text, json!({"tokens": records.iter().map(object).collect::<Value>()}))
        }
        Command::Revoke { token } => {
            let record = TokenRecord { is_revoked: true, ..tokens.revoke(&token).await? };
            (line(&record), object(&record))
        }
    };
    print(&if as_json { json.to_string() } else { text });
    Ok(())
}

fn line(record: &TokenRecord) -> String {
    let state = if record.is_revoked { "revoked" } else { "active " };
    format!("{}  {}  {state}  {}", record.id(), humantime::format_rfc3339_seconds(record.created_at), record.tenant)
}

fn object(record: &TokenRecord) -> Value {
    let created_at = humantime::format_rfc3339_seconds(record.created_at).to_string();
    json!({"id": record.id(), "tenant": record.tenant, "created_at": created_at, "revoked": record.is_revoked})
}
