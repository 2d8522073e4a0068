//! Carries DevTools messages over a pipe or a WebSocket, until either end closes.

use std::io;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use super::connection::{CallError, Connection};
use crate::limits;

const BUFFER_BYTES: usize = 64 * 1024;
/// In a flood there is always more to read, and commands and the tasks that replies wake need their turn.
const MESSAGES_A_TURN: usize = 64;

/// On the pipe, each message ends with a NUL.
pub async fn run_pipe(
    connection: &Arc<Connection>,
    mut to_send: UnboundedReceiver<String>,
    from_chrome: impl AsyncRead + Unpin,
    mut to_chrome: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let reading = read_pipe(connection, from_chrome, limits::DEVTOOLS_MESSAGE_BYTES);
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

/// A longer message than `limit` is passed over, so that no page decides how much memory the daemon takes.
async fn read_pipe(connection: &Arc<Connection>, from_chrome: impl AsyncRead + Unpin, limit: usize) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, from_chrome);
    let (mut message, mut is_passing_over, mut messages) = (Vec::new(), false, 0);
    while (&mut reader).take(limit as u64).read_until(0, &mut message).await? > 0 {
        let is_whole = message.pop_if(|last| *last == 0).is_some();
        match (is_passing_over, is_whole) {
            (false, true) => deliver(connection, &mut message),
            (false, false) if message.len() == limit => connection.give_up_on(&message, CallError::TooLarge),
            _ => {}
        }
        is_passing_over = !is_whole;
        message.clear();
        message.shrink_to(BUFFER_BYTES);
        take_turns(&mut messages).await;
    }
    Ok(())
}

pub async fn run_websocket(
    connection: &Arc<Connection>,
    mut to_send: UnboundedReceiver<String>,
    socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>,
) {
    let (mut sink, mut stream) = socket.split();
    let reading = async {
        let mut messages = 0;
        while let Some(Ok(message)) = stream.next().await {
            if message.is_text() {
                deliver(connection, &mut Vec::from(message.into_data()));
            }
            take_turns(&mut messages).await;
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

async fn take_turns(messages: &mut usize) {
    *messages = (*messages + 1) % MESSAGES_A_TURN;
    if *messages == 0 {
        tokio::task::yield_now().await;
    }
}

fn deliver(connection: &Arc<Connection>, message: &mut [u8]) {
    if !connection.divert(message) {
        replace_lone_surrogates(message);
        connection.receive(&String::from_utf8_lossy(message));
    }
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
    use futures_util::FutureExt;
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::chrome::protocol::browser::GetVersion;
    use crate::fuzz::pick;
    use crate::properties::config;

    /// What calls 1 and 2 have been answered once this has come in two pieces.
    fn answers(stream: &[u8], cut: usize, limit: usize) -> [Option<Result<Value, CallError>>; 2] {
        let (connection, _to_send) = Connection::new();
        let calls = [(); 2].map(|()| connection.browser_link().call_as::<Value, _>(GetVersion {}));
        let mut reading = std::pin::pin!(read_pipe(&connection, stream[..cut].chain(&stream[cut..]), limit));
        while reading.as_mut().now_or_never().is_none() {}
        calls.map(FutureExt::now_or_never)
    }

    #[test]
    fn a_reply_that_is_too_long_or_unreadable_fails_its_own_call() {
        let long = format!("{{\"id\":1,\"result\":\"{}\"}}\0{{\"id\":2,\"result\":2}}\0", "x".repeat(100));
        assert!(matches!(answers(long.as_bytes(), 0, 30), [Some(Err(CallError::TooLarge)), Some(Ok(_))]));
        assert!(matches!(answers(b"{\"id\":1,\"result\":}\0", 0, 30), [Some(Err(CallError::Refused(_))), None]));
    }

    #[test]
    fn fuzz_framing() {
        let seeds = [
            r#"{"id":1,"result":{"value":"a\ud83d\\ud83d\ud83c\udf89é"},"sessionId":"A"}"#,
            r#"{"id":1,"error":{"code":-32001,"message":"Target crashed"}}"#,
            "{\"method\":\"Inspector.targetCrashed\",\"sessionId\":\"A\"}\0{\"id\":1,\"result\":{}}",
            r#"{"method":"Target.detachedFromTarget","params":{"sessionId":"B"}}"#,
        ];
        // Whatever came before it, the next call is answered.
        crate::fuzz::run(&seeds, &["id", "result", "error", "params"], |input| {
            let stream = [input, b"\0{\"id\":2,\"result\":2}\0"].concat();
            let [first, second] = answers(&stream, pick(input, 0..stream.len()), pick(input, 100..400));
            let is_reply =
                input.starts_with(b"{\"id\":1,") && input.windows(4).filter(|at| at == b"\"id\"").count() == 1;
            assert!(second.is_some() && (first.is_some() || !is_reply));
            first.is_some() || serde_json::from_slice::<Value>(input).is_ok()
        });
    }

    #[test]
    fn any_utf16_string_is_read_as_a_lossy_decoder_would() {
        let units = &[0xd83c_u16, 0xdf89, 0xdbff, 0xdc00, 0x5c, 0x75, 0x64, 0x38, 0xe9];
        proptest!(config(5_000), |(text in prop::collection::vec(prop::sample::select(units), 0..10))| {
            let escape = |unit: &u16| match *unit {
                0x5c => "\\\\".to_owned(),
                ascii @ ..0x80 => char::from(ascii as u8).to_string(),
                other => format!("\\u{other:04x}"),
            };
            let mut json = format!("\"{}\"", text.iter().map(escape).collect::<String>()).into_bytes();
            replace_lone_surrogates(&mut json);
            prop_assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), String::from_utf16_lossy(&text));
        });
    }
}
