//! Who may call. Every request of every face passes here, and leaves with its tenant's sessions and no other's.

pub mod tokens;

use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::{ConnectInfo, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use http::request::Parts as Head;
use http::{Method, header};
use tokens::{TokenCache, ValidToken};
use url::Url;

use super::cluster;
use super::refusal::refusal_for;
use super::routes::agent::OwnOrigin;
use super::routes::devtools::{self, Admission};
use super::routes::{dashboard, live_view};
use super::status::reason_of;
use super::tickets::{CdpUrls, Ticket};
use super::unauthenticated::ConnectionAuth;
use crate::address::is_loopback;
use crate::cluster::PASS_HEADER;
use crate::error::{Error, Reason, Result};
use crate::metrics;
use crate::session::Tenants;
use crate::session::devtools::Access;
use crate::store::DEFAULT_TENANT;

pub struct Authenticator {
    pub tenants: Arc<Tenants>,
    pub tokens: Arc<TokenCache>,
    pub scheme: &'static str,
}

pub async fn admit(State(authenticator): State<Arc<Authenticator>>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let refuse = refusal_for(&head);
    let is_a_call = !is_health_check(head.uri.path());
    let answer = match authenticator.let_in(&mut head).await {
        Ok(None) => Ok(next.run(Request::from_parts(head, body)).await),
        Ok(Some(valid)) => valid.guard(next.run(Request::from_parts(head, body))).await,
        Err(error) => Err(error),
    };
    let response = answer.unwrap_or_else(refuse);
    if is_a_call && let Some(reason) = reason_of(&response) {
        metrics::count_error(reason);
    }
    response
}

impl Authenticator {
    async fn let_in(&self, request: &mut Head) -> Result<Option<ValidToken>> {
        if let Some(cluster) = self.tenants.cluster()
            && cluster::is_for_nodes(request.uri.path())
        {
            if !text(request, PASS_HEADER.as_str()).is_some_and(|pass| cluster.is_own_pass(pass)) {
                return Err(Error::new(Reason::Unauthenticated, "only nodes may ask this"));
            }
            trust_connection(request);
            return Ok(None);
        }
        self.tokens.catch_up().await?;
        let has_tokens = self.tenants.has_tokens();
        let own = self.check_origin(request, has_tokens)?;
        request.extensions.insert(OwnOrigin(own.clone()));
        let path = request.uri.path();
        if is_health_check(path) || dashboard::is_static(path) {
            return Ok(None);
        }
        let auth = request.extensions.get::<ConnectInfo<ConnectionAuth>>();
        if !has_tokens && !auth.is_some_and(|auth| auth.is_own_user) {
            return Err(Error::new(
                Reason::Unauthenticated,
                "without a token, the daemon serves only its own user and root. Its user can make one for you with \
                 `browserd token create`. Pages then reach private addresses only with --allow-network",
            ));
        }
        let (valid, created_at) = has_tokens.then(|| self.credentials_of(request)).transpose()?.unzip();
        trust_connection(request);
        request.extensions.insert(CdpUrls { origin: own, signer: valid.as_ref().map(|valid| valid.signer.clone()) });
        request.extensions.insert(Admission {
            access: Access { is_own_user: !has_tokens, created_at: created_at.flatten() },
            revoked: valid.as_ref().map(|valid| valid.revoked.clone()).unwrap_or_default(),
        });
        request
            .extensions
            .insert(self.tenants.get(valid.as_ref().map_or(DEFAULT_TENANT, |valid| &valid.tenant)).await?);
        Ok(valid)
    }

    fn check_origin(&self, request: &Head, has_tokens: bool) -> Result<Option<String>> {
        let authority = request.uri.authority().map(|authority| authority.as_str()).or(text(request, "host"));
        // A proxy in front may be the one that speaks TLS. No page can send this header to another origin.
        let scheme =
            if has_tokens && text(request, "x-forwarded-proto") == Some("https") { "https" } else { self.scheme };
        let own = authority.and_then(|authority| Url::parse(&format!("{scheme}://{authority}")).ok());
        // A page whose own name resolves to this machine would otherwise count as the same origin.
        if !has_tokens && !own.as_ref().and_then(Url::host).is_some_and(|host| is_loopback(&host)) {
            return Err(Error::new(
                Reason::HostNotAllowed,
                "without a token, the daemon answers only to loopback names, such as localhost and 127.0.0.1",
            ));
        }
        let own = own.map(|own| own.origin().ascii_serialization());
        let is_own = |origin: &http::HeaderValue| {
            own.as_ref().is_some_and(|own| origin.as_bytes().eq_ignore_ascii_case(own.as_bytes()))
        };
        // An image, a frame or a script is asked for without an `Origin`.
        let is_foreign = matches!(text(request, "sec-fetch-site"), Some("cross-site" | "same-site"));
        let opens_dashboard = request.method == Method::GET
            && request.uri.path() == "/"
            && text(request, "sec-fetch-dest") == Some("document");
        match request.headers.get_all(header::ORIGIN).iter().all(is_own) && (!is_foreign || opens_dashboard) {
            true => Ok(own),
            false => Err(Error::new(Reason::OriginNotAllowed, "web pages may not call the daemon")),
        }
    }

    /// With a ticket, it also gives the time at which the ticket's session was made.
    fn credentials_of(&self, request: &Head) -> Result<(ValidToken, Option<SystemTime>)> {
        let given = request.uri.query().unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("ticket="));
        let Some((given, session_id)) = given.zip(devtools::session_of(request.uri.path())) else {
            return Ok((self.token_of(request)?, None));
        };
        let valid = |ticket: Ticket| Some((self.tokens.issuer_of(&ticket, session_id)?, Some(ticket.created_at())));
        Ticket::parse(given).and_then(valid).ok_or_else(|| {
            Error::new(Reason::Unauthenticated, "the ticket is not for this session, or its token has been revoked")
        })
    }

    fn token_of(&self, request: &Head) -> Result<ValidToken> {
        let given = text(request, "authorization").and_then(|value| value.split_once(' '));
        let bearer =
            given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.to_owned());
        let problem = match bearer.or_else(|| live_view::token_in(&request.headers)) {
            Some(token) => match self.tokens.look_up(&token) {
                Some(valid) => return Ok(valid),
                None => "this token is not one of the daemon's, or has been revoked",
            },
            None => "this daemon needs a token",
        };
        Err(Error::new(
            Reason::Unauthenticated,
            format!("{problem}: set BROWSERD_TOKEN, or send Authorization: Bearer …"),
        ))
    }
}

fn is_health_check(path: &str) -> bool {
    path == "/healthz" || path.starts_with("/grpc.health.v1.Health/")
}

fn trust_connection(request: &Head) {
    request.extensions.get::<ConnectInfo<ConnectionAuth>>().inspect(|auth| auth.trust());
}

fn text<'a>(request: &'a Head, name: &str) -> Option<&'a str> {
    request.headers.get(name)?.to_str().ok()
}
