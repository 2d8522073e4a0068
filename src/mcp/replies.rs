//! Writes a reply or a failure for a model, within what its context and its API can take.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageType;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

use crate::api::to_text::{self, Text};
use crate::api::{Action, Reply};
use crate::client::ClientError;
use crate::error::Input;
use crate::words::first_bytes;

pub const MODEL_BYTES: u32 = 8000;
const MODEL_ENTRIES: u32 = 50;
const MODEL_IMAGE_WIDTH: u32 = 1280;
/// Anthropic's API takes no longer side in a conversation with many images.
const MODEL_IMAGE_HEIGHT: u32 = 2000;
const MODEL_IMAGE_QUALITY: u32 = 70;
/// An API refuses a larger image, and with it every later turn of the conversation.
const LONGEST_IMAGE_SIDE: u32 = 8000;
const MOST_IMAGE_BYTES: usize = 3_500_000;
/// Some hosts put a file's base64 into the model's context.
const MOST_FILE_BYTES: usize = 200_000;

/// Defaults that suit a model's context, where the caller has given none.
pub fn size_for_model(action: &mut Action) {
    let default = |field: &mut u32, value| *field = if *field == 0 { value } else { *field };
    match action {
        Action::Extract(request) => default(&mut request.max_bytes, MODEL_BYTES),
        Action::ViewportText(request) => default(&mut request.max_bytes, MODEL_BYTES),
        Action::GetResponseBody(request) => default(&mut request.max_bytes, MODEL_BYTES),
        Action::ListLinks(request) => default(&mut request.page_size, MODEL_ENTRIES),
        Action::ListInteractive(request) => default(&mut request.page_size, MODEL_ENTRIES),
        Action::ListConsole(request) => default(&mut request.page_size, MODEL_ENTRIES),
        Action::ListRequests(request) => default(&mut request.page_size, MODEL_ENTRIES),
        Action::Screenshot(request) => {
            default(&mut request.max_width, MODEL_IMAGE_WIDTH);
            default(&mut request.max_height, MODEL_IMAGE_HEIGHT);
            request.max_width = request.max_width.min(LONGEST_IMAGE_SIDE);
            request.max_height = request.max_height.min(LONGEST_IMAGE_SIDE);
            default(&mut request.quality, MODEL_IMAGE_QUALITY);
            if request.format.is_empty() {
                request.format = "jpeg".into();
            }
        }
        Action::Eval(request) => request.as_json = true,
        Action::Batch(batch) => batch.steps.iter_mut().filter_map(|step| step.action.as_mut()).for_each(size_for_model),
        _ => {}
    }
}

/// An answer that is only text.
pub fn said(text: String) -> Result<CallToolResult, ClientError> {
    Ok(CallToolResult::success(vec![ContentBlock::text(text)]))
}

pub fn success(mut reply: Reply, is_new: bool, most_bytes: usize) -> CallToolResult {
    let failed = matches!(&reply, Reply::Batch(batch) if batch.failure.is_some());
    let mut files = files(&reply);
    if let Reply::Eval(script) = &mut reply {
        if script.json.strip_prefix('"').is_some_and(|text| text.starts_with(crate::agent::PNG_START)) {
            let png = STANDARD.decode(std::mem::take(&mut script.json).trim_matches('"')).unwrap_or_default();
            files.push(image(&png, "image/png"));
        }
        script.log = last_lines(&script.log);
    }
    let Text { said, page, more, is_paged } = to_text::reply(reply);
    let mut lines: Vec<String> =
        is_new.then(|| "[new session]".into()).into_iter().chain(said.iter().map(|said| defused(said))).collect();
    if !page.is_empty() {
        let page = page.join("\n");
        // A cut in a list would lose the entries between it and the next page.
        let most_bytes = if is_paged { page.len() } else { most_bytes };
        let kept = first_bytes(&page, most_bytes).len();
        lines.push(format!("<page>\n{}\n</page>", defused(&page[..kept])));
        lines.extend((kept < page.len()).then(|| {
            format!(
                "[{} more bytes were left out; ask for less, or observe text or markdown page by page]",
                page.len() - kept
            )
        }));
    }
    lines.extend(more);
    let content = (!lines.is_empty()).then(|| ContentBlock::text(lines.join("\n"))).into_iter().chain(files).collect();
    if failed { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

fn files(reply: &Reply) -> Vec<ContentBlock> {
    match reply {
        Reply::Screenshot(shot) => vec![image(&shot.image, &shot.mime_type)],
        Reply::Pdf(document) if document.pdf.len() > MOST_FILE_BYTES => vec![ContentBlock::text(format!(
            "[the PDF has {} bytes, and a reply takes {MOST_FILE_BYTES}. Give page_ranges, or save it from a shell with \
             `browserd pdf -o FILE --session ID`]",
            document.pdf.len()
        ))],
        Reply::Pdf(document) => vec![ContentBlock::resource(
            ResourceContents::blob(STANDARD.encode(&document.pdf), "browserd://page.pdf")
                .with_mime_type(&document.mime_type),
        )],
        Reply::Batch(batch) => {
            batch.results.iter().filter_map(|result| result.reply.as_ref()).flat_map(files).collect()
        }
        _ => Vec::new(),
    }
}

/// The type of a file that a model can be shown.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(bytes).ok()? {
        ImageType::Png => Some("image/png"),
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    }
}

/// The image, or why it is left out.
pub fn image(bytes: &[u8], mime_type: &str) -> ContentBlock {
    let Ok(size) = imagesize::blob_size(bytes) else { return ContentBlock::text("[the image is damaged]") };
    if size.width.max(size.height) <= LONGEST_IMAGE_SIDE as usize && bytes.len() <= MOST_IMAGE_BYTES {
        return ContentBlock::image(STANDARD.encode(bytes), mime_type);
    }
    ContentBlock::text(format!(
        "[the image is left out, since {} x {} pixels in {} bytes are more than a model takes. Ask for a smaller one]",
        size.width,
        size.height,
        bytes.len()
    ))
}

pub fn failure(error: &ClientError) -> CallToolResult {
    let caution = if error.input == Input::NotSent.name() {
        ""
    } else {
        "\nThe action may have had an effect: look before you repeat it."
    };
    let seen = error.script.as_ref().map(|script| {
        let log: String =
            last_lines(&script.log).iter().map(|line| format!("\nlog: {}", Value::from(line.as_str()))).collect();
        format!("{}\n<page>\n{}\n</page>", defused(&log), defused(&script.look))
    });
    let text = format!("{}: {}{caution}{}", error.reason, defused(&error.message), seen.unwrap_or_default());
    CallToolResult::error(vec![ContentBlock::text(text)])
}

/// As much of a log's end as suits a model.
fn last_lines(log: &[String]) -> Vec<String> {
    let mut bytes = 0;
    let is_beyond = |line: &String| {
        let is_full = bytes > MODEL_BYTES as usize;
        bytes += line.len();
        is_full
    };
    match log.iter().rposition(is_beyond) {
        Some(cut) => ["[earlier lines left out]".to_owned()].into_iter().chain(log[cut + 1..].to_vec()).collect(),
        None => log.to_vec(),
    }
}

/// Keeps a page from writing the tags that mark its own text.
pub fn defused(text: &str) -> String {
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let name = piece.trim_start_matches(|character: char| character == '/' || character.is_whitespace());
        let is_mark = name.get(..4).is_some_and(|name| name.eq_ignore_ascii_case("page"))
            && !name[4..].starts_with(|next: char| next.is_alphanumeric() || next == '-');
        text + if is_mark { "&lt;" } else { "<" } + piece
    })
}
