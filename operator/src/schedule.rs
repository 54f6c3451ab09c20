//! A cron schedule in a time zone.

use std::iter::successors;

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::{
    Timestamp,
    civil::{DateTime, datetime},
    tz::{AmbiguousOffset, TimeZone},
};

/// croner searches until the year 5000, which is slow from now. Its last 28 years hold every kind of year.
const LAST_CYCLE: DateTime = datetime(4971, 1, 1, 0, 0, 0, 0);

#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

impl Schedule {
    /// Refuses a schedule that never fires.
    pub fn parse(cron: &str, zone: &str) -> Result<Self, String> {
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).build();
        let schedule = Self {
            cron: parser.parse(cron).map_err(|error| format!("schedule {cron:?} is not valid: {error}"))?,
            zone: TimeZone::get(zone).map_err(|_| format!("time zone {zone:?} is unknown"))?,
        };
        let firing = schedule.cron.find_next_occurrence(&LAST_CYCLE, true);
        firing.map(|_| schedule).map_err(|_| format!("schedule {cron:?} never fires"))
    }

    /// The search is in wall-clock time. Given a zone, croner skips or repeats `30 2,14 * * *` when the clocks change.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let next = |after: &DateTime| self.cron.find_next_occurrence(after, false).ok();
        let matches = successors(next(&self.zone.to_datetime(time)), next);
        matches.map_while(|wall_clock| self.first_moment_at(wall_clock)).find(|&moment| moment > time)
    }

    /// A time that the clocks skip comes when they jump.
    fn first_moment_at(&self, wall_clock: DateTime) -> Option<Timestamp> {
        let moment = self.zone.to_ambiguous_timestamp(wall_clock);
        let earlier = moment.earlier().ok()?;
        match moment.offset() {
            AmbiguousOffset::Gap { .. } => Some(self.zone.following(earlier).next()?.timestamp()),
            _ => Some(earlier),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn firings(cron: &str, zone: &str, from: &str) -> Vec<String> {
        let from = from.parse().unwrap();
        let schedule = Schedule::parse(cron, zone).unwrap();
        let all = successors(schedule.next_after(from), |&last| schedule.next_after(last));
        all.take(2).map(|time| time.to_string()).collect()
    }

    #[test]
    fn follows_the_time_zone() {
        let fired = firings("0 3 * * *", "Asia/Ho_Chi_Minh", "2027-01-01T00:00:00Z");
        assert_eq!(fired, ["2027-01-01T20:00:00Z", "2027-01-02T20:00:00Z"]);
    }

    #[test]
    fn fires_once_on_the_days_that_clocks_change() {
        let spring = firings("30 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z");
        assert_eq!(spring, ["2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z"]);
        let autumn = firings("30 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00Z");
        assert_eq!(autumn, ["2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"]);
    }

    #[test]
    fn takes_what_fires_once_in_28_years() {
        for weekday in 0..7 {
            assert_eq!(firings(&format!("0 0 * 2 {weekday}#5"), "UTC", "2027-01-01T00:00:00Z").len(), 2);
        }
    }

    #[test]
    fn refuses_what_cannot_fire() {
        for (cron, zone, complaint) in [
            ("0 3 30 2 *", "UTC", "never fires"),
            ("61 3 * * *", "UTC", "is not valid"),
            ("* * * * * *", "UTC", "is not valid"),
            ("0 3 * * *", "Mars/Olympus", "is unknown"),
        ] {
            let error = Schedule::parse(cron, zone).unwrap_err();
            assert!(error.contains(complaint), "{error}");
        }
    }
}
