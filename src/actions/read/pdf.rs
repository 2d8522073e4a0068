//! Pdf.

use crate::api::proto::{PdfRequest, PdfResponse};
use crate::call::{Call, NAVIGATION_TIMEOUT};
use crate::error::{Error, Result};
use crate::page::Tab;
use crate::page::watch::pdf::{self, PrintToPdf};
use crate::words::quote;

/// All lengths here are in inches.
const MILLIMETRE: f64 = 1.0 / 25.4;
const UNITS: &[(&str, f64)] =
    &[("mm", MILLIMETRE), ("cm", 10.0 * MILLIMETRE), ("in", 1.0), ("px", 1.0 / 96.0), ("pt", 1.0 / 72.0)];
const PAPERS: &[(&str, (f64, f64))] = &[
    ("letter", (8.5, 11.0)),
    ("legal", (8.5, 14.0)),
    ("tabloid", (11.0, 17.0)),
    ("a3", (11.69, 16.54)),
    ("a4", (8.27, 11.69)),
    ("a5", (5.83, 8.27)),
    ("a6", (4.13, 5.83)),
];
/// PDF readers take no longer side.
const LONGEST_SIDE: f64 = 200.0;
const SHORTEST_SIDE: f64 = 10.0 * MILLIMETRE;
const MARGIN: f64 = 10.0 * MILLIMETRE;

pub async fn pdf(call: &Call, tab: &Tab, request: PdfRequest) -> Result<PdfResponse> {
    let paper = (!request.paper.is_empty()).then(|| paper(&request.paper)).transpose()?;
    if request.scale != 0.0 && !(0.1..=2.0).contains(&request.scale) {
        return Err(Error::invalid("scale is from 0.1 to 2"));
    }
    let room_for = |html: &str| if html.is_empty() { MARGIN } else { 2.0 * MARGIN };
    let [top, right, bottom, left] = match request.margin.as_str() {
        "" => [room_for(&request.header_html), MARGIN, room_for(&request.footer_html), MARGIN],
        given => margins(given)?,
    };
    // Chrome's own style for these has letters too small to see, and starts at the paper's edge.
    let in_place = |html: &str| {
        let style =
            format!("font: 10px sans-serif; width: 100%; box-sizing: border-box; padding: 0 {right}in 0 {left}in");
        format!("<div style=\"{style}; -webkit-print-color-adjust: exact\">{html}</div>")
    };
    let size = paper.map(|(width, height)| if request.landscape { (height, width) } else { (width, height) });
    let page_style = [
        size.map(|(width, height)| format!("size: {width}in {height}in !important;")),
        (!request.margin.is_empty()).then(|| format!("margin: {top}in {right}in {bottom}in {left}in !important;")),
    ];
    let print = PrintToPdf {
        paper_width: paper.map(|(width, _)| width),
        paper_height: paper.map(|(_, height)| height),
        prefer_css_page_size: paper.is_none(),
        landscape: request.landscape,
        print_background: request.print_background,
        page_ranges: request.page_ranges,
        display_header_footer: !(request.header_html.is_empty() && request.footer_html.is_empty()),
        header_template: in_place(&request.header_html),
        footer_template: in_place(&request.footer_html),
        generate_document_outline: request.outline,
        scale: (request.scale != 0.0).then_some(request.scale),
        margin_top: Some(top),
        margin_right: Some(right),
        margin_bottom: Some(bottom),
        margin_left: Some(left),
    };
    call.allow(NAVIGATION_TIMEOUT);
    let (pdf, notice) = pdf::print(call, tab, print, page_style.into_iter().flatten().collect()).await?;
    Ok(PdfResponse {
        pdf,
        notice: notice.unwrap_or_default(),
        mime_type: "application/pdf".into(),
        ..Default::default()
    })
}

fn paper(given: &str) -> Result<(f64, f64)> {
    let text = given.to_lowercase().replace(' ', "");
    let named = PAPERS.iter().find(|(name, _)| *name == text).map(|(_, size)| *size);
    // The unit px has an x too, so each place is tried.
    let mut cuts = text.match_indices(['x', '×']).map(|(at, sign)| (&text[..at], &text[at + sign.len()..]));
    let sized = cuts.find_map(|(width, height)| {
        let unit = height.trim_start_matches(|letter: char| !letter.is_alphabetic());
        length(width).or_else(|| length(&format!("{width}{unit}"))).zip(length(height))
    });
    match named.or(sized) {
        Some(size) if [size.0, size.1].iter().all(|side| (SHORTEST_SIDE..=LONGEST_SIDE).contains(side)) => Ok(size),
        Some(_) => Err(Error::invalid("the sides of paper are from 1 cm to 200 in")),
        None => {
            let names: Vec<_> = PAPERS.iter().map(|(name, _)| *name).collect();
            let problem = format!(
                "paper cannot be {}; it is one of {}, or a size such as 100mm x 150mm",
                quote(given),
                names.join(", ")
            );
            Err(Error::invalid(problem))
        }
    }
}

/// Top, right, bottom and left.
fn margins(given: &str) -> Result<[f64; 4]> {
    let spaced = UNITS.iter().fold(given.to_lowercase(), |text, (unit, _)| text.replace(&format!(" {unit}"), unit));
    match spaced.split_whitespace().map(length).collect::<Option<Vec<_>>>().unwrap_or_default()[..] {
        [all] => Ok([all; 4]),
        [vertical, sides] => Ok([vertical, sides, vertical, sides]),
        [top, sides, bottom] => Ok([top, sides, bottom, sides]),
        [top, right, bottom, left] => Ok([top, right, bottom, left]),
        _ => Err(Error::invalid(format!(
            "margin {} is not one to four lengths in mm, cm, in, px or pt, such as 20mm 15mm",
            quote(given)
        ))),
    }
}

fn length(text: &str) -> Option<f64> {
    let measured = UNITS.iter().find_map(|(unit, inches)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * inches));
    measured.or((text == "0").then_some(0.0)).filter(|inches| (0.0..f64::INFINITY).contains(inches))
}
