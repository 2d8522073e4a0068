//! PostgreSQL, three nodes and HAProxy, started as `make cluster` starts them.

use std::fs::{self, File};
use std::net::TcpStream;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::home::query;
use super::{Daemon, Serve, Session, free_ports, wait_until};

pub const CLUSTER_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/cluster.sh");

pub struct Cluster {
    /// HAProxy.
    pub front: Arc<Daemon>,
    nodes: Mutex<Vec<Arc<Daemon>>>,
    args: Vec<String>,
    pub postgres: Postgres,
}

pub struct Postgres {
    pub url: String,
    folder: TempDir,
    port: u16,
    server: Mutex<Option<Child>>,
}

impl Postgres {
    pub fn new() -> Self {
        let mut postgres =
            Self { url: String::new(), folder: TempDir::new().unwrap(), port: free_ports(), server: Mutex::default() };
        postgres.start();
        postgres.url = fs::read_to_string(postgres.folder.path().join("url")).unwrap().trim().into();
        postgres
    }

    pub fn start(&self) {
        let log = self.folder.path().join("log");
        let mut command = Command::new(CLUSTER_SCRIPT);
        command.arg("postgres").arg(self.folder.path()).args([&self.port.to_string(), "-c", "fsync=off"]);
        let mut server = self.server.lock();
        let server = server.insert(command.stdin(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap());
        wait_until("PostgreSQL is ready", || {
            let said = fs::read_to_string(&log).unwrap();
            assert!(server.try_wait().unwrap().is_none(), "PostgreSQL did not start: {said}");
            said.contains("ready to accept")
        });
    }

    pub fn stop(&self) {
        if let Some(mut server) = self.server.lock().take() {
            // SAFETY: kill touches no memory, and the id is still our child's, which has not been reaped.
            unsafe { libc::kill(server.id() as i32, libc::SIGINT) };
            server.wait().unwrap();
        }
    }

    pub fn restart_with_tls(&self, certificate: &str, key: &str) {
        self.stop();
        let data = self.folder.path().join("postgres");
        let owner = fs::metadata(&data).unwrap().uid();
        for (name, text) in [("server.crt", certificate), ("server.key", key), ("postgresql.auto.conf", "ssl = on")] {
            fs::write(data.join(name), text).unwrap();
            fs::set_permissions(data.join(name), fs::Permissions::from_mode(0o600)).unwrap();
            chown(data.join(name), Some(owner), None).unwrap();
        }
        self.start();
    }

    /// A node that is yet to start.
    pub fn node(&self) -> Serve {
        Serve::new().env("BROWSERD_STORE", &self.url).env("BROWSERD_WARM_SESSIONS", "0")
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Cluster {
    /// The nodes start together, on an empty database.
    pub fn start(args: &[&str]) -> Self {
        let (postgres, port) = (Postgres::new(), free_ports());
        let nodes = std::thread::scope(|scope| {
            let node = |number: u16| postgres.node().env("BROWSERD_PORT", (port + number).to_string()).args(args);
            let starting = [1, 2, 3].map(node).map(|node| scope.spawn(|| node.start()));
            starting.map(|node| node.join().unwrap()).to_vec()
        });
        nodes.iter().for_each(|node| node.wait_until_healthy());
        let mut haproxy = Command::new(CLUSTER_SCRIPT);
        haproxy.args(["haproxy", &port.to_string()]).args(nodes.iter().map(|node| &node.address));
        let front = Daemon::in_front(haproxy, format!("127.0.0.1:{port}"));
        wait_until("HAProxy listens", || TcpStream::connect(&front.address).is_ok());
        wait_until("each node knows the others", || nodes.iter().all(|node| node.get("/api/pool").ok()["nodes"] == 3));
        Self { front, nodes: Mutex::new(nodes), args: args.iter().map(|arg| arg.to_string()).collect(), postgres }
    }

    pub fn node(&self, index: usize) -> Arc<Daemon> {
        self.nodes.lock()[index].clone()
    }

    /// Starts a node that has ended again, at its address, and returns once it is healthy.
    pub fn revive(&self, index: usize) {
        let (old, args) = (self.node(index), self.args.iter().map(String::as_str).collect::<Vec<_>>());
        let node = self.postgres.node().env("BROWSERD_PORT", old.address.rsplit(':').next().unwrap());
        let node = node.args(&args).start();
        node.wait_until_healthy();
        self.nodes.lock()[index] = node;
    }

    /// Made at that node, and called through HAProxy.
    #[track_caller]
    pub fn session_at(&self, index: usize, id: &str) -> Session {
        self.node(index).post("/api/sessions", json!({"session_id": id})).ok();
        Session { daemon: self.front.clone(), id: id.into() }
    }

    /// Which node has the session, as the store has it.
    pub fn owner(&self, id: &str) -> Option<usize> {
        let address = self
            .query(&format!("SELECT address FROM sessions JOIN nodes ON node = nodes.id WHERE sessions.id = '{id}'"))
            .pop()?;
        self.nodes.lock().iter().position(|node| node.url("") == address)
    }

    pub fn query(&self, statement: &str) -> Vec<String> {
        query(&self.postgres.url, statement)
    }

    /// Runs an action at that very node.
    #[track_caller]
    pub fn call_at(&self, index: usize, id: &str, action: Value) -> super::Answer {
        self.node(index).post(&format!("/sessions/{id}/interact"), action)
    }
}

impl Drop for Cluster {
    /// An orderly stop would take seconds, and a frozen node would never make it.
    fn drop(&mut self) {
        for daemon in self.nodes.lock().iter().chain([&self.front]) {
            let family = super::Process::of(daemon.pid).map(|process| process.family()).unwrap_or_default();
            daemon.stop(libc::SIGKILL);
            super::Process::wait_until_gone(&family);
        }
    }
}
