//! Carries DevTools messages over a pipe or a WebSocket, until either end closes.

use std::io;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use super::connection::Connection;

const BUFFER_BYTES: usize = 64 * 1024;

/// On the pipe, each message ends with a NUL.
pub async fn run_pipe(
    connection: &Arc<Connection>,
    mut to_send: UnboundedReceiver<String>,
    from_chrome: impl AsyncRead + Unpin,
    mut to_chrome: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let reading = async {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, from_chrome);
        let mut message = Vec::new();
        while reader.read_until(0, &mut message).await? > 0 && message.pop() == Some(0) {
            deliver(connection, &mut message);
            message.clear();
            message.shrink_to(BUFFER_BYTES);
        }
        Ok(())
    };
    let writing = async {
        let mut messages = Vec::new();
        while to_send.recv_many(&mut messages, 256).await > 0 {
            let batch = messages.join("\0") + "\0";
            messages.clear();
            to_chrome.write_all(batch.as_bytes()).await?;
        }
        Ok(())
    };
    tokio::select! { ended = reading => ended, ended = writing => ended }
}

pub async fn run_websocket(
    connection: &Arc<Connection>,
    mut to_send: UnboundedReceiver<String>,
    socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>,
) {
    let (mut sink, mut stream) = socket.split();
    let reading = async {
        while let Some(Ok(message)) = stream.next().await {
            if message.is_text() {
                deliver(connection, &mut Vec::from(message.into_data()));
            }
        }
    };
    let writing = async {
        while let Some(message) = to_send.recv().await {
            if sink.send(Message::text(message)).await.is_err() {
                break;
            }
        }
    };
    tokio::select! { () = reading => {}, () = writing => {} }
}

fn deliver(connection: &Arc<Connection>, message: &mut [u8]) {
    replace_lone_surrogates(message);
    connection.receive(&String::from_utf8_lossy(message));
}

/// A page's strings may hold half a surrogate pair, which no Rust string can.
pub fn replace_lone_surrogates(json: &mut [u8]) {
    const ESCAPE: usize = "\\u0000".len();
    let unit_at = |json: &[u8], at: usize| {
        let digits = json.get(at..at + ESCAPE)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        match unit_at(json, at) {
            Some(0xd800..=0xdbff) if matches!(unit_at(json, at + ESCAPE), Some(0xdc00..=0xdfff)) => at += 2 * ESCAPE,
            Some(0xd800..=0xdfff) => json[at..at + ESCAPE].copy_from_slice(b"\\ufffd"),
            _ => at += 2,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_utf16_string_is_read_as_a_lossy_decoder_would() {
        let units = [0xd83c, 0xdf89, 0xdbff, 0xdc00, 0x5c, 0x75, 0x64, 0x38, 0xe9];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5_000 {
            let text: Vec<u16> = (0..random.usize(..10)).map(|_| units[random.usize(..units.len())]).collect();
            let escape = |unit: &u16| match *unit {
                0x5c => "\\\\".to_owned(),
                ascii @ ..0x80 => char::from(ascii as u8).to_string(),
                other => format!("\\u{other:04x}"),
            };
            let mut json = format!("\"{}\"", text.iter().map(escape).collect::<String>()).into_bytes();
            replace_lone_surrogates(&mut json);
            assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), String::from_utf16_lossy(&text));
        }
    }
}
