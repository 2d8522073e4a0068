//! `/metrics`, for Prometheus.

use std::fs;
use std::sync::Arc;

use axum::response::IntoResponse;
use http::header;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::metrics::COUNTS;
use crate::session::{Load, Tenants};

pub async fn show(tenants: Arc<Tenants>) -> impl IntoResponse {
    let loads: Vec<_> = tenants.all().await.iter().map(|sessions| sessions.load()).collect();
    let sum = |count: fn(&Load) -> usize| loads.iter().map(count).sum::<usize>();
    let mut registry = Registry::with_prefix("browserd");
    let sessions = Family::<[(&str, &str); 1], Gauge>::default();
    for (status, count) in
        [("ready", sum(|load| load.ready)), ("busy", sum(|load| load.busy)), ("suspended", sum(|load| load.suspended))]
    {
        sessions.get_or_create(&[("status", status)]).set(count as i64);
    }
    registry.register("sessions", "Sessions", sessions);

    let (total, used) = loads.first().map_or((0, 0), |load| (load.max_sessions, load.places_used));
    let mut gauges = vec![
        ("max_sessions", "The --max-sessions flag", total),
        ("warm_sessions", "Blank sessions kept ready", sum(|load| load.warm)),
        ("waiting_sessions", "Sessions that wait for a place", sum(|load| load.places_claimed).saturating_sub(used)),
        ("waiting_calls", "Calls that wait in a session's queue", sum(|load| load.waiting_calls)),
    ];
    if let Ok(Some(memory)) = tokio::task::spawn_blocking(memory_gauges).await {
        gauges.extend(memory);
    }
    for (name, help, value) in gauges {
        let gauge = Gauge::<i64>::default();
        gauge.set(value as i64);
        registry.register(name, help, gauge);
    }
    COUNTS.register(&mut registry);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).expect("a String takes any text");
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}

/// Only on Linux.
fn memory_gauges() -> Option<[(&'static str, &'static str, usize); 3]> {
    let chromes = descendants("self");
    Some([
        ("memory_bytes", "The daemon's own private memory", private_bytes("self")?),
        ("chrome_processes", "The processes of all Chromes", chromes.len()),
        ("chrome_memory_bytes", "Their private memory", chromes.iter().filter_map(|id| private_bytes(id)).sum()),
    ])
}

fn descendants(process: &str) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    children.split_whitespace().flat_map(|child| descendants(child).into_iter().chain([child.to_owned()])).collect()
}

/// Without the program's own files, which each of Chrome's processes would count again.
fn private_bytes(process: &str) -> Option<usize> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: usize = status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}
