//! `browserd store`, and the flags that say where the store is.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Map, Value};

use super::output::print;
use crate::error::Result;
use crate::locations::{data_dir, make_data_dir};
use crate::store::{self, PostgresUrl};
use crate::words::count;

#[derive(Args)]
pub struct StoreArgs {
    /// Where the daemon keeps its data [default: browserd in the user's data folder]
    #[arg(long, global = true, env = "BROWSERD_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The PostgreSQL database of a cluster, as postgres://user:password@host/name [default: SQLite in --data-dir]
    #[arg(long, global = true, env = "BROWSERD_STORE", value_name = "URL", hide_env_values = true)]
    store: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Copy a stopped daemon's states, files, flows, tokens and sessions into an empty PostgreSQL database
    Copy {
        /// The daemon's data folder [default: browserd in the user's data folder]
        #[arg(long, env = "BROWSERD_DATA_DIR", value_name = "DIR")]
        data_dir: Option<PathBuf>,
        /// The database, as postgres://user:password@host/name
        #[arg(long, env = "BROWSERD_STORE", value_name = "URL", hide_env_values = true)]
        to: String,
    },
}

impl StoreArgs {
    pub fn url(&self) -> Result<Option<PostgresUrl>> {
        let typed = self.store.as_deref().filter(|typed| !typed.trim().is_empty());
        typed.map(|typed| PostgresUrl::parse("--store", typed)).transpose()
    }

    pub fn make_folder(&self) -> Result<PathBuf> {
        make_data_dir(self.data_dir.clone())
    }
}

pub async fn run(Command::Copy { data_dir: folder, to }: Command, as_json: bool) -> Result<()> {
    let to = PostgresUrl::parse("--to", &to)?;
    let counts = store::copy(&data_dir(folder)?, &to).await?;
    if as_json {
        let object: Map<_, _> = counts.iter().map(|(things, number)| (things.to_string(), (*number).into())).collect();
        print(&Value::from(object).to_string());
    } else {
        let counted: Vec<_> =
            counts.iter().map(|(things, number)| count(*number, things.trim_end_matches('s'))).collect();
        print(&format!("Copied {} to {to}", counted.join(", ")));
    }
    Ok(())
}
