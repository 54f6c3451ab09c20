//! Tests of the real binary against real services. All but `serve` need the test bed: run `scripts/test`.

mod cluster;
mod data;
mod serve;
mod support;
