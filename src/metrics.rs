//! The counts that `/metrics` shows. None is by tenant, or holds anything of a tenant's.

use std::sync::LazyLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

const SECONDS: [f64; 13] = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0];

pub static COUNTS: LazyLock<Counts> = LazyLock::new(|| Counts {
    actions: Family::new_with_constructor(|| Histogram::new(SECONDS)),
    errors: Family::default(),
    chrome_starts: Counter::default(),
    chrome_deaths: Counter::default(),
    forwards: Counter::default(),
});

type Label<Value> = [(&'static str, Value); 1];

pub struct Counts {
    actions: Family<Label<&'static str>, Histogram, fn() -> Histogram>,
    errors: Family<Label<String>, Counter>,
    pub chrome_starts: Counter,
    pub chrome_deaths: Counter,
    pub forwards: Counter,
}

pub fn count_action(name: &'static str, took: Duration) {
    COUNTS.actions.get_or_create(&[("action", name)]).observe(took.as_secs_f64());
}

pub fn count_error(reason: String) {
    COUNTS.errors.get_or_create(&[("reason", reason)]).inc();
}

impl Counts {
    pub fn register(&self, registry: &mut Registry) {
        registry.register(
            "action_duration_seconds",
            "Actions and steps, from when they leave the queue",
            self.actions.clone(),
        );
        registry.register("errors", "Calls that failed or were refused", self.errors.clone());
        registry.register("chrome_starts", "Chromes started", self.chrome_starts.clone());
        registry.register("chrome_deaths", "Chromes that ended without being told to", self.chrome_deaths.clone());
        registry.register("forwarded_calls", "Calls that another node answered", self.forwards.clone());
    }
}
