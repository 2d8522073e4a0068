//! Has Chrome's own video encoder compress the frames, in a tab that callers never see.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::chrome::runtime::EvaluateParams;
use crate::error::{Error, Result};
use crate::page::Context;
use crate::page::bridge::remote::Evaluated;
use crate::page::storage::{Opened, open_at};

const SCRIPT: &str = include_str!("../../../injected/standalone/encoder.js");
/// WebCodecs needs a secure origin. No request for it leaves Chrome.
const ORIGIN: &str = "https://recording.invalid";

pub struct Encoder(Opened);

impl Encoder {
    pub async fn open(context: &Arc<Context>, (width, height): (u32, u32)) -> Result<Self> {
        let encoder = Self(open_at(context, ORIGIN).await?);
        let script = SCRIPT.replacen("export ", "", 1);
        encoder.run(format!("{script}; makeEncoder({width}, {height}).then(made => {{ self.encode = made }})")).await?;
        Ok(encoder)
    }

    /// Without an image, it repeats the last one.
    pub async fn encode(&self, jpeg: Option<&[u8]>, milliseconds: u32, is_key: bool) -> Result<Vec<u8>> {
        let jpeg = json!(jpeg.map(|jpeg| STANDARD.encode(jpeg)));
        let frame = self.run(format!("encode({jpeg}, {milliseconds}, {is_key})")).await?;
        STANDARD.decode(frame.as_str().unwrap_or_default()).map_err(|error| Error::internal(error.to_string()))
    }

    async fn run(&self, script: String) -> Result<Value> {
        let evaluate = EvaluateParams { await_promise: Some(true), ..EvaluateParams::new(script) };
        let (tab, _) = &self.0;
        let evaluated: Evaluated = tab.link.call_as(evaluate).await?;
        match evaluated.exception_details {
            Some(thrown) => Err(Error::internal(format!("cannot encode the video: {}", thrown.headline()))),
            None => Ok(evaluated.result.value),
        }
    }
}
