//! `/metrics`, for Prometheus.

use std::sync::Arc;

use axum::response::IntoResponse;
use http::header;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::metrics::COUNTS;
use crate::processes::{descendants, read, sum_of};
use crate::session::{Load, Tenants};

pub async fn show(tenants: Arc<Tenants>) -> impl IntoResponse {
    let loads: Vec<_> = tenants.all().await.iter().map(|sessions| sessions.own_load()).collect();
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
        ("places_used", "The places of --max-sessions that are taken", used),
        ("warm_sessions", "Blank sessions kept ready", sum(|load| load.warm)),
        ("waiting_sessions", "Sessions that wait for a place", sum(|load| load.waiting_sessions)),
        ("waiting_calls", "Calls that wait in a session's queue", sum(|load| load.waiting_calls)),
    ];
    let cluster = tenants.cluster();
    gauges.extend(
        cluster.map(|cluster| ("nodes", "The cluster's nodes, as this one knows them", cluster.peers().len() + 1)),
    );
    let watchdog = cluster.map(|cluster| cluster.watchdog_pid());
    if let Ok(Some(memory)) = tokio::task::spawn_blocking(move || memory_gauges(watchdog)).await {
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
fn memory_gauges(watchdog: Option<u32>) -> Option<[(&'static str, &'static str, usize); 3]> {
    let mut chromes = descendants(std::process::id());
    chromes.retain(|pid| Some(*pid) != watchdog);
    let own = Some(private_bytes(std::process::id())).filter(|bytes| *bytes > 0)?;
    Some([
        ("memory_bytes", "The daemon's own private memory", own),
        ("chrome_processes", "The processes of all Chromes", chromes.len()),
        ("chrome_memory_bytes", "Their private memory", chromes.into_iter().map(private_bytes).sum()),
    ])
}

/// Without the program's own files, which each of Chrome's processes would count again.
fn private_bytes(pid: u32) -> usize {
    sum_of(&read(pid, "status"), &["RssAnon"]) as usize
}
