//! Where the daemon listens and keeps its data. `serve` and the clients that start it must agree.

use std::fs::DirBuilder;
use std::net::{SocketAddr, ToSocketAddrs};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use crate::error::{Error, Result};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:4444";

/// Where `browserd serve` would listen if it were started now, with this environment.
pub fn own_address() -> Result<SocketAddr> {
    let port = std::env::var("BROWSERD_PORT").ok().map(|port| port.parse()).transpose();
    let port = port.map_err(|_| Error::invalid("BROWSERD_PORT is not a port number"))?;
    loopback_address(std::env::var("BROWSERD_LISTEN").as_deref().unwrap_or(DEFAULT_ADDRESS), port)
}

pub fn loopback_address(listen: &str, port: Option<u16>) -> Result<SocketAddr> {
    let found = listen.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    let mut address =
        found.ok_or_else(|| Error::invalid(format!("--listen {listen} is not an address such as 127.0.0.1:4444")))?;
    if !address.ip().is_loopback() {
        return Err(Error::invalid(format!(
            "{listen} is not a loopback address. Whoever reaches the daemon controls its browsers"
        )));
    }
    address.set_port(port.unwrap_or(address.port()));
    Ok(address)
}

pub fn make_data_dir(chosen: Option<PathBuf>) -> Result<PathBuf> {
    let folder =
        chosen.or_else(|| Some(dirs::data_dir()?.join("browserd"))).ok_or_else(|| Error::required("--data-dir"))?;
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    made.map_err(|error| Error::invalid(format!("cannot make the data folder {}: {error}", folder.display())))?;
    Ok(folder)
}
