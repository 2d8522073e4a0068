//! A context's passkeys. Chrome's virtual authenticator belongs to one tab, so each tab gets a copy of all.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::UNIX_EPOCH;

use futures_util::future::{BoxFuture, FutureExt, Shared, join_all};
use serde::Deserialize;
use serde_json::json;

use crate::checkpoint::Passkey;
use crate::chrome::protocol::webauthn::{AddAuthenticator, AddCredential, ClearCredentials, Credential, Enable};
use crate::chrome::{Event, Link};
use crate::limits;
use crate::page::model::{Context, State};

/// The start of 2025, from which a restored passkey counts the seconds.
const COUNT_EPOCH: i64 = 1_735_689_600;

/// The highest count that any passkey here has signed with, since sessions of one state may sign within one second.
static HIGHEST_COUNT: AtomicI64 = AtomicI64::new(0);

#[derive(Default)]
struct Passkeys {
    all: Vec<Passkey>,
    /// Each tab has one, by its DevTools session.
    authenticators: HashMap<String, Authenticator>,
}

#[derive(Clone)]
struct Authenticator {
    id: Shared<BoxFuture<'static, Option<String>>>,
    /// A copy holds a clone while it runs. Chrome tells of what that clears as it does of what a page deletes.
    copies: Arc<()>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Changed {
    credential: Option<Credential>,
    /// Only a deletion has it.
    credential_id: Option<String>,
}

pub fn list(context: &Context) -> Vec<Passkey> {
    context.state().features.get::<Passkeys>().all.clone()
}

/// Returns how many of them Chrome has refused.
pub async fn replace(context: &Context, mut passkeys: Vec<Passkey>) -> usize {
    // A site refuses a count that it has seen, and a state may be used many times.
    let count = seconds_counted().max(HIGHEST_COUNT.load(Relaxed));
    passkeys.iter_mut().for_each(|passkey| passkey.sign_count = passkey.sign_count.max(count));
    let copying = context.update(|state| {
        state.features.get::<Passkeys>().all = passkeys;
        copy_to_tabs(state, "")
    });
    copying.await
}

/// Gives the tab an authenticator with all passkeys, if the session has any use for one. The result need only be
/// awaited to learn how many of them Chrome has refused.
pub fn copy_to(state: &mut State, link: &Link) -> Option<BoxFuture<'static, usize>> {
    let is_wanted = state.settings().passkeys;
    let Passkeys { all, authenticators } = state.features.get();
    if !is_wanted && all.is_empty() && authenticators.is_empty() {
        return None;
    }
    let authenticator = authenticators.entry(link.session().into()).or_insert_with(|| add_authenticator(link));
    let Authenticator { id, copies } = authenticator.clone();
    let (link, credentials) = (link.clone(), all.iter().map(for_chrome).collect::<Vec<_>>());
    let copying = async move {
        let _copying = copies;
        let Some(id) = id.await else { return credentials.len() };
        link.post(ClearCredentials { authenticator_id: id.clone() });
        let add = |credential| link.call(AddCredential { authenticator_id: id.clone(), credential });
        join_all(credentials.into_iter().map(add).collect::<Vec<_>>())
            .await
            .iter()
            .filter(|added| added.is_err())
            .count()
    };
    Some(tokio::spawn(copying).map(Result::unwrap_or_default).boxed())
}

/// As `copy_to`, for all tabs but the one with that DevTools session.
pub fn copy_to_tabs(state: &mut State, except: &str) -> impl Future<Output = usize> + use<> {
    let tabs: Vec<_> =
        state.tabs.iter().filter(|(_, tab)| !tab.is_crashed()).map(|(_, tab)| tab.link().clone()).collect();
    let others = tabs.iter().filter(|link| link.session() != except);
    let copies: Vec<_> = others.filter_map(|link| copy_to(state, link)).collect();
    let mut authenticators = std::mem::take(&mut state.features.get::<Passkeys>().authenticators);
    authenticators.retain(|session, _| state.tabs.of_session(session).is_some());
    state.features.get::<Passkeys>().authenticators = authenticators;
    join_all(copies).map(|refused| refused.into_iter().max().unwrap_or(0))
}

pub(in crate::page) fn on_event(state: &mut State, event: &Event) -> Option<()> {
    let (Changed { credential, credential_id }, Passkeys { all, authenticators }) =
        (event.read()?, state.features.get());
    if credential.is_none() && Arc::strong_count(&authenticators.get(event.session)?.copies) > 1 {
        return None;
    }
    all.retain(|known| Some(&known.id) != credential_id.as_ref());
    if let Some(passkey) = credential.map(from_chrome) {
        // An imported count may be anything, and must not use up those of other sessions.
        HIGHEST_COUNT.fetch_max(passkey.sign_count.min(2 * seconds_counted()), Relaxed);
        let account = |passkey: &Passkey| {
            passkey.is_resident.then(|| (passkey.relying_party.clone(), passkey.user_handle.clone()))
        };
        match all.iter_mut().find(|known| known.id == passkey.id) {
            Some(known) => known.sign_count = passkey.sign_count,
            None => {
                // An authenticator has one resident passkey for an account.
                all.retain(|known| account(known).is_none() || account(known) != account(&passkey));
                all.extend((all.len() < limits::PASSKEYS).then_some(passkey));
            }
        }
    }
    state.mark_unsaved();
    drop(copy_to_tabs(state, event.session));
    Some(())
}

fn seconds_counted() -> i64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64 - COUNT_EPOCH
}

fn add_authenticator(link: &Link) -> Authenticator {
    link.post(Enable {});
    let options = json!({
        "protocol": "ctap2", "ctap2Version": "ctap2_1", "transport": "internal", "hasResidentKey": true,
        "hasUserVerification": true, "isUserVerified": true, "automaticPresenceSimulation": true,
    });
    let id = link.call(AddAuthenticator { options }).map(|added| Some(added.ok()?.authenticator_id));
    Authenticator { id: id.boxed().shared(), copies: Arc::default() }
}

fn for_chrome(passkey: &Passkey) -> Credential {
    let Passkey { id, relying_party, private_key, user_handle, is_resident, sign_count } = passkey.clone();
    Credential {
        credential_id: id,
        rp_id: relying_party,
        private_key,
        user_handle,
        is_resident_credential: is_resident,
        sign_count,
    }
}

fn from_chrome(credential: Credential) -> Passkey {
    let Credential { credential_id, rp_id, private_key, user_handle, is_resident_credential, sign_count } = credential;
    Passkey {
        id: credential_id,
        relying_party: rp_id,
        private_key,
        user_handle,
        is_resident: is_resident_credential,
        sign_count,
    }
}
