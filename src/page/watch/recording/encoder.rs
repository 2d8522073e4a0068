//! Has Chrome's own video encoder compress the frames, in a tab that callers never see.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::chrome::protocol::runtime::Evaluate;
use crate::error::{Error, Result};
use crate::page::bridge::Evaluated;
use crate::page::bridge::scripts::ENCODER;
use crate::page::model::Context;
use crate::page::targets::HiddenTab;

/// WebCodecs needs a secure origin. No request for it leaves Chrome.
const ORIGIN: &str = "https://recording.invalid";

pub struct Encoder(HiddenTab);

impl Encoder {
    pub async fn open(context: &Arc<Context>, (width, height): (u32, u32)) -> Result<Self> {
        let encoder = Self(HiddenTab::open(context).await?);
        encoder.0.go_to(ORIGIN).await?;
        encoder.run(format!("{ENCODER}({width}, {height}).then(made => {{ self.encode = made }})")).await?;
        Ok(encoder)
    }

    /// Without an image, it repeats the last one.
    pub async fn encode(&self, jpeg: Option<&[u8]>, milliseconds: u32, is_key: bool) -> Result<Vec<u8>> {
        let jpeg = json!(jpeg.map(|jpeg| STANDARD.encode(jpeg)));
        let frame = self.run(format!("encode({jpeg}, {milliseconds}, {is_key})")).await?;
        STANDARD.decode(frame.as_str().unwrap_or_default()).map_err(|error| Error::internal(error.to_string()))
    }

    async fn run(&self, script: String) -> Result<Value> {
        let evaluate = Evaluate { await_promise: Some(true), ..Evaluate::new(script) };
        let evaluated: Evaluated = self.0.unless_crashed(self.0.link.call_as(evaluate)).await?;
        match evaluated.exception_details {
            Some(thrown) => Err(Error::internal(format!("cannot encode the video: {}", thrown.headline()))),
            None => Ok(evaluated.result.value),
        }
    }
}
