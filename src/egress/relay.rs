//! Carries bytes between Chrome and a server, and passes on how a connection ends.

use std::io::{self, ErrorKind};
use std::time::Duration;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

const BUFFER_BYTES: usize = 32 * 1024;
/// Far more than proxies take.
const HEAD_BYTES: u64 = 256 * 1024;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub type Stream = Box<dyn Duplex>;

/// Plain HTTP on its way to an HTTP proxy, which wants whole URLs and its login in each request.
pub struct Forwarding {
    pub first: Head,
    pub origin: String,
    pub login_line: String,
}

/// The lines of an HTTP message before its body, with the empty one.
pub struct Head(pub Vec<u8>);

/// Ends when Chrome hangs up, as it never closes only its own half.
pub async fn relay(chrome: BufReader<TcpStream>, server: Stream, forwarding: Option<Forwarding>) -> io::Result<()> {
    let read_ahead = chrome.buffer().to_vec();
    let mut chrome = chrome.into_inner();
    let (from_chrome, mut to_chrome) = chrome.split();
    let mut from_chrome = BufReader::new(AsyncReadExt::chain(&read_ahead[..], from_chrome));
    let (from_server, mut to_server) = tokio::io::split(server);
    let up = async {
        let _ = match forwarding {
            Some(forwarding) => forwarding.run(&mut from_chrome, &mut to_server).await,
            None => tokio::io::copy(&mut from_chrome, &mut to_server).await.map(drop),
        };
        // A server may answer and stop listening before an upload ends. Chrome reads only once it has sent all.
        tokio::io::copy_buf(&mut from_chrome, &mut tokio::io::sink()).await.map(drop)
    };
    let down = async {
        match tokio::io::copy_buf(&mut BufReader::with_capacity(BUFFER_BYTES, from_server), &mut to_chrome).await {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(error),
            _ => to_chrome.shutdown().await?,
        }
        std::future::pending().await
    };
    let ended = tokio::select! { ended = up => ended, ended = down => ended };
    // A reset stays one, or a body that was cut short would pass for whole.
    ended.or_else(|_| socket2::SockRef::from(&chrome).set_linger(Some(Duration::ZERO)))
}

impl Forwarding {
    async fn run(
        self,
        chrome: &mut (impl AsyncBufRead + Unpin),
        proxy: &mut (impl AsyncWrite + Unpin),
    ) -> io::Result<()> {
        let mut head = self.first;
        loop {
            let path_at = memchr::memmem::find(&head.0, b" /").ok_or(ErrorKind::InvalidData)? + 1;
            let (method, rest) = head.0[..head.0.len() - 2].split_at(path_at);
            proxy
                .write_all(&[method, self.origin.as_bytes(), rest, self.login_line.as_bytes(), b"\r\n"].concat())
                .await?;
            // Over HTTP/1.1, Chrome gives every body a length.
            let length = head.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
            tokio::io::copy(&mut (&mut *chrome).take(length), proxy).await?;
            head = Head::read(chrome).await?;
        }
    }
}

impl Head {
    pub async fn read(from: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Self> {
        let (mut from, mut bytes) = (from.take(HEAD_BYTES), Vec::new());
        while !bytes.ends_with(b"\r\n\r\n") {
            if from.read_until(b'\n', &mut bytes).await? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(Self(bytes))
    }

    pub fn header(&self, wanted: &str) -> Option<&str> {
        let mut headers = self.lines().skip(1).filter_map(|line| line.split_once(':'));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    }

    pub fn status(&self) -> Option<u16> {
        self.lines().next()?.split_whitespace().nth(1)?.parse().ok()
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.0.split(|byte| *byte == b'\n').map(|line| str::from_utf8(line).unwrap_or_default())
    }
}
