//! The replica decision.

use std::fmt;

use super::{Calendar, Load};
use crate::resource::{ScaleCause, ServerSpec, ServerStatus};

/// Servers are sized to carry this share of `requestsPerSecondPerReplica`.
pub const TARGET_USE: f64 = 0.8;
/// More are added only above this share. The gap to the target is what keeps noise from moving the count.
const TOLERATED_USE: f64 = 0.9;

/// A number of servers, and what calls for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub replicas: i32,
    pub cause: ScaleCause,
    /// The sale's name, if that is the cause.
    pub sale: Option<String>,
}

/// Why the count stays as it is, though the need has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Paused,
    /// Servers hold what may be the only readable copies of the index.
    RedisUnavailable,
    SaleInvalid,
    CountersMissing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub need: Need,
    pub hold: Option<Hold>,
}

/// All that a decision depends on but the load, which changes every second.
#[derive(Clone, Debug)]
pub struct Scaling {
    floor: i32,
    max_replicas: i32,
    /// Zero turns scaling on traffic off.
    rate_per_replica: u32,
    /// The greatest active sale.
    sale: Option<Need>,
    invalid_sales: Vec<String>,
    /// The last decision.
    pub current: Option<Need>,
    pub is_paused: bool,
    pub is_redis_down: bool,
    /// Whether any server is ready. If none is, a hold has nothing to protect.
    pub is_answering: bool,
}

impl Scaling {
    pub fn new(spec: &ServerSpec, calendar: &Calendar) -> Self {
        // Reversed, so that the first listed wins a tie.
        let sale = calendar.active().rev().map(|window| window.sale).max_by_key(|sale| sale.replicas);
        Self {
            floor: spec.replicas,
            max_replicas: spec.max_replicas,
            rate_per_replica: spec.requests_per_second_per_replica,
            sale: sale.map(|it| Need {
                replicas: it.replicas,
                cause: ScaleCause::FlashSale,
                sale: Some(it.name.clone()),
            }),
            invalid_sales: calendar.invalid.iter().map(|(sale, _)| sale.name.clone()).collect(),
            current: None,
            is_paused: false,
            is_redis_down: false,
            is_answering: true,
        }
    }

    pub fn decide(&self, load: Load) -> Decision {
        // The later wins a tie, so the ups and downs of traffic change the reason only when they change the count.
        let needs = [self.traffic_need(load), Some(Need::new(self.floor, ScaleCause::Floor)), self.sale.clone()];
        let need = needs.into_iter().flatten().max_by_key(|need| need.replicas).expect("there is always the floor");
        match self.current.as_ref().and_then(|current| Some((current, self.hold(current, &need, load)?))) {
            Some((current, hold)) => Decision { need: current.clone(), hold: Some(hold) },
            None => Decision { need, hold: None },
        }
    }

    /// The same, once a decision has been carried out.
    pub fn after(self, need: Need) -> Self {
        Self { current: Some(need), ..self }
    }

    fn traffic_need(&self, load: Load) -> Option<Need> {
        let full_servers = (self.rate_per_replica > 0).then(|| load.peak / f64::from(self.rate_per_replica))?;
        let mut replicas = (full_servers / TARGET_USE).ceil() as i32;
        if let Some(current) = &self.current {
            if full_servers <= f64::from(current.replicas) * TOLERATED_USE {
                replicas = replicas.min(current.replicas);
            }
            // The peak that called for these servers may have come before this operator began to watch.
            if current.cause == ScaleCause::Traffic && !load.spans_window {
                replicas = replicas.max(current.replicas);
            }
        }
        Some(Need::new(replicas.min(self.max_replicas), ScaleCause::Traffic))
    }

    fn hold(&self, current: &Need, need: &Need, load: Load) -> Option<Hold> {
        let is_drop = need.replicas < current.replicas && self.is_answering;
        let holds = [
            (Hold::Paused, self.is_paused && need.replicas != current.replicas),
            (Hold::RedisUnavailable, is_drop && self.is_redis_down),
            (Hold::SaleInvalid, is_drop && current.sale.as_ref().is_some_and(|it| self.invalid_sales.contains(it))),
            (Hold::CountersMissing, is_drop && self.rate_per_replica > 0 && !load.is_complete),
        ];
        holds.into_iter().find_map(|(hold, applies)| applies.then_some(hold))
    }

    /// In the words of `status.server.reason`.
    pub fn explain(&self, Decision { need, hold }: &Decision) -> String {
        let cause = match need.cause {
            ScaleCause::Floor => "spec.server.replicas".into(),
            ScaleCause::FlashSale => format!("flash sale {}", need.sale.as_deref().unwrap_or_default()),
            ScaleCause::Traffic if need.replicas == self.max_replicas => "traffic, at maxReplicas".into(),
            ScaleCause::Traffic => "traffic".into(),
        };
        hold.map_or_else(|| cause.clone(), |hold| format!("{cause}, kept while {hold}"))
    }
}

impl Need {
    pub fn new(replicas: i32, cause: ScaleCause) -> Self {
        Self { replicas, cause, sale: None }
    }

    pub fn recorded_in(status: &ServerStatus) -> Self {
        Self { replicas: status.desired_replicas, cause: status.cause, sale: status.flash_sale.clone() }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Paused => "the index is paused",
            Self::RedisUnavailable => "Redis is unavailable",
            Self::SaleInvalid => "the sale is invalid",
            Self::CountersMissing => "request counters are missing",
        })
    }
}
