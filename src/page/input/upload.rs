//! Gives files to a page. The bytes go through DevTools, so nothing touches a disk on either side.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Click;
use super::click::click_element;
use crate::api::phrases::element_phrase;
use crate::api::proto::File;
use crate::call::Call;
use crate::error::{Error, Input, Reason, Result};
use crate::page::bridge::calls::{AddPiece, SetChosenFiles};
use crate::page::bridge::operations::{AimGoal, SetFiles, UploadedFile};
use crate::page::bridge::{self, signals};
use crate::page::find::{Acted, Search};
use crate::page::model::{Frame, Tab};
use crate::page::outcome::{dialogs, report};
use crate::selector::Selector;
use crate::words::quote;

const PIECE_BYTES: usize = 768 * 1024;

/// Also gives each its bytes and its type.
pub fn check_files(files: &mut [File]) -> Result<()> {
    for file in files {
        if ["", ".", ".."].contains(&file.name.as_str())
            || file.name.contains(['/', '\\', '\0'])
            || file.name.len() > 255
        {
            return Err(Error::invalid(format!(
                "{} is not a file's name. Give a plain name, and its content as text or data",
                quote(&file.name)
            )));
        }
        match (file.text.is_empty(), file.data.is_empty()) {
            (false, true) => file.data = std::mem::take(&mut file.text).into(),
            (false, false) => return Err(Error::invalid(format!("give {} either data or text", quote(&file.name)))),
            (true, _) => {}
        }
        if file.mime_type.is_empty() {
            file.mime_type = mime_guess::from_path(&file.name).first_or_octet_stream().to_string();
        }
    }
    Ok(())
}

/// Sends the bytes ahead, a piece at a time. Whole, a file would be copied several times on its way.
pub(super) async fn send_ahead(frame: &Frame, files: &[File]) -> Result<Vec<UploadedFile>> {
    for (index, piece) in files.iter().flat_map(|file| file.data.chunks(PIECE_BYTES)).enumerate().collect::<Vec<_>>() {
        bridge::call(frame, AddPiece { is_first: index == 0, base64: STANDARD.encode(piece) }).await?;
    }
    let describe = |File { name, mime_type, data, .. }: &File| UploadedFile {
        name: name.clone(),
        r#type: mime_type.clone(),
        pieces: data.len().div_ceil(PIECE_BYTES),
    };
    Ok(files.iter().map(describe).collect())
}

pub async fn upload(call: &Call, tab: &Tab, selector: &Selector, files: &[File]) -> Result<Acted> {
    let mut search = Search::new(call, tab, selector)?;
    let (found, _) = click_element(&mut search, AimGoal::Upload, &Click::default()).await?;
    let phrase = element_phrase(&found.element);
    let frame = if found.value.is_none() {
        let files = send_ahead(&found.frame, files).await?;
        search.again(&found).run(SetFiles { files }).await?.frame
    } else {
        call.waiting(Reason::ElementNotActionable, format!("{phrase} was clicked, but opened no file chooser"));
        let chooser = dialogs::take_file_chooser(&tab.context).await;
        call.stop_waiting();
        let problem = format!("{phrase} opened a file chooser with no file input behind it");
        let unfit = || Error::new(Reason::ElementNotActionable, &problem);
        let (frame, node) = tab.frame(&chooser.frame_id).zip(chooser.backend_node_id).ok_or_else(unfit)?;
        let files = send_ahead(&frame, files).await?;
        let outcome = match bridge::call_on(&frame, node, SetChosenFiles { files }).await? {
            Some(outcome) => outcome,
            None => signals::take_advance_answer(&tab.context)?.ok_or_else(unfit)?,
        };
        search.judge(&found.element, outcome)?.map_err(|_| unfit())?;
        frame
    };
    call.set_input(Input::Sent);
    let report = report::collect(call, &frame).await?.unwrap_or_default();
    Ok(Acted::on(found, report))
}
