//! Which user of this machine holds the other end of a connection.

use std::net::SocketAddr;

/// Whether it is the daemon's own user or root. Where the system cannot tell, anyone may be.
pub fn is_own(local: SocketAddr, peer: SocketAddr) -> bool {
    #[cfg(target_os = "linux")]
    if *linux::CAN_TELL {
        // SAFETY: the call has no effect and cannot fail.
        return linux::owner(peer, local).is_some_and(|user| user == 0 || user == unsafe { libc::geteuid() });
    }
    let _ = (local, peer);
    true
}

/// Asks the kernel's `sock_diag` for one socket, which costs the same however many there are.
#[cfg(target_os = "linux")]
mod linux {
    use std::io::Read;
    use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
    use std::sync::LazyLock;

    use socket2::{Domain, Socket, Type};

    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const REQUEST_BYTES: u32 = 72;
    const TCP_LISTEN: u8 = 10;
    // These are offsets into the reply, which is an `inet_diag_msg` behind netlink's header.
    const TYPE_AT: usize = 4;
    const STATE_AT: usize = 17;
    const USER_AT: usize = 80;
    const INODE_AT: usize = 84;

    /// A kernel that cannot tell gives the same answer as for a socket that has gone, so it is tried on a known one.
    pub static CAN_TELL: LazyLock<bool> = LazyLock::new(|| {
        let probe = || {
            let listener = TcpListener::bind("127.0.0.1:0").ok()?;
            let client = TcpStream::connect(listener.local_addr().ok()?).ok()?;
            owner(client.local_addr().ok()?, client.peer_addr().ok()?)
        };
        let can_tell = probe().is_some();
        if !can_tell {
            tracing::warn!(
                "this system does not tell whose a connection is, so all of its users can call without a token"
            );
        }
        can_tell
    });

    /// The owner of the socket that has these addresses, while a process holds it.
    pub fn owner(own: SocketAddr, other: SocketAddr) -> Option<u32> {
        let family = if own.ip().to_canonical().is_ipv4() { libc::AF_INET } else { libc::AF_INET6 };
        let request = [
            &REQUEST_BYTES.to_ne_bytes()[..],
            &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
            &(libc::NLM_F_REQUEST as u16).to_ne_bytes(),
            &[0; 8],
            &[family as u8, libc::IPPROTO_TCP as u8, 0, 0],
            &u32::MAX.to_ne_bytes(),
            &own.port().to_be_bytes(),
            &other.port().to_be_bytes(),
            &padded(own.ip()),
            &padded(other.ip()),
            &[0; 4],
            &[0xff; 8],
        ];
        let mut kernel =
            Socket::new(Domain::from(libc::AF_NETLINK), Type::DGRAM, Some(libc::NETLINK_SOCK_DIAG.into())).ok()?;
        // The answer is there once the request has been sent.
        kernel.set_nonblocking(true).ok()?;
        kernel.send(&request.concat()).ok()?;
        let mut reply = [0; 1024];
        let length = kernel.read(&mut reply).ok()?;
        let number = |at: usize| Some(u32::from_ne_bytes(reply[..length].get(at..at + 4)?.try_into().ok()?));
        let is_found = reply[TYPE_AT..][..2] == SOCK_DIAG_BY_FAMILY.to_ne_bytes() && reply[STATE_AT] != TCP_LISTEN;
        // A socket that its process has closed has no inode, and claims to be root's.
        number(USER_AT).filter(|_| is_found && number(INODE_AT) != Some(0))
    }

    fn padded(address: IpAddr) -> [u8; 16] {
        match address.to_canonical() {
            IpAddr::V4(address) => (u128::from(address.to_bits()) << 96).to_be_bytes(),
            IpAddr::V6(address) => address.octets(),
        }
    }
}
