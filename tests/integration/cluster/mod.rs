//! Three nodes behind HAProxy. `make check-cluster` runs these, as they need PostgreSQL.

mod connecting;
mod faults;
mod healthy;
