//! What nodes ask of each other to make a list or a sum. auth/ lets in only those who have this node's pass.

pub mod forward;
pub mod subject;

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::routing::get;
use axum::{Json, Router};
use prost::Message;
use serde::Deserialize;

use crate::cluster::{LOAD_PATH, SESSIONS_PATH};
use crate::session::{Load, Tenants};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Question {
    tenant: String,
    first: String,
    last: String,
    skip_idle: bool,
}

pub fn routes(tenants: Arc<Tenants>) -> Router {
    Router::new().route(SESSIONS_PATH, get(sessions)).route(LOAD_PATH, get(load)).with_state(tenants)
}

pub fn is_for_nodes(path: &str) -> bool {
    [SESSIONS_PATH, LOAD_PATH].contains(&path)
}

async fn sessions(State(tenants): State<Arc<Tenants>>, Query(asked): Query<Question>) -> Vec<u8> {
    let sessions = tenants.find(&asked.tenant).await;
    sessions
        .map(|sessions| sessions.list_own(&asked.first, &asked.last, asked.skip_idle))
        .unwrap_or_default()
        .encode_to_vec()
}

async fn load(State(tenants): State<Arc<Tenants>>, Query(asked): Query<Question>) -> Json<Load> {
    Json(match tenants.find(&asked.tenant).await {
        Some(sessions) => sessions.own_load(),
        None => tenants.all().await.first().map(|any| any.pool_load()).unwrap_or_default(),
    })
}
