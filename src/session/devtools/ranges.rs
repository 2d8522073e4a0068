//! Keeps numbers in the ranges that Chrome survives. One process draws for all contexts, and a surface that is too
//! large, or a number that overflows, stalls or ends it.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::checks::Params;
use crate::error::{Error, Result};
use crate::limits;
use crate::words::quote;

const SIDES: RangeInclusive<f64> = 0.0..=100_000.0;
const SCALES: RangeInclusive<f64> = 0.01..=1000.0;
const PLACES: RangeInclusive<f64> = -1e7..=1e7;

pub fn within_size(params: Params) -> Result<Params> {
    let nested = ["bounds", "clip", "viewport"].into_iter().filter_map(|name| params.get(name)?.as_object());
    for area in nested.chain([&params]) {
        // Zero keeps what the tab has, which is taken to be the usual.
        let number = |name: &str, usual: f64, range| match area.get(name).and_then(Value::as_f64) {
            None | Some(0.0) => Ok(usual),
            Some(number) => within(name, number, range, ""),
        };
        let scale = number("scale", 1.0, SCALES)? * number("deviceScaleFactor", 1.0, SCALES)?;
        let (width, height) = (number("width", 1280.0, SIDES)? * scale, number("height", 720.0, SIDES)? * scale);
        check_pixels(width * height)?;
        within("a scaled side", width.max(height), SIDES, " pixels")?;
        for name in ["x", "y", "left", "top"] {
            number(name, 0.0, PLACES)?;
        }
    }
    Ok(params)
}

pub fn check_pixels(pixels: f64) -> Result<()> {
    match pixels > limits::SCREENSHOT_PIXELS {
        true => Err(Error::limit(format!("that is {pixels} pixels; the limit is {}", limits::SCREENSHOT_PIXELS))),
        false => Ok(()),
    }
}

pub fn on_real_paper(params: Params) -> Result<Params> {
    for (name, number) in numbers(&params).filter(|(name, _)| name.starts_with("paper") || name.starts_with("margin")) {
        within(name, number, if name.starts_with("paper") { 0.1 } else { 0.0 }..=10_000.0, " inches")?;
    }
    Ok(params)
}

pub fn with_real_offsets(params: Params) -> Result<Params> {
    for (name, number) in numbers(&params) {
        within(name, number, 0.0..=limits::MESSAGE_BYTES as f64, "")?;
    }
    Ok(params)
}

fn numbers(params: &Params) -> impl Iterator<Item = (&str, f64)> {
    params.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_f64()?)))
}

fn within(name: &str, number: f64, range: RangeInclusive<f64>, unit: &str) -> Result<f64> {
    match range.contains(&number) {
        true => Ok(number),
        false => Err(Error::limit(format!("{} must be {} to {}{unit}", quote(name), range.start(), range.end()))),
    }
}
