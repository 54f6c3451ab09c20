//! What an error in carrying out a plan means, and how soon to go on.

use std::time::Duration;

use hyper::StatusCode;

use crate::{
    names::ObjectId,
    trouble::{Reason, Trouble},
};

/// How soon to look at the effect of a directive or a refusal, which no watch announces.
pub const FOLLOW_UP: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(3);

/// An error that status should show. Any other fails the pass.
pub fn child_trouble(id: &ObjectId, error: kube::Error) -> Result<Trouble, kube::Error> {
    let kube::Error::Api(status) = &error else { return Err(error) };
    match status.code {
        _ if status.is_already_exists() => {
            Ok(Reason::NameTaken.because(format!("{id} exists and does not belong to this index")))
        }
        400 | 403 | 413 | 422 => Ok(Reason::ChildRefused.because(format!("{id} was refused: {}", status.message))),
        // A failing webhook answers 500, but so does server-side apply to some invalid objects.
        500.. => Ok(Reason::ChildFailed.because(format!("{id} could not be written: {}", status.message))),
        _ => Err(error),
    }
}

/// `status` is absent if there was no answer.
pub fn directive_trouble(status: Option<StatusCode>, why: &str) -> Trouble {
    match status {
        Some(status) if status.is_client_error() => {
            Reason::DirectiveRefused.because(format!("an aggregator refused a directive: {status} {why}"))
        }
        Some(status) => Reason::DirectiveFailed.because(format!("an aggregator failed a directive: {status} {why}")),
        None => Reason::DirectiveFailed.because(format!("an aggregator did not answer a directive: {why}")),
    }
}

/// The wait before the next pass, given the troubles of the pass before and of this one.
pub fn next_pass(planned: Duration, has_directed: bool, before: &[Trouble], now: &[Trouble]) -> Duration {
    if now != before || (has_directed && now.is_empty()) {
        FOLLOW_UP
    } else if has_directed || now.iter().any(|trouble| trouble.reason.may_pass()) {
        RETRY.min(planned)
    } else {
        planned
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::names::Kind;

    #[test]
    fn a_failed_directive_reaches_status_at_once_and_is_then_retried_calmly() {
        let minute = Duration::from_secs(60);
        for status in [None, Some(StatusCode::SERVICE_UNAVAILABLE)] {
            let failed = [directive_trouble(status, "no")];
            assert_eq!(failed[0].reason, Reason::DirectiveFailed);
            assert_eq!(next_pass(minute, true, &[], &failed), FOLLOW_UP);
            assert_eq!(next_pass(minute, true, &failed, &failed), RETRY);
        }
        assert_eq!(next_pass(minute, false, &[], &[]), minute);
    }

    #[test]
    fn a_server_error_is_no_refusal() {
        for (code, reason) in [(422, Some(Reason::ChildRefused)), (503, Some(Reason::ChildFailed)), (409, None)] {
            let error = kube::Error::Api(serde_json::from_value(json!({"code": code})).unwrap());
            assert_eq!(child_trouble(&Kind::Service.named("shop"), error).ok().map(|it| it.reason), reason);
        }
    }
}
