//! Screenshots.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::json;

use super::overlay;
use super::ready::until_ready;
use super::screencast::Screen;
use crate::api::proto::Rectangle;
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::chrome::protocol::emulation::SetDefaultBackground;
pub use crate::chrome::protocol::page::ImageFormat;
use crate::chrome::protocol::page::{BringToFront, CaptureScreenshot, Clip, GetLayoutMetrics};
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::bridge::calls::Annotate;
use crate::page::bridge::operations::Corners;
use crate::page::bridge::{self, Edges, FramePoint, Mark};
use crate::page::find::Search;
use crate::page::model::Tab;
use crate::selector::Selector;

#[derive(Default)]
pub enum Area {
    #[default]
    Viewport,
    FullPage,
    Element(Selector),
}

#[derive(Default)]
pub struct Shot {
    pub area: Area,
    /// A part of the viewport or of the full page.
    pub clip: Option<Rectangle>,
    pub is_transparent: bool,
    /// It spends time on making a PNG small.
    pub is_compact: bool,
    pub format: ImageFormat,
    pub quality: u32,
    pub max_width: Option<u32>,
    /// What lies below this many pixels of the image is cut off.
    pub max_height: Option<u32>,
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
    offset_x: f64,
    offset_y: f64,
    /// It is below one where a phone shows a wide page whole.
    scale: f64,
}

/// The part of the page to capture.
struct Part {
    clip: Clip,
    is_beyond_viewport: bool,
    /// How many CSS pixels `max_height` has cut off.
    cut_off: f64,
}

/// Dropping it gives the tab its white background back.
struct Transparency<'a>(&'a Tab);

impl Drop for Transparency<'_> {
    fn drop(&mut self) {
        self.0.link.post(SetDefaultBackground { color: None });
    }
}

#[derive(Deserialize)]
struct Size {
    width: f64,
    height: f64,
}

impl View {
    fn size(&self, tab: &Tab) -> (f64, f64) {
        let viewport = &tab.context.settings().viewport;
        (f64::from(viewport.width) / self.scale, f64::from(viewport.height) / self.scale)
    }

    fn in_page(&self, [left, top, right, bottom]: Edges) -> Edges {
        let (x, y) = (self.page_x - self.offset_x, self.page_y - self.offset_y);
        [left + x, top + y, right + x, bottom + y]
    }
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

/// Waits for the fonts, and for the images that the picture will show. Gives notices of what it will lack.
pub async fn prepare(call: &Call, tab: &Tab, shot: &Shot) -> Result<Vec<String>> {
    let part = part_to_capture(call, tab, shot).await?;
    let cut = part.as_ref().filter(|part| part.cut_off > 0.0).map(|Part { clip, cut_off, .. }| {
        format!(
            "max_height has cut off the last {cut_off} pixels. For those, give full_page and the clip {}",
            json!({"x": clip.x as u32, "y": (clip.y + clip.height) as u32, "width": clip.width as u32, "height": *cut_off as u32})
        )
    });
    let edges = part.map(|Part { clip: Clip { x, y, width, height, .. }, .. }| [x, y, x + width, y + height]);
    Ok(until_ready(call, tab, edges).await?.into_iter().chain(cut).collect())
}

/// Turns boxes in the viewport into fractions of an image that shows that part of the page, or else the viewport.
pub async fn in_image(tab: &Tab, boxes: Vec<Edges>, shown: Option<&Rectangle>) -> Result<Vec<Edges>> {
    let view = tab.link.call_as::<Metrics, _>(GetLayoutMetrics {}).await?.css_visual_viewport;
    let (width, height) = view.size(tab);
    let shown = shown.cloned().unwrap_or(Rectangle { x: view.page_x, y: view.page_y, width, height });
    let fractions = |edges: Edges| {
        // Chrome paints a box to the nearest whole pixel.
        let [left, top, right, bottom] = view.in_page(edges);
        let [left, top, right, bottom] = [left.floor(), top.floor(), right.ceil(), bottom.ceil()];
        let (across, down) = (|x: f64| (x - shown.x) / shown.width, |y: f64| (y - shown.y) / shown.height);
        [across(left), down(top), across(right), down(bottom)]
    };
    Ok(boxes.into_iter().map(fractions).collect())
}

/// The image, and the part of the page that it shows unless that is the plain viewport.
pub async fn screenshot(call: &Call, tab: &Tab, screen: &Screen, shot: &Shot) -> Result<(Vec<u8>, Option<Rectangle>)> {
    let part = part_to_capture(call, tab, shot).await?;
    let shown = part.as_ref().map(|Part { clip: Clip { x, y, width, height, .. }, .. }| Rectangle {
        x: *x,
        y: *y,
        width: *width,
        height: *height,
    });
    let _pause = part.is_some().then(|| screen.pause());
    // With a window, only the tab in front draws.
    if tab.context.state().tabs.count() > 1 {
        tab.link.post(BringToFront {});
    }
    overlay::finish_drawing(tab).await;
    let _transparency = shot.is_transparent.then(|| {
        tab.link.post(SetDefaultBackground { color: Some(json!({"r": 0, "g": 0, "b": 0, "a": 0})) });
        Transparency(tab)
    });
    let capture = CaptureScreenshot {
        format: shot.format,
        quality: (shot.format != ImageFormat::Png).then_some(shot.quality),
        capture_beyond_viewport: part.as_ref().map(|part| part.is_beyond_viewport),
        clip: part.map(|part| part.clip),
        optimize_for_speed: !shot.is_compact,
    };
    Ok((decode(tab.link.call(capture).await?.data)?, shown))
}

/// Draws labelled boxes on a screenshot, and paints over the masks.
pub async fn annotate(tab: &Tab, image: &[u8], shot: &Shot, marks: Vec<Mark>, masks: Vec<Edges>) -> Result<Vec<u8>> {
    let request =
        Annotate { base64: STANDARD.encode(image), r#type: shot.mime_type(), quality: shot.quality, marks, masks };
    let annotated = bridge::call(&tab.document().await?, request).await?;
    decode(annotated.ok_or_else(|| Error::new(Reason::NavigationInterrupted, "the page went away meanwhile"))?)
}

/// There is none for the plain viewport.
async fn part_to_capture(call: &Call, tab: &Tab, shot: &Shot) -> Result<Option<Part>> {
    let viewport = &tab.context.settings().viewport;
    let (view_width, view_height, density) =
        (f64::from(viewport.width), f64::from(viewport.height), viewport.device_scale_factor);
    let scale_for = |width: f64| shot.max_width.map_or(1.0, |most| (f64::from(most) / (width * density)).min(1.0));
    let most_height = shot.max_height.map_or(f64::INFINITY, f64::from) / density;
    let in_view = match &shot.area {
        Area::Viewport if shot.clip.is_none() && scale_for(view_width) == 1.0 && view_height <= most_height => {
            return check_size(view_width, view_height, density, shot).map(|()| None);
        }
        Area::Element(selector) => Some(bounds(call, tab, selector).await?),
        Area::Viewport | Area::FullPage => None,
    };
    let Metrics { css_visual_viewport: view, css_content_size: page } = tab.link.call_as(GetLayoutMetrics {}).await?;
    let (view_width, view_height) = view.size(tab);
    let whole = match (in_view, &shot.area) {
        (Some(edges), _) => view.in_page(edges),
        (None, Area::FullPage) => [0.0, 0.0, page.width, page.height],
        (None, _) => [view.page_x, view.page_y, view.page_x + view_width, view.page_y + view_height],
    };
    let [left, top, right, bottom] = shot.clip.as_ref().map_or(Ok(whole), |part| part_of(whole, part))?;
    let (x, y) = (left.round().max(0.0), top.round().max(0.0));
    let (width, height) = ((right.round() - x).max(1.0), (bottom.round() - y).max(1.0));
    let scale = scale_for(width).max(1.0 / width.min(height));
    let cut_off = (height - (most_height / scale).floor().max(1.0)).max(0.0);
    let (height, bottom) = (height - cut_off, bottom - cut_off);
    check_size(width, height, scale * density, shot)?;
    let beyond = x + 1.0 < view.page_x
        || y + 1.0 < view.page_y
        || right > view.page_x + view_width
        || bottom > view.page_y + view_height;
    if beyond {
        call.allow(NAVIGATION_TIMEOUT);
    }
    Ok(Some(Part { clip: Clip { x, y, width, height, scale }, is_beyond_viewport: beyond, cut_off }))
}

fn part_of([left, top, right, bottom]: Edges, part: &Rectangle) -> Result<Edges> {
    let (x, y) = (left + part.x, top + part.y);
    let edges = [x.max(left), y.max(top), (x + part.width).min(right), (y + part.height).min(bottom)];
    if edges[0] < edges[2] && edges[1] < edges[3] {
        return Ok(edges);
    }
    let (width, height) = (right - left, bottom - top);
    Err(Error::invalid(format!(
        "clip is outside the {width:.0} x {height:.0} pixels that there are. With full_page it counts from the top of the page"
    )))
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

pub(super) fn decode(base64: String) -> Result<Vec<u8>> {
    STANDARD.decode(base64).map_err(|error| Error::internal(format!("Chrome sent bad base64: {error}")))
}
