//! The actions of ExtractionService that give a picture or a document.

use crate::api::proto::{PdfRequest, PdfResponse, ScreenshotRequest, ScreenshotResponse};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Result};
use crate::limits;
use crate::page::{Area, ImageFormat, Shot, Tab};
use crate::selector::Selector;
use crate::words::choose;

const DEFAULT_QUALITY: u32 = 80;
/// Leaves room for the rest of the reply.
const SAFE_IMAGE_BYTES: usize = limits::DEFAULT_GRPC_BYTES - 4096;
const FORMATS: &[(&str, ImageFormat)] =
    &[("png", ImageFormat::Png), ("jpeg", ImageFormat::Jpeg), ("jpg", ImageFormat::Jpeg), ("webp", ImageFormat::Webp)];
/// In inches.
const PAPERS: &[(&str, (f64, f64))] = &[
    ("letter", (8.5, 11.0)),
    ("legal", (8.5, 14.0)),
    ("tabloid", (11.0, 17.0)),
    ("a3", (11.69, 16.54)),
    ("a4", (8.27, 11.69)),
    ("a5", (5.83, 8.27)),
];

pub async fn screenshot(call: &Call, tab: &Tab, request: ScreenshotRequest) -> Result<ScreenshotResponse> {
    let format = choose("format", &request.format, FORMATS)?;
    let mut shot = Shot {
        area: match (Selector::optional(&request.selector)?, request.full_page) {
            (None, false) => Area::Viewport,
            (None, true) => Area::FullPage,
            (Some(selector), false) => Area::Element(selector),
            (Some(_), true) => return Err(Error::invalid("give a selector or full_page, not both")),
        },
        format: format.clone().unwrap_or(ImageFormat::Png),
        quality: match request.quality {
            0 => DEFAULT_QUALITY,
            quality @ 1..=100 => quality,
            _ => return Err(Error::invalid("quality is from 1 to 100")),
        },
        max_width: (request.max_width > 0).then_some(request.max_width),
    };
    let mut image = tab.screenshot(call, &shot).await?;
    if format.is_none() && image.len() > SAFE_IMAGE_BYTES {
        shot.format = ImageFormat::Jpeg;
        image = tab.screenshot(call, &shot).await?;
    }
    let size = imagesize::blob_size(&image)
        .map_err(|_| Error::limit("Chrome could not draw an image this large. Give a smaller max_width"))?;
    let mime_type = format!("image/{}", shot.format.as_ref());
    Ok(ScreenshotResponse {
        image,
        mime_type,
        width: size.width as u32,
        height: size.height as u32,
        ..Default::default()
    })
}

pub async fn pdf(call: &Call, tab: &Tab, request: PdfRequest) -> Result<PdfResponse> {
    let paper = choose("paper", &request.paper, PAPERS)?;
    call.allow(NAVIGATION_TIMEOUT);
    let pdf = tab.pdf(paper, request.landscape, request.print_background, request.page_ranges).await?;
    Ok(PdfResponse { pdf, mime_type: "application/pdf".into(), ..Default::default() })
}
