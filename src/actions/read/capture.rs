//! Screenshot.

use futures_util::future::OptionFuture;

use crate::api::proto::{Rectangle, ScreenshotRequest, ScreenshotResponse};
use crate::call::Call;
use crate::error::{Error, Result};
use crate::limits;
use crate::look::{Filter, Look};
use crate::page::Tab;
use crate::page::bridge::{Detail, Edges, Mark};
use crate::page::read::{self, Scope};
use crate::page::watch::masks;
use crate::page::watch::screencast::Screen;
use crate::page::watch::screenshot::{self, Area, ImageFormat, Shot};
use crate::page::watch::tall_viewport::TallViewport;
use crate::selector::Selector;
use crate::words::{choose, quote};

const DEFAULT_QUALITY: u32 = 80;
/// Leaves room for the rest of the reply.
const SAFE_IMAGE_BYTES: usize = limits::DEFAULT_GRPC_BYTES - 4096;
const FORMATS: &[(&str, ImageFormat)] =
    &[("png", ImageFormat::Png), ("jpeg", ImageFormat::Jpeg), ("jpg", ImageFormat::Jpeg), ("webp", ImageFormat::Webp)];

struct Taken {
    image: Vec<u8>,
    legend: String,
    /// The masks that have covered nothing.
    unmatched: Vec<String>,
}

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
        max_height: (request.max_height > 0).then_some(request.max_height),
        clip: request.clip.clone(),
        is_transparent: request.transparent,
        is_compact: false,
    };
    check(&shot, &request)?;
    let tall = if request.full_page { TallViewport::open(tab).await? } else { None };
    let mut notices = screenshot::prepare(call, tab, &shot).await?;
    let mut taken = capture(call, tab, screen, &shot, &request).await?;
    if format.is_none() && taken.image.len() > SAFE_IMAGE_BYTES {
        shot.is_compact = true;
        taken = capture(call, tab, screen, &shot, &request).await?;
    }
    if format.is_none() && taken.image.len() > SAFE_IMAGE_BYTES && !request.transparent {
        notices.push("the image is a JPEG, since a PNG would pass 4 MiB. With format \"png\" it stays one".into());
        shot.format = ImageFormat::Jpeg;
        taken = capture(call, tab, screen, &shot, &request).await?;
    }
    let hidden = tall.as_ref().map_or(0.0, |tall| tall.hidden);
    OptionFuture::from(tall.map(TallViewport::close)).await.transpose()?;
    notices.extend(
        (hidden > 1.0).then(|| format!("a pane that scrolls by itself has {hidden:.0} more pixels than this shows")),
    );
    let Taken { image, legend, unmatched } = taken;
    notices.extend(unmatched.iter().map(|mask| format!("the mask {} matches nothing visible", quote(mask))));
    let size = imagesize::blob_size(&image)
        .map_err(|_| Error::limit("Chrome could not draw an image this large. Give a smaller max_width"))?;
    Ok(ScreenshotResponse {
        image,
        legend,
        notice: notices.join("; "),
        mime_type: shot.mime_type(),
        width: size.width as u32,
        height: size.height as u32,
        ..Default::default()
    })
}

fn check(shot: &Shot, request: &ScreenshotRequest) -> Result<()> {
    let problem = match (&shot.clip, &shot.area) {
        (Some(_), Area::Element(_)) => "give a selector or clip, not both",
        (Some(clip), _) if !(clip.width > 0.0 && clip.height > 0.0 && (clip.x + clip.y).is_finite()) => {
            "clip needs a width and a height above 0"
        }
        _ if shot.is_transparent && shot.format == ImageFormat::Jpeg => "a JPEG cannot be transparent",
        _ if request.mask.len() > limits::MASKS => {
            return Err(Error::limit(format!("mask has at most {} selectors", limits::MASKS)));
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(problem))
}

async fn capture(call: &Call, tab: &Tab, screen: &Screen, shot: &Shot, request: &ScreenshotRequest) -> Result<Taken> {
    // What moves meanwhile is covered at both of its places.
    let (mut boxes, unmatched) = masked_boxes(call, tab, &request.mask).await?;
    let (mut image, shown) = screenshot::screenshot(call, tab, screen, shot).await?;
    boxes.extend(masked_boxes(call, tab, &request.mask).await?.0);
    let masks = if boxes.is_empty() { boxes } else { screenshot::in_image(tab, boxes, shown.as_ref()).await? };
    let (marks, legend) = if request.annotate { marks(call, tab, shot, shown).await? } else { Default::default() };
    if !(marks.is_empty() && masks.is_empty()) {
        image = screenshot::annotate(tab, &image, shot, marks, masks).await?;
    }
    Ok(Taken { image, legend, unmatched })
}

async fn masked_boxes(call: &Call, tab: &Tab, selectors: &[String]) -> Result<(Vec<Edges>, Vec<String>)> {
    let (mut all, mut unmatched) = (Vec::new(), Vec::new());
    for selector in selectors {
        let boxes = masks::boxes(call, tab, &selector.parse()?).await?;
        unmatched.extend(boxes.is_empty().then(|| selector.clone()));
        all.extend(boxes);
    }
    Ok((all, unmatched))
}

/// The boxes of the controls, and their legend.
async fn marks(call: &Call, tab: &Tab, shot: &Shot, shown: Option<Rectangle>) -> Result<(Vec<Mark>, String)> {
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
    Ok((marks, legend))
}
