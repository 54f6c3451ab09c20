//! Where each flash sale stands at one moment.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::{resource::FlashSale, schedule::Schedule};

pub struct Calendar<'a> {
    now: Timestamp,
    /// The current or next window of each sale that has one, in the spec's order.
    pub windows: Vec<Window<'a>>,
    /// The sales whose times cannot be worked out, and why.
    pub invalid: Vec<(&'a FlashSale, String)>,
}

/// One run of a sale. It includes its start and not its end.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    pub sale: &'a FlashSale,
    pub start: Timestamp,
    pub end: Timestamp,
    /// The end of the sale's next window if that begins by this one's end, and otherwise `end`.
    pub unbroken_until: Timestamp,
}

impl<'a> Calendar<'a> {
    pub fn at(sales: &'a [FlashSale], now: Timestamp) -> Self {
        let mut calendar = Self { now, windows: Vec::new(), invalid: Vec::new() };
        for sale in sales {
            match Starts::of(sale) {
                Ok(starts) => calendar.windows.extend(Window::first_unfinished(sale, &starts, now)),
                Err(why) => calendar.invalid.push((sale, why)),
            }
        }
        calendar
    }

    /// The windows that are between their lead and their end.
    pub fn active(&self) -> impl DoubleEndedIterator<Item = &Window<'a>> {
        self.windows.iter().filter(|window| window.lead_start() <= self.now)
    }

    /// When a sale next becomes active or ends.
    pub fn next_boundary(&self) -> Option<Timestamp> {
        let boundaries = self.windows.iter().flat_map(|window| [window.lead_start(), window.end]);
        boundaries.filter(|&time| time > self.now).min()
    }
}

impl<'a> Window<'a> {
    /// The end comes from the start and the length, never from a second schedule, so clock changes cannot stretch it.
    fn first_unfinished(sale: &'a FlashSale, starts: &Starts, now: Timestamp) -> Option<Self> {
        let length = whole_seconds(sale.duration.duration());
        let end_of = |start: Timestamp| start.checked_add(length).unwrap_or(Timestamp::MAX);
        let start = starts.next_after(now.checked_sub(length).unwrap_or_default().max(Timestamp::UNIX_EPOCH))?;
        let end = end_of(start);
        let unbroken_until = starts.next_after(start).filter(|&next| next <= end).map_or(end, end_of);
        Some(Self { sale, start, end, unbroken_until })
    }

    fn lead_start(&self) -> Timestamp {
        self.start.checked_sub(whole_seconds(self.sale.lead.duration())).unwrap_or(Timestamp::MIN)
    }
}

enum Starts {
    Once(Timestamp),
    Recurring(Box<Schedule>),
}

impl Starts {
    fn of(sale: &FlashSale) -> Result<Self, String> {
        match (&sale.start, &sale.schedule) {
            (Some(start), None) => {
                let time = start.parse().and_then(|time: Timestamp| Timestamp::from_second(time.as_second()));
                time.map(Self::Once).map_err(|error| format!("start {start:?} is not valid: {error}"))
            }
            (None, Some(cron)) => {
                let zone = sale.time_zone.as_deref().unwrap_or("UTC");
                Ok(Self::Recurring(Schedule::parse(cron, zone)?.into()))
            }
            _ => Err("it needs either start or schedule".into()),
        }
    }

    fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Once(start) => Some(*start).filter(|&start| start > time),
            Self::Recurring(schedule) => schedule.next_after(time),
        }
    }
}

/// Status and promotions keep time in seconds.
fn whole_seconds(length: Duration) -> SignedDuration {
    SignedDuration::from_secs(length.as_millis().div_ceil(1000).try_into().unwrap_or(i64::MAX))
}
