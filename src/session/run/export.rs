//! Keeping a session's journal, and ExportFlow.

use std::sync::Arc;
use std::time::SystemTime;

use futures_util::future::{FutureExt, OptionFuture};

use super::worker::Worker;
use crate::actions::{self, Resources};
use crate::api::proto::{ExportFlowRequest, ExportFlowResponse};
use crate::api::{Action, Reply};
use crate::call::Call;
use crate::error::Result;
use crate::page::Context;
use crate::page::find::targets::{self, Wishes};
use crate::session::flow_export::{Draft, Journal};
use crate::store::FilePath;

impl Worker {
    /// Runs an action on a page, and notes it in the journal if it succeeds.
    pub(super) async fn run_noted(
        &mut self,
        context: &Arc<Context>,
        call: &Call,
        action: Action,
        must_be_alone: bool,
    ) -> Result<Reply> {
        let mut draft = Draft::of(context, &action);
        let has_room = !self.session.journal().is_full();
        let mut named = draft.as_mut().filter(|_| has_room);
        if let Some(draft) = &mut named {
            draft.name_point(context, call).await;
        }
        let names = named.as_ref().is_some_and(|draft| draft.wants_names());
        targets::begin(context, Wishes { names, must_be_alone });
        let resources =
            Resources { readings: &mut self.readings, store: &self.services.store, watchers: &self.session.watchers };
        // The question about a ref goes out just ahead of the action's own, and so costs no round trip.
        let naming = OptionFuture::from(named.map(|draft| draft.name_refs(context, call))).map(Ok);
        let (_, mut reply) = tokio::try_join!(biased; naming, actions::run(context, call, action, resources))?;
        if let Some(draft) = draft {
            self.session.journal().record(context, draft, &mut reply);
        }
        Ok(reply)
    }

    pub(super) async fn export_flow(&mut self, request: ExportFlowRequest) -> Result<ExportFlowResponse> {
        let secret_names: Vec<_> =
            self.session.profile.request()?.secrets.into_iter().map(|secret| secret.name).collect();
        let redactor = self.session.profile.redactor();
        if let Some(context) = self.session.living_context() {
            self.session.journal().note_sent(&context, SystemTime::now());
        }
        let mut response = self.session.journal().export(redactor.as_deref(), &secret_names);
        if !request.path.is_empty() {
            let path = flow_file(&request.path)?;
            self.services.store.write_file(&path, &response.js).await?;
            response.path = path.as_str().into();
        }
        if request.clear {
            *self.session.journal() = Journal::default();
        }
        Ok(response)
    }
}

/// Where `Flow.run` looks first for that name.
fn flow_file(name: &str) -> Result<FilePath> {
    let name: FilePath = name.parse()?;
    let name = name.as_str().strip_prefix("flows/").unwrap_or(name.as_str());
    format!("flows/{name}{}", if name.to_lowercase().ends_with(".js") { "" } else { ".js" }).parse()
}
