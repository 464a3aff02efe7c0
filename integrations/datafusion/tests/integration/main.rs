//! One test program, since each takes long to link.

#[cfg(feature = "ballista")]
mod cluster;
mod fixtures;
mod memory;
mod overflow;
mod packaging;
mod parquet;
mod plans;
mod random_queries;
mod results;
mod sqllogictests;
#[path = "../../support/mod.rs"]
mod support;
mod tpch;
mod utilities;
