//! Gives files to a page. The bytes go through DevTools, so nothing touches a disk on either side.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::api::proto::File;
use crate::call::Call;
use crate::chrome::protocol::dom::BackendNodeId;
use crate::error::{Error, Input, Reason, Result};
use crate::page::find::search::{Outcome, Search};
use crate::page::{Acted, Click, Operation, Tab};
use crate::selector::Selector;
use crate::words::element_phrase;

impl Tab {
    pub async fn upload(&self, call: &Call, selector: &Selector, files: &[File]) -> Result<Acted> {
        let encode =
            |file: &File| json!({"name": file.name, "type": file.mime_type, "base64": STANDARD.encode(&file.data)});
        let request = json!({"files": files.iter().map(encode).collect::<Value>()});
        let mut search = Search::new(self, call, selector)?;
        let (found, _) = search.click(Operation::AimToUpload, json!({}), &Click::default()).await?;
        let phrase = element_phrase(&found.element);
        let frame = if found.value.is_none() {
            search.again(&found).run::<()>(Operation::SetFiles, request).await?.frame
        } else {
            call.waiting(Reason::ElementNotActionable, format!("{phrase} was clicked, but opened no file chooser"));
            let chooser = self.context.until(|state| state.record.file_chooser.take()).await;
            call.stop_waiting();
            let unfit = || {
                Error::new(
                    Reason::ElementNotActionable,
                    format!("{phrase} opened a file chooser with no file input behind it"),
                )
            };
            let (frame, node) = self.frame(&chooser.frame).zip(chooser.node).ok_or_else(unfit)?;
            let outcome: Outcome<()> = frame
                .or_advance_answer(frame.call_on(BackendNodeId::new(node), "setChosenFiles", request))
                .await?
                .ok_or_else(unfit)?;
            search.judge(&found.element, outcome)?.map_err(|_| unfit())?;
            frame
        };
        call.set_input(Input::Sent);
        let report = frame.collect(call).await?.unwrap_or_default();
        Ok(Acted::on(found, report))
    }
}
