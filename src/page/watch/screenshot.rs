//! Screenshots and PDFs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

use super::overlay;
use super::screencast::Screen;
use crate::api::proto::Rectangle;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::chrome::CallError;
pub use crate::chrome::protocol::page::ImageFormat;
use crate::chrome::protocol::page::{BringToFront, CaptureScreenshot, Clip, GetLayoutMetrics, PrintToPdf};
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::bridge::calls::Annotate;
use crate::page::bridge::operations::Corners;
use crate::page::bridge::{self, FramePoint, Mark};
use crate::page::find::Search;
use crate::page::model::Tab;
use crate::selector::Selector;

pub enum Area {
    Viewport,
    FullPage,
    Element(Selector),
}

pub struct Shot {
    pub area: Area,
    pub format: ImageFormat,
    pub quality: u32,
    pub max_width: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    css_visual_viewport: View,
    css_content_size: Size,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct View {
    page_x: f64,
    page_y: f64,
}

#[derive(Deserialize)]
struct Size {
    width: f64,
    height: f64,
}

impl Shot {
    pub fn mime_type(&self) -> String {
        match self.format {
            ImageFormat::Png => "image/png",
            ImageFormat::Jpeg => "image/jpeg",
            ImageFormat::Webp => "image/webp",
        }
        .into()
    }
}

/// The image, and the part of the page that it shows unless that is the plain viewport.
pub async fn screenshot(call: &Call, tab: &Tab, screen: &Screen, shot: &Shot) -> Result<(Vec<u8>, Option<Rectangle>)> {
    let clip = clip(call, tab, shot).await?;
    let shown = clip.as_ref().map(|(Clip { x, y, width, height, .. }, _)| Rectangle {
        x: *x,
        y: *y,
        width: *width,
        height: *height,
    });
    let _pause = clip.is_some().then(|| screen.pause());
    // With a window, only the tab in front draws.
    if tab.context.state().tabs.count() > 1 {
        tab.link.post(BringToFront {});
    }
    overlay::finish_drawing(tab).await;
    let capture = CaptureScreenshot {
        format: shot.format,
        quality: (shot.format != ImageFormat::Png).then_some(shot.quality),
        capture_beyond_viewport: clip.as_ref().map(|(_, beyond)| *beyond),
        clip: clip.map(|(clip, _)| clip),
        optimize_for_speed: true,
    };
    Ok((decode(tab.link.call(capture).await?.data)?, shown))
}

/// Draws labelled boxes on a screenshot.
pub async fn annotate(tab: &Tab, image: &[u8], shot: &Shot, marks: Vec<Mark>) -> Result<Vec<u8>> {
    let request = Annotate { base64: STANDARD.encode(image), r#type: shot.mime_type(), quality: shot.quality, marks };
    let annotated = bridge::call(&tab.document().await?, request).await?;
    decode(annotated.ok_or_else(|| Error::new(Reason::NavigationInterrupted, "the page went away meanwhile"))?)
}

/// `paper` is in inches.
pub async fn pdf(
    tab: &Tab,
    paper: Option<(f64, f64)>,
    landscape: bool,
    background: bool,
    pages: String,
) -> Result<Vec<u8>> {
    let print = PrintToPdf {
        paper_width: paper.map(|(width, _)| width),
        paper_height: paper.map(|(_, height)| height),
        prefer_css_page_size: paper.is_none(),
        landscape,
        print_background: background,
        page_ranges: pages,
    };
    match tab.link.call(print).await {
        Err(CallError::Refused(cause)) if cause.contains("range") => {
            Err(Error::invalid(format!("page_ranges: {cause}")))
        }
        reply => decode(reply?.data),
    }
}

/// The part of the page to capture and whether it reaches beyond the viewport; none for the plain viewport.
async fn clip(call: &Call, tab: &Tab, shot: &Shot) -> Result<Option<(Clip, bool)>> {
    let viewport = &tab.context.settings().viewport;
    let (view_width, view_height, density) =
        (f64::from(viewport.width), f64::from(viewport.height), viewport.device_scale_factor);
    let scale_for = |width: f64| shot.max_width.map_or(1.0, |most| (f64::from(most) / (width * density)).min(1.0));
    let in_view = match &shot.area {
        Area::Viewport if scale_for(view_width) == 1.0 => {
            return check_size(view_width, view_height, density, shot).map(|()| None);
        }
        Area::Viewport => Some([0.0, 0.0, view_width, view_height]),
        Area::Element(selector) => Some(bounds(call, tab, selector).await?),
        Area::FullPage => None,
    };
    let Metrics { css_visual_viewport: view, css_content_size: page } = tab.link.call_as(GetLayoutMetrics {}).await?;
    let [left, top, right, bottom] = in_view
        .map_or([0.0, 0.0, page.width, page.height], |[left, top, right, bottom]| {
            [left + view.page_x, top + view.page_y, right + view.page_x, bottom + view.page_y]
        });
    let (x, y) = (left.round().max(0.0), top.round().max(0.0));
    let (width, height) = ((right.round() - x).max(1.0), (bottom.round() - y).max(1.0));
    let scale = scale_for(width).max(1.0 / width.min(height));
    check_size(width, height, scale * density, shot)?;
    let beyond = x + 1.0 < view.page_x
        || y + 1.0 < view.page_y
        || right > view.page_x + view_width
        || bottom > view.page_y + view_height;
    if beyond {
        call.allow(NAVIGATION_TIMEOUT);
    }
    Ok(Some((Clip { x, y, width, height, scale }, beyond)))
}

/// Left, top, right and bottom in the main frame's viewport.
async fn bounds(call: &Call, tab: &Tab, selector: &Selector) -> Result<[f64; 4]> {
    let mut search = Search::new(call, tab, selector)?;
    let mut frames_scrolled = false;
    loop {
        let found = search.run(Corners {}).await?;
        // A scroll reaches the frames around this one in its own time.
        if !found.frame.is_main() && !std::mem::replace(&mut frames_scrolled, true) {
            bridge::next_frame(tab).await;
            continue;
        }
        match search.judge(&found.element, bridge::to_main_frame(&found.frame, found.value, false).await?)? {
            Ok(corners) => return Ok(FramePoint::bounds(&corners)),
            Err(obstacle) => search.wait(obstacle).await?,
        }
    }
}

fn check_size(width: f64, height: f64, scale: f64, shot: &Shot) -> Result<()> {
    let (width, height) = ((width * scale).round(), (height * scale).round());
    let longest_side = if shot.format == ImageFormat::Webp { 16_383.0 } else { 65_500.0 };
    if width * height > limits::SCREENSHOT_PIXELS || width.max(height) > longest_side {
        let most = limits::SCREENSHOT_PIXELS / 1e6;
        let problem = format!(
            "the image would be {width} x {height} pixels; the limits are {longest_side} a side and {most} million in all"
        );
        return Err(Error::limit(format!("{problem}. Give a smaller max_width, or a selector")));
    }
    Ok(())
}

fn decode(base64: String) -> Result<Vec<u8>> {
    STANDARD.decode(base64).map_err(|error| Error::internal(format!("Chrome sent bad base64: {error}")))
}
