use jiff::{SignedDuration, Timestamp, ToSpan, civil::date, tz::TimeZone};
use proptest::{prelude::*, sample::select};
use serde_json::json;

use super::{sale, seeded};
use crate::{resource::FlashSale, scaling::Calendar};

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

/// When the sale is active, as an operator that wakes only at the boundaries sees it.
fn spans(sale: FlashSale, from: Timestamp, to: Timestamp) -> Vec<(Timestamp, Timestamp)> {
    let (sales, mut spans, mut now) = ([sale], Vec::new(), from);
    while now < to {
        let calendar = Calendar::at(&sales, now);
        let Some(next) = calendar.next_boundary() else { break };
        spans.extend(calendar.active().map(|_| (now, next)));
        now = next;
    }
    spans
}

#[test]
fn a_one_off_sale_is_active_from_its_lead_to_its_end() {
    let tet = sale(json!({"start": "2027-02-01T20:00:00+07:00", "duration": "2h"}));
    let spans = spans(tet, time("2027-01-01T00:00Z"), Timestamp::MAX);
    assert_eq!(spans, [(time("2027-02-01T12:50Z"), time("2027-02-01T15:00Z"))]);
}

#[test]
fn a_weekday_window_crosses_midnight_and_not_the_weekend() {
    let nights = sale(json!({"schedule": "0 22 * * 1-5", "timeZone": "Asia/Ho_Chi_Minh", "duration": "4h"}));
    let (friday, monday) = ("2027-01-08", "2027-01-11");
    let spans = spans(nights, time("2027-01-08T00:00Z"), time("2027-01-12T00:00Z"));
    assert_eq!(spans, [friday, monday].map(|day| (time(&format!("{day}T14:50Z")), time(&format!("{day}T19:00Z")))));
}

#[test]
fn a_change_of_clocks_leaves_one_window_of_the_stated_length_for_each_start() {
    for (cron, day, starts) in [
        // 02:30 does not exist, and then exists twice.
        ("30 2 * * *", "2027-03-28", &["01:00"][..]),
        ("30 2 * * *", "2027-10-31", &["00:30"]),
        ("30 2,14 * * *", "2027-03-28", &["01:00", "12:30"]),
        ("30 2,14 * * *", "2027-10-31", &["00:30", "13:30"]),
        ("30 2-3 * * *", "2027-10-31", &["00:30", "02:30"]),
    ] {
        let sale = sale(json!({"schedule": cron, "timeZone": "Europe/Berlin", "duration": "20m"}));
        let expected = starts.iter().map(|start| time(&format!("{day}T{start}Z")));
        let expected = Vec::from_iter(expected.map(|start| (start - 10.minutes(), start + 20.minutes())));
        assert_eq!(spans(sale, time(&format!("{day}T00:00Z")), time(&format!("{day}T23:00Z"))), expected, "{cron}");
    }
}

#[test]
fn windows_that_touch_leave_no_gap() {
    let sales = [sale(json!({"schedule": "0 12,13 * * *"}))];
    let window = Calendar::at(&sales, time("2027-01-01T12:30Z")).windows[0];
    assert_eq!((window.end, window.unbroken_until), (time("2027-01-01T13:00Z"), time("2027-01-01T14:00Z")));
    let next = Calendar::at(&sales, window.end);
    assert_eq!(next.active().next().unwrap().unbroken_until, time("2027-01-01T14:00Z"));
}

#[test]
fn a_sale_that_cannot_run_is_named_and_spoils_no_other() {
    for (fields, complaint) in [
        (json!({"schedule": "0 12 30 2 *"}), "never fires"),
        (json!({"schedule": "0 25 * * *"}), "is not valid"),
        (json!({"schedule": "0 12 * * *", "timeZone": "Asia/Atlantis"}), "is unknown"),
        (json!({"start": "2027-02-01T20:00:00"}), "is not valid"),
        (json!({}), "either start or schedule"),
    ] {
        let sales = [sale(fields), sale(json!({"schedule": "0 12 * * *"}))];
        let calendar = Calendar::at(&sales, time("2027-01-01T12:00Z"));
        assert!(calendar.invalid[0].1.contains(complaint), "{}", calendar.invalid[0].1);
        assert_eq!(calendar.active().count(), 1);
    }
}

#[test]
fn the_most_extreme_times_do_not_overflow() {
    for mut fields in
        [json!({"start": "9999-12-01T00:00:00Z"}), json!({"schedule": "0 12 * * *", "timeZone": "America/Lima"})]
    {
        (fields["duration"], fields["lead"]) = (json!("999999w999999w"), json!("999999w"));
        let sales = [sale(fields)];
        assert_eq!(Calendar::at(&sales, time("2027-01-01T00:00Z")).next_boundary(), Some(Timestamp::MAX));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_chosen_day_has_exactly_one_window_whenever_the_operator_looks(
        (zone, change) in select(vec![
            ("Europe/Berlin", date(2027, 3, 28)),
            ("Europe/Berlin", date(2027, 10, 31)),
            ("America/New_York", date(2027, 3, 14)),
            ("America/New_York", date(2027, 11, 7)),
            ("Australia/Lord_Howe", date(2027, 4, 4)),
            ("Australia/Lord_Howe", date(2027, 10, 3)),
            ("America/Havana", date(2027, 3, 14)),
        ]),
        (hour, minute) in (0..4_i8, select(vec![0_i8, 15, 30, 59])),
        weekdays in prop::collection::btree_set(0..7_i8, 1..=7),
        minutes in 1..600_i64,
        looks in prop::collection::vec(-4 * 3600..14 * 3600_i64, 20),
    ) {
        let days = Vec::from_iter(weekdays.iter().map(i8::to_string)).join(",");
        let cron = format!("{minute} {hour} * * {days}");
        let sale = sale(json!({"schedule": cron, "timeZone": zone, "duration": format!("{minutes}m")}));
        let zone = TimeZone::get(zone).unwrap();
        let (first, last) = (change - 4.days(), change + 4.days());
        let chosen = first.series(1.day()).skip(1).take(8).filter(|day| weekdays.contains(&day.weekday().to_sunday_zero_offset()));
        // The first moment at which the clock shows that time or a later one.
        let expected = Vec::from_iter(chosen.map(|day| {
            let wanted = day.at(hour, minute, 0, 0);
            let mut moments = zone.to_ambiguous_timestamp(wanted).earlier().unwrap().series(1.minute());
            let start = moments.find(|&moment| zone.to_datetime(moment) >= wanted).unwrap();
            (start - 10.minutes(), start + minutes.minutes())
        }));
        let [from, to, midnight] = [first.at(20, 0, 0, 0), last.at(20, 0, 0, 0), change.at(0, 0, 0, 0)].map(|it| zone.to_timestamp(it).unwrap());
        prop_assert_eq!(&spans(sale.clone(), from, to), &expected);

        let sales = [sale];
        for now in looks.into_iter().map(|seconds| midnight + SignedDuration::from_secs(seconds)) {
            let is_active = expected.iter().any(|&(from, to)| (from..to).contains(&now));
            prop_assert_eq!(Calendar::at(&sales, now).active().count(), usize::from(is_active), "at {}", now);
        }
    }
}
