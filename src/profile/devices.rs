//! The phones and tablets that a session can pass for.

use crate::api::proto::Viewport;
use crate::error::{Error, Result};
use crate::words::{quote, suggestion};

const LANDSCAPE: &str = "landscape";

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    IPhone,
    IPad,
    /// It holds the model, as client hints name it.
    AndroidPhone(&'static str),
    AndroidTablet(&'static str),
}

#[derive(Clone, PartialEq)]
pub struct Device {
    pub name: String,
    pub system: System,
    pub viewport: Viewport,
}

/// The name, the system, the size that the browser's bars leave to a page, and the scale.
const DEVICES: &[(&str, System, u32, u32, f64)] = &[
    ("iPhone SE", System::IPhone, 375, 667, 2.0),
    ("iPhone 12", System::IPhone, 390, 664, 3.0),
    ("iPhone 13", System::IPhone, 390, 664, 3.0),
    ("iPhone 13 Mini", System::IPhone, 375, 629, 3.0),
    ("iPhone 14", System::IPhone, 390, 664, 3.0),
    ("iPhone 14 Pro", System::IPhone, 393, 660, 3.0),
    ("iPhone 14 Pro Max", System::IPhone, 430, 740, 3.0),
    ("iPhone 15", System::IPhone, 393, 659, 3.0),
    ("iPhone 15 Pro", System::IPhone, 393, 659, 3.0),
    ("iPhone 15 Pro Max", System::IPhone, 430, 739, 3.0),
    ("iPhone 16", System::IPhone, 393, 659, 3.0),
    ("iPad", System::IPad, 810, 1080, 2.0),
    ("iPad Mini", System::IPad, 768, 1024, 2.0),
    ("iPad Pro 11", System::IPad, 834, 1194, 2.0),
    ("Pixel 5", System::AndroidPhone("Pixel 5"), 393, 727, 2.75),
    ("Pixel 7", System::AndroidPhone("Pixel 7"), 412, 839, 2.625),
    ("Pixel 8", System::AndroidPhone("Pixel 8"), 412, 839, 2.625),
    ("Galaxy S24", System::AndroidPhone("SM-S921U"), 360, 780, 3.0),
    ("Galaxy Tab S9", System::AndroidTablet("SM-X710"), 640, 1024, 2.5),
];

impl Device {
    /// Letter case and the marks between words do not count. The empty name gives `None`.
    pub fn named(given: &str) -> Result<Option<Self>> {
        if given.is_empty() {
            return Ok(None);
        }
        let letters = |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "").to_lowercase();
        let wanted = letters(given);
        let (wanted, is_turned) = wanted.strip_suffix(LANDSCAPE).map_or((&*wanted, false), |name| (name, true));
        let Some(&(name, system, width, height, device_scale_factor)) =
            DEVICES.iter().find(|known| letters(known.0) == wanted)
        else {
            let names: Vec<_> = DEVICES.iter().map(|known| known.0).collect();
            return Err(Error::invalid(format!("there is no device {}. {}", quote(given), suggestion(given, &names))));
        };
        let (name, width, height) =
            if is_turned { (format!("{name} {LANDSCAPE}"), height, width) } else { (name.into(), width, height) };
        let viewport = Viewport { width, height, device_scale_factor, mobile: Some(true), touch: Some(true) };
        Ok(Some(Self { name, system, viewport }))
    }

    /// An Android device has the Chrome that really runs, as sites choose their code by its version.
    pub fn user_agent(&self, chrome_version: &str) -> String {
        let safari = |hardware: &str| {
            format!(
                "Mozilla/5.0 ({hardware} OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 \
                 Mobile/15E148 Safari/604.1"
            )
        };
        let chrome = |model: &str, form: &str| {
            format!(
                "Mozilla/5.0 (Linux; Android 14; {model}) AppleWebKit/537.36 (KHTML, like Gecko) \
                 Chrome/{chrome_version} {form}Safari/537.36"
            )
        };
        match self.system {
            System::IPhone => safari("iPhone; CPU iPhone"),
            System::IPad => safari("iPad; CPU"),
            System::AndroidPhone(model) => chrome(model, "Mobile "),
            System::AndroidTablet(model) => chrome(model, ""),
        }
    }
}
