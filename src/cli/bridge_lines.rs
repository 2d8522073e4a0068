//! Stands between the bridge's stdio and the MCP library, which drops a line that it cannot parse without an answer.

use std::io;

use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout};
use tokio::sync::Mutex;

use crate::chrome::replace_lone_surrogates;
use crate::limits;

const PARSE_ERROR: i32 = -32700;

/// Carries lines both ways, until the library has closed its end of `library`.
pub async fn relay(library: DuplexStream) -> io::Result<()> {
    let (from_library, mut to_library) = tokio::io::split(library);
    let stdout = Mutex::new(tokio::io::stdout());
    let reading = async {
        let mut stdin = BufReader::new(tokio::io::stdin());
        while let Some(line) = next_line(&mut stdin).await? {
            match line {
                Ok(line) => to_library.write_all(&line).await?,
                Err(problem) => {
                    let error = json!({"code": PARSE_ERROR, "message": problem});
                    print(&stdout, &json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string()).await?;
                }
            }
        }
        to_library.shutdown().await?;
        std::future::pending().await
    };
    let writing = async {
        let mut lines = BufReader::new(from_library).lines();
        while let Some(line) = lines.next_line().await? {
            print(&stdout, &line).await?;
        }
        Ok(())
    };
    tokio::select! { failed = reading => failed, written = writing => written }
}

/// A line that is JSON, or what is wrong with it. Half an emoji becomes a replacement character.
async fn next_line(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Result<Vec<u8>, String>>> {
    let (mut line, mut is_too_long) = (Vec::new(), false);
    loop {
        line.clear();
        if input.take(limits::MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(None);
        }
        if line.len() == limits::MESSAGE_BYTES && !line.ends_with(b"\n") {
            is_too_long = true;
        } else if is_too_long {
            return Ok(Some(Err(format!("a message has at most {} bytes", limits::MESSAGE_BYTES))));
        } else if !line.trim_ascii().is_empty() {
            break;
        }
    }
    let mut line = [line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii(), b"\n"].concat();
    replace_lone_surrogates(&mut line);
    let parsed = serde_json::from_slice::<Value>(&line);
    Ok(Some(parsed.map(|_| line).map_err(|error| format!("this line is not valid JSON: {error}"))))
}

async fn print(stdout: &Mutex<Stdout>, line: &str) -> io::Result<()> {
    let mut stdout = stdout.lock().await;
    stdout.write_all(format!("{line}\n").as_bytes()).await?;
    stdout.flush().await
}
