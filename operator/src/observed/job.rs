//! What became of a Job.

use k8s_openapi::api::batch::v1::Job;

use super::{Observed, Pod};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobState {
    Running,
    Complete,
    Failed(String),
    /// It gave up only because its pods were evicted or deleted.
    Interrupted,
}

impl Observed {
    pub fn pods_of<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = &'a Pod> {
        self.pods.iter().filter(|pod| pod.owner == job.metadata.uid)
    }

    pub fn job_state(&self, job: &Job) -> JobState {
        let mut conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let end = conditions.find(|it| it.status == "True" && matches!(it.type_.as_str(), "Complete" | "Failed"));
        let fault = self.pods_of(job).find_map(|pod| pod.trouble.as_ref());
        match (end, fault) {
            (None, _) => JobState::Running,
            (Some(end), _) if end.type_ == "Complete" => JobState::Complete,
            (_, Some(fault)) => JobState::Failed(fault.message.clone()),
            (Some(end), None) if end.reason.as_deref() == Some("DeadlineExceeded") => {
                JobState::Failed("its Job ran out of time".into())
            }
            (Some(_), None) => JobState::Interrupted,
        }
    }
}
