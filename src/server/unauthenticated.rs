//! Connections from which no call has been let in yet. Anyone can open them, so they must not use up the descriptors.

use std::collections::VecDeque;
use std::net::Shutdown;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use socket2::{SockRef, Socket};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep};

use super::peer_user;
use crate::limits;

/// The least time that each has for its first call.
const GRACE: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(10);

/// It lives as long as its connection, and holds the means to end it until a call is let in.
#[derive(Clone, Debug, Default)]
pub struct ConnectionAuth {
    socket: Arc<Mutex<Option<Socket>>>,
    /// The other end is a process of the daemon's own user or of root.
    pub is_own_user: bool,
}

/// Oldest first.
#[derive(Default)]
pub struct Unauthenticated(VecDeque<(Instant, Weak<Mutex<Option<Socket>>>)>);

impl ConnectionAuth {
    pub fn trust(&self) {
        self.socket.lock().take();
    }
}

impl Unauthenticated {
    pub fn add(&mut self, connection: &TcpStream) -> ConnectionAuth {
        let ends = connection.local_addr().ok().zip(connection.peer_addr().ok());
        let auth = ConnectionAuth {
            socket: Arc::new(Mutex::new(SockRef::from(connection).try_clone().ok())),
            is_own_user: ends.is_some_and(|(local, peer)| peer_user::is_own(local, peer)),
        };
        self.0.push_back((Instant::now(), Arc::downgrade(&auth.socket)));
        auth
    }

    /// Ends when there is room for one more. The oldest gives way once it has had its time.
    pub async fn make_room(&mut self) {
        loop {
            self.0.retain(|(_, socket)| socket.upgrade().is_some_and(|socket| socket.lock().is_some()));
            match self.0.front().filter(|_| self.0.len() >= limits::UNAUTHENTICATED_CONNECTIONS) {
                None => return,
                Some((since, _)) if since.elapsed() < GRACE => sleep(GLANCE).await,
                Some((_, socket)) => {
                    let socket = socket.upgrade().and_then(|socket| socket.lock().take());
                    let _ = socket.map(|socket| socket.shutdown(Shutdown::Both));
                }
            }
        }
    }
}
