//! The address bar and the tab strip of a person who has control. Like their input, they pass the queue.

use crate::api::Action;
use crate::call::{Call, Caller};
use crate::error::{Error, Result};
use crate::page::{Destination, Until};
use crate::session::lifecycle::registry::Sessions;
use crate::{actions, address};

impl Sessions {
    pub async fn browse(&self, id: &str, action: Action) -> Result<()> {
        actions::validate(&action)?;
        let destination = match &action {
            Action::Navigate(request) => {
                Some(Destination::Url(address::page_url(&request.url, self.warm_pool.defaults.allow_file_urls)?))
            }
            Action::Back(_) => Some(Destination::Back),
            Action::Forward(_) => Some(Destination::Forward),
            Action::Refresh(_) => Some(Destination::Reload),
            Action::SwitchTab(_) if action.options().tab_id == 0 => return Err(Error::required("tab_id")),
            Action::SwitchTab(_) => None,
            _ => return Err(Error::invalid("action must be navigate, back, forward, refresh or switch_tab")),
        };
        let session = self.find(id)?;
        let context = session.context_for_a_person()?;
        let call = Call::start(action.options().clone(), Caller::default());
        let tab = context.tab(call.options.tab_id).await?;
        let Some(destination) = destination else {
            tab.activate();
            return Ok(());
        };
        let going = call.bound(tab.navigate(&call, &destination, Until::Commit), || tab.stall());
        let result = session.closed.run_until_cancelled(going).await.unwrap_or_else(|| Err(session.closed_error()));
        result.map_err(|mut error| {
            context.redactor().inspect(|redactor| redactor.redact(&mut error.message));
            Error { input: call.input(), ..error }
        })
    }
}
