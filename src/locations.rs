//! Where the daemon listens and keeps its data. `serve` and the clients that start it must agree.

use std::fs::{DirBuilder, Permissions};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:4444";

/// Where `browserd serve` would listen if it were started now, with this environment.
pub fn own_address() -> Result<SocketAddr> {
    let port = std::env::var("BROWSERD_PORT").ok().map(|port| port.parse()).transpose();
    let port = port.map_err(|_| Error::invalid("BROWSERD_PORT is not a port number"))?;
    let mut address = listen_address(std::env::var("BROWSERD_LISTEN").as_deref().unwrap_or(DEFAULT_ADDRESS), port)?;
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    Ok(address)
}

pub fn listen_address(listen: &str, port: Option<u16>) -> Result<SocketAddr> {
    let found = listen.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    let mut address =
        found.ok_or_else(|| Error::invalid(format!("--listen {listen} is not an address such as 127.0.0.1:4444")))?;
    address.set_port(port.unwrap_or(address.port()));
    Ok(address)
}

pub fn data_dir(chosen: Option<PathBuf>) -> Result<PathBuf> {
    chosen.or_else(|| Some(dirs::data_dir()?.join("browserd"))).ok_or_else(|| Error::required("--data-dir"))
}

pub fn make_data_dir(chosen: Option<PathBuf>) -> Result<PathBuf> {
    let folder = data_dir(chosen)?;
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    made.map_err(|error| Error::invalid(format!("cannot make the data folder {}: {error}", folder.display())))?;
    // A folder with things in it may be shared on purpose, and a volume may be root's. The files are private anyway.
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        let _ = std::fs::set_permissions(&folder, Permissions::from_mode(0o700));
    }
    Ok(folder)
}

/// The text of a certificate's or a key's file. `setting` is what named it.
pub fn read_pem(setting: &str, path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path)
        .map_err(|error| Error::invalid(format!("cannot read {setting} {} as PEM text: {error}", path.display())))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
