//! The actions of ExtractionService that give a picture or a document.

use futures_util::future::OptionFuture;

use crate::api::proto::{PdfRequest, PdfResponse, Rectangle, ScreenshotRequest, ScreenshotResponse};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Result};
use crate::limits;
use crate::look::{Filter, Look};
use crate::page::Tab;
use crate::page::bridge::{Detail, Mark};
use crate::page::read::{self, Scope};
use crate::page::watch::screencast::Screen;
use crate::page::watch::screenshot::{self, Area, ImageFormat, Shot};
use crate::page::watch::tall_viewport::TallViewport;
use crate::selector::Selector;
use crate::words::choose;

const DEFAULT_QUALITY: u32 = 80;
/// Leaves room for the rest of the reply.
const SAFE_IMAGE_BYTES: usize = limits::DEFAULT_GRPC_BYTES - 4096;
const FORMATS: &[(&str, ImageFormat)] =
    &[("png", ImageFormat::Png), ("jpeg", ImageFormat::Jpeg), ("jpg", ImageFormat::Jpeg), ("webp", ImageFormat::Webp)];
/// The sizes are in inches.
const PAPERS: &[(&str, (f64, f64))] = &[
    ("letter", (8.5, 11.0)),
    ("legal", (8.5, 14.0)),
    ("tabloid", (11.0, 17.0)),
    ("a3", (11.69, 16.54)),
    ("a4", (8.27, 11.69)),
    ("a5", (5.83, 8.27)),
];

pub async fn screenshot(
    call: &Call,
    tab: &Tab,
    request: ScreenshotRequest,
    screen: &Screen,
) -> Result<ScreenshotResponse> {
    let format = choose("format", &request.format, FORMATS)?;
    let mut shot = Shot {
        area: match (Selector::optional(&request.selector)?, request.full_page) {
            (None, false) => Area::Viewport,
            (None, true) => Area::FullPage,
            (Some(selector), false) => Area::Element(selector),
            (Some(_), true) => return Err(Error::invalid("give a selector or full_page, not both")),
        },
        format: format.unwrap_or(ImageFormat::Png),
        quality: match request.quality {
            0 => DEFAULT_QUALITY,
            quality @ 1..=100 => quality,
            _ => return Err(Error::invalid("quality is from 1 to 100")),
        },
        max_width: (request.max_width > 0).then_some(request.max_width),
    };
    let tall = if request.full_page { TallViewport::open(tab).await? } else { None };
    let (mut image, mut legend) = capture(call, tab, screen, &shot, request.annotate).await?;
    if format.is_none() && image.len() > SAFE_IMAGE_BYTES {
        shot.format = ImageFormat::Jpeg;
        (image, legend) = capture(call, tab, screen, &shot, request.annotate).await?;
    }
    let hidden = tall.as_ref().map_or(0.0, |tall| tall.hidden);
    OptionFuture::from(tall.map(TallViewport::close)).await.transpose()?;
    let notice = if hidden > 1.0 {
        format!("a pane that scrolls by itself has {hidden:.0} more pixels than this shows")
    } else {
        String::new()
    };
    let size = imagesize::blob_size(&image)
        .map_err(|_| Error::limit("Chrome could not draw an image this large. Give a smaller max_width"))?;
    Ok(ScreenshotResponse {
        image,
        legend,
        notice,
        mime_type: shot.mime_type(),
        width: size.width as u32,
        height: size.height as u32,
        ..Default::default()
    })
}

pub async fn pdf(call: &Call, tab: &Tab, request: PdfRequest) -> Result<PdfResponse> {
    let paper = choose("paper", &request.paper, PAPERS)?;
    call.allow(NAVIGATION_TIMEOUT);
    let pdf = screenshot::pdf(tab, paper, request.landscape, request.print_background, request.page_ranges).await?;
    Ok(PdfResponse { pdf, mime_type: "application/pdf".into(), ..Default::default() })
}

/// The image and, if it is annotated, its legend.
async fn capture(call: &Call, tab: &Tab, screen: &Screen, shot: &Shot, annotate: bool) -> Result<(Vec<u8>, String)> {
    let (image, shown) = screenshot::screenshot(call, tab, screen, shot).await?;
    if !annotate {
        return Ok((image, String::new()));
    }
    let (within, scope) = match &shot.area {
        Area::Viewport => (None, Scope::Viewport),
        Area::FullPage => (None, Scope::Page),
        Area::Element(selector) => (Some(selector), Scope::Page),
    };
    let mut scan = read::scan(call, tab, within, scope, Detail::Places).await?;
    let shown = shown.unwrap_or(Rectangle {
        x: scan.origin.x,
        y: scan.origin.y,
        width: scan.scroll.width,
        height: scan.scroll.height,
    });
    for line in &mut scan.lines {
        line.items.retain(|item| item.edges.is_some() && !item.states.iter().any(|state| state == "covered"));
    }
    let (across, down) =
        (|x: f64| (x + scan.origin.x - shown.x) / shown.width, |y: f64| (y + scan.origin.y - shown.y) / shown.height);
    let marks = scan.items().filter_map(|item| {
        let [left, top, right, bottom] = item.edges?;
        Some(Mark {
            label: format!("e{}", item.reference?),
            r#box: [across(left), down(top), across(right), down(bottom)],
        })
    });
    let marks = marks.collect();
    let legend = Look::new(&scan, scope, &Filter { interactive_only: true, ..Filter::default() }).legend();
    Ok((screenshot::annotate(tab, &image, shot, marks).await?, legend))
}
