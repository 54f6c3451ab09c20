//! Keeps the stored blocked terms and promotions as the spec has them.

use std::net::IpAddr;

use api::{Directive, Promotion};

use super::Planner;
use crate::names::Component;

impl Planner<'_> {
    /// A block must not wait for a rollout, so any aggregator will do when none of the spec's stores answers.
    pub(super) fn curation_directives(&self) -> Vec<(IpAddr, Directive)> {
        let any = || self.observed.staying(Component::Aggregator).find(|pod| pod.store().is_some());
        let aggregator = self.informant().or_else(any);
        let Some((address, store)) = aggregator.and_then(|pod| self.directable(pod).zip(pod.store())) else {
            return Vec::new();
        };
        let (spec, promotions) = (self.index.stamp(), self.promotions());
        let blocklist = (store.spec.as_ref() != Some(&spec))
            .then(|| Directive::Blocklist { spec, terms: self.index.spec.blocklist.clone() });
        let promotions = (store.promotions != promotions).then_some(Directive::Promotions(promotions));
        blocklist.into_iter().chain(promotions).map(|directive| (address, directive)).collect()
    }

    /// Stored ahead of time, so that they begin and end even while the operator or a store is down.
    fn promotions(&self) -> Vec<Promotion> {
        let of_each_sale = self.calendar.windows.iter().flat_map(|window| {
            let (from, until) = (Some(window.start.as_second()), Some(window.unbroken_until.as_second()));
            window.sale.promote.iter().map(move |phrase| Promotion { phrase: phrase.clone(), from, until })
        });
        of_each_sale.collect()
    }
}
